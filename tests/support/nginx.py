"""A real nginx on loopback."""

import os
import shutil
import socket
import subprocess

from tests.support.needs import missing
from tests.support.postgres import free_port
from tests.support.server import wait_for

_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Nginx:
    """`site` is what belongs in the http block. Its `listen 8080` is moved to a free port."""

    def __init__(self, folder, site):
        self._program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        if not self._program:
            missing("nginx is not installed")
        self._folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}\nhttp {\naccess_log off;\n"
            + "".join(f"{kind}_temp_path {kind};\n" for kind in _TEMPORARY)
            + site.replace("listen 8080", f"listen 127.0.0.1:{self.port}")
            + "}\n"
        )

    def __enter__(self):
        command = [self._program, "-p", self._folder, "-c", "nginx.conf", "-e", "error.log"]
        self._process = subprocess.Popen(command)
        wait_for(self._listens)
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()

    def _listens(self):
        assert self._process.poll() is None, (self._folder / "error.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
