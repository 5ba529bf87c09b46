"""Bring a database up to the current schema."""

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, NullPool, create_engine

from app.assets import ASSETS
from app.store.database import BUSY_TIMEOUT_SECONDS, Database


class MigrationError(Exception):
    pass


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(ASSETS / "migrations").replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """All migrations or none, in one transaction."""
    # A connection of its own leaves SQLite's foreign keys off: with them on, altering a table
    # silently deletes the rows that cascade from it.
    engine = create_engine(database.url, poolclass=NullPool)
    with engine.begin() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={BUSY_TIMEOUT_SECONDS * 1000}")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        command.upgrade(alembic_config(connection), "head")
