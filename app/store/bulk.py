"""Inserting rows by the thousand."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Table


def insert_tuples(
    connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Values go to the driver as they are, so JSON must already be text.

    SQLAlchemy's work on each row takes longer than the database's, all of it under the write lock.
    """
    if rows:
        mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
        names = ", ".join(f'"{table.c[column].name}"' for column in columns)
        marks = ", ".join([mark] * len(columns))
        connection.exec_driver_sql(
            f"INSERT INTO {table.name} ({names}) VALUES ({marks})", list(rows)
        )
