"""Installed outside the checkout, `firsthit serve` does the whole job."""

import re
import subprocess
import sys

import httpx
import pytest

from tests.support.needs import ROOT
from tests.support.server import PASSWORD, ProjectClient, Server

pytestmark = [pytest.mark.installs, pytest.mark.once]


def run(*command):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """An empty environment. The second install finds the first one's dependencies there."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(_folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_firsthit_serves_pages_and_labels_the_demo(programs, source, tmp_path):
    run(programs / "pip", "uninstall", "--yes", "firsthit")
    run(programs / "pip", "install", source(tmp_path / "dist"))

    with Server(tmp_path / "data", executable=programs / "firsthit") as server:
        browser = httpx.Client(base_url=server.url, follow_redirects=True, trust_env=False)
        browser.post(server.setup_link, data={"name": "admin", "password": PASSWORD})
        admin = server.account(admin=True)
        project = ProjectClient(admin, admin.ok("POST", "/demo")["id"])
        project.wait_for_import(1)
        project.wait_for_features()
        project.answer(project.take(), "delivery")

        assert project.next()["suggestions"][0]["class"] == "delivery"
        assert project.request("GET", "/export?format=xlsx").content.startswith(b"PK")
        screen = browser.get(f"/projects/{project.id}/label")
        assets = re.findall(r'"(/static/[^"]+)"', screen.text)
        assert screen.url.path.endswith("/label")
        assert {browser.get(asset).status_code for asset in assets} == {200}
