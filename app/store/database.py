"""Connections, and the two kinds of transaction."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url

BUSY_TIMEOUT_SECONDS = 60


class Database:
    def __init__(self, url: str | URL) -> None:
        self.url = make_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self._durable = self._open("FULL")
        self._quick = self._open("NORMAL") if self.is_sqlite else self._durable
        # SQLite makes a blocked writer sleep and poll; threads hand over at once through this.
        self._writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot, which blocks nobody."""
        with self._quick.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """A short transaction, committed on leaving.

        `durable=False` does not wait for the disk. Such a write survives a killed process, and a
        power cut too once any durable write has followed it.
        """
        if not self.is_sqlite:
            with self._durable.begin() as connection:
                yield connection
            return
        with self._writer, (self._durable if durable else self._quick).begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self._durable.dispose()
        self._quick.dispose()

    def _open(self, synchronous: str) -> Engine:
        engine = create_engine(
            self.url,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
            hide_parameters=True,  # They hold users' text, which must stay out of logs.
            pool_size=10,
            max_overflow=40,
            pool_use_lifo=True,
            pool_pre_ping=not self.is_sqlite,
        )
        if self.is_sqlite:
            event.listen(engine, "connect", partial(_prepare_sqlite, synchronous))
        return engine


def _prepare_sqlite(synchronous: str, connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None  # `read` and `write` say BEGIN themselves.
    connection.execute(f"PRAGMA busy_timeout={BUSY_TIMEOUT_SECONDS * 1000}")
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute(f"PRAGMA synchronous={synchronous}")
    connection.execute("PRAGMA foreign_keys=ON")
