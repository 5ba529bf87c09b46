"""The code blocks of a Markdown page, run as a reader would run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.needs import ROOT

_FENCE = re.compile(r"^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_INTERPRETERS = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def code_blocks(page, language, containing=""):
    """In the page's order. `page` is a path from the top of the checkout."""
    fenced = _FENCE.findall((ROOT / page).read_text(encoding="utf-8"))
    blocks = [code for kind, code in fenced if kind == language and containing in code]
    assert blocks, f"{page} has no {language} block containing “{containing}”"
    return blocks


def reader_env(server, client):
    """The environment of someone who has `firsthit` installed, and a token for the server."""
    return server.env | {
        "FIRSTHIT_URL": server.url,
        "FIRSTHIT_TOKEN": client.token,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "no_proxy": "127.0.0.1",
        "HF_HUB_OFFLINE": "1",
    }


def run_blocks(language, blocks, folder, env):
    """Run them as one script, so that each sees what the earlier ones set. Returns its output."""
    done = subprocess.run(
        [*_INTERPRETERS[language], "\n".join(blocks)],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, f"{done.stdout}\n{done.stderr}"
    return done.stdout
