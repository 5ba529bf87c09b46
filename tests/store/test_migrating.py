import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select, text

from app.store import migrate as migrating
from app.store.faults import StoreFault
from app.store.migrate import known_schemas, migrate
from app.store.tables import installation, members, metadata
from app.work.people import accounts, permissions
from app.work.people.members import put_member
from app.work.projects import create_project
from app.work.site import Site, SiteConfig


@pytest.fixture
def filled(tmp_path):
    site = Site(SiteConfig(tmp_path / "data", None, "lexical"))
    site.prepare()
    admin = accounts.add_account(site, "admin", None, is_admin=True)
    put_member(site, permissions.Access(admin, create_project(site, "Kept"), "manager"), "admin")
    yield site
    site.close()


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Adds a migration that runs the given line."""

    def release(line):
        folder = shutil.copytree(migrating.MIGRATIONS, tmp_path / "migrations")
        (folder / "versions" / "9000_next.py").write_text(
            "import sqlalchemy as sa\nfrom alembic import op\n"
            f"revision, down_revision = '9000', '{known_schemas()[-1]}'\n"
            f"def upgrade():\n    {line}\n"
        )
        monkeypatch.setattr(migrating, "MIGRATIONS", folder)

    return release


def scalar(site, query):
    with site.db.read() as connection:
        return connection.scalar(text(query) if isinstance(query, str) else query)


def test_the_migrations_make_the_tables_that_the_code_uses(site):
    with site.db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_file_names_give_the_same_history_as_alembic():
    history = ScriptDirectory(migrating.MIGRATIONS).walk_revisions()
    assert [step.revision for step in history][::-1] == known_schemas()


def test_opening_a_current_database_does_not_import_alembic(filled):
    code = (
        "import sys; from app.store.database import Database; "
        "from app.store.migrate import migrate; "
        f"migrate(Database({str(filled.db.url)!r})); print('alembic' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_an_upgrade_keeps_a_copy_and_the_rows_that_cascade(filled, next_release):
    before = known_schemas()[-1]
    next_release(
        "with op.batch_alter_table('projects', recreate='always') as t: "
        "t.add_column(sa.Column('later', sa.Text))"
    )
    migrate(filled.db)
    assert scalar(filled, "SELECT count(*) FROM projects WHERE later IS NULL") == 1
    assert scalar(filled, select(func.count()).select_from(members)) == 1
    with closing(sqlite3.connect(filled.config.data_dir / f"firsthit.db.schema-{before}")) as copy:
        kept = copy.execute("SELECT version_num, name FROM alembic_version, projects").fetchall()
    assert kept == [(before, "Kept")]


def test_an_upgrade_that_breaks_references_is_undone(filled, next_release):
    next_release("op.execute('DELETE FROM projects')")
    with pytest.raises(StoreFault, match=r"undone.*members"):
        migrate(filled.db)
    assert scalar(filled, "SELECT name FROM projects") == "Kept"
    assert scalar(filled, "SELECT version_num FROM alembic_version") != "9000"


def test_a_database_from_a_newer_version_is_refused(site):
    with site.db.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9000'"))
    with pytest.raises(StoreFault, match="newer Firsthit: it has schema 9000"):
        migrate(site.db)


def test_replicas_that_start_together_migrate_once(postgres, tmp_path):
    config = SiteConfig(tmp_path, postgres.new_database(), "lexical")
    sites = [Site(config) for _ in range(4)]
    with ThreadPoolExecutor(len(sites)) as threads:
        list(threads.map(Site.prepare, sites))
    assert scalar(sites[0], select(func.count()).where(installation.c.key == "epoch")) == 1
    for site in sites:
        site.close()
