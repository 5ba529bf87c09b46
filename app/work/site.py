"""One installation, as its operations see it."""

import secrets
import threading
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path

from sqlalchemy import URL, insert, select

from app.store.database import Database, take_turns
from app.store.migrate import migrate
from app.store.tables import installation
from app.work.desk.registry import Desks


@dataclass(frozen=True)
class SiteConfig:
    """All that a worker process needs to open the same site."""

    data_dir: Path
    database_url: str | None  # None is SQLite in the data folder.
    encoder: str
    dask_address: str | None = None
    webhook_networks: tuple[IPv4Network | IPv6Network, ...] = ()  # Private, and yet allowed.


@dataclass
class Site:
    config: SiteConfig
    work_queued: threading.Event = field(default_factory=threading.Event)

    @cached_property
    def db(self) -> Database:
        self.config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        default = URL.create("sqlite", database=str(self.config.data_dir / "firsthit.db"))
        return Database(self.config.database_url or default)

    @cached_property
    def desks(self) -> Desks:
        return Desks(self.db, self.config.data_dir)

    def prepare(self) -> None:
        """Migrate the database, and give a new one its epoch."""
        migrate(self.db)
        with self.db.write() as connection:
            take_turns(connection, "epoch")
            if connection.scalar(_EPOCH) is None:
                connection.execute(insert(installation), {"key": "epoch", "value": new_epoch()})

    def epoch(self) -> str:
        """Revisions compare only within one epoch; a restore starts a new one."""
        with self.db.read() as connection:
            return str(connection.scalar(_EPOCH))

    def close(self) -> None:
        self.desks.close()
        self.db.close()


_EPOCH = select(installation.c.value).where(installation.c.key == "epoch")


def new_epoch() -> str:
    return secrets.token_hex(8)
