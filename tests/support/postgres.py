"""A real PostgreSQL on loopback, started by the tests."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

from tests.support.needs import missing


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    return Path(initdb).resolve().parent if initdb else missing("PostgreSQL is not installed")


class Postgres:
    def __init__(self, *, fsync=False):
        """Without `fsync` it is quicker, and loses data only if the machine itself goes down."""
        self._programs = _programs()
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._numbers = count(1)
        self._by_folder = {}
        self._fsync = fsync
        self.port = free_port()

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="firsthit-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-D", "data", "-U", "firsthit", "-A", "trust", "-E", "UTF8", "-N")
        self.start()
        return self

    def __exit__(self, *_):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def crash(self):
        """Stops with no checkpoint, so the next start has to recover."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def new_database(self):
        """The URL of an empty database."""
        name = f"test{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "firsthit", name)
        return f"postgresql://firsthit@127.0.0.1:{self.port}/{name}"

    def database_for(self, data_dir):
        """As with SQLite, servers that share a data folder share a database."""
        if data_dir not in self._by_folder:
            self._by_folder[data_dir] = self.new_database()
        return self._by_folder[data_dir]

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        done = subprocess.run(
            command, cwd=self._folder, user=self._user, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
