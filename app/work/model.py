"""Using a project's model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from app.work.corpus.builds import discard_features
from app.work.desk.desk import Desk
from app.work.log.rules import load_rules
from app.work.site import Site

SUGGESTIONS = 5


@dataclass(frozen=True)
class Suggestion:
    class_id: int
    name: str
    score: float


@contextmanager
def at_desk(site: Site, project_id: int) -> Iterator[tuple[Desk, Connection]]:
    """The project's desk, up to date and for this thread alone. Keep it briefly."""
    with site.desks.lend(project_id) as (desk, connection):
        if desk.is_damaged:
            discard_features(site, desk.project)
        yield desk, connection


def suggest(desk: Desk, connection: Connection, item: int) -> list[Suggestion]:
    if desk.project.settings.blind or item in desk.backlog.audited:
        return []
    rules = load_rules(connection, desk.project)
    return [
        Suggestion(class_id, rules.ever[class_id].name, float(score))
        for class_id, score in desk.suggest(connection, item, SUGGESTIONS)
    ]
