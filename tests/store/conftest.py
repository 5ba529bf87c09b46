import pytest

from tests.support.server import Server


@pytest.fixture
def site(tmp_path):
    """An empty installation with no server, on the database that the run has chosen."""
    opened = Server(tmp_path / "site").open_site()
    yield opened
    opened.close()
