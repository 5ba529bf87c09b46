"""The review queue: documents on which answers conflict, or which someone flagged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from app.belief import largest_pairwise_conflict
from app.work.answers import Reply, Saved, give_answer, withdraw_answer
from app.work.corpus.documents import Document, document_of, find_document
from app.work.log.describe import describe_answers, describe_fusion
from app.work.log.edit import edit_project
from app.work.log.rules import load_rules
from app.work.log.standing import discounted_masses, standing_answers
from app.work.model import at_desk
from app.work.notes import Note, flagged_items, notes_on, set_notes_open
from app.work.paging import PAGE_SIZE, Page
from app.work.people.permissions import Access
from app.work.project import Project, load_project
from app.work.site import Site


@dataclass(frozen=True)
class Neighbour:
    document: Document
    classes: list[str]


@dataclass(frozen=True)
class Case:
    document: Document
    answers: list[dict[str, Any]]  # As in an export; a reviewer's decision is among them.
    fused: dict[str, Any]  # `label`, `classes`, `mass` and `conflict`, as in an export.
    pairwise_conflict: float
    notes: list[Note]
    neighbours: list[Neighbour]  # Similar documents whose answers disagree.


def review_queue(
    site: Site, access: Access, cursor: int | None = None, limit: int = PAGE_SIZE
) -> tuple[Page[Case], int]:
    """A page, most conflicting first, and the length of the whole queue."""
    start = cursor or 0
    with at_desk(site, access.project.id) as (desk, connection):
        disputed = desk.backlog.disputed
        by_conflict = sorted(disputed, key=lambda item: (-round(disputed[item], 9), item))
        waiting = list(dict.fromkeys(by_conflict + flagged_items(connection, desk.project.id)))
        cases = _cases(connection, access, desk.project, waiting[start : start + limit])
    return Page(cases, start + limit if start + limit < len(waiting) else None), len(waiting)


def get_case(site: Site, access: Access, document_id: int) -> Case:
    """Any document, whether it waits for review or not."""
    with site.db.read() as connection:
        project = load_project(connection, access.project.id)
        item = find_document(connection, project.id, document_id).item
        return _cases(connection, access, project, [item])[0]


def decide(site: Site, access: Access, document_id: int, reply: Reply) -> Saved:
    """The decision outranks the answers, which are kept, and replaces any earlier decision."""
    saved = give_answer(site, access, document_id, reply, "review")
    set_flags_open(site, access, document_id, False)
    return saved


def withdraw_decision(site: Site, access: Access, document_id: int) -> None:
    """The answers count again, and so do the flags that the decision closed."""
    if any(answer["source"] == "review" for answer in get_case(site, access, document_id).answers):
        set_flags_open(site, access, document_id, True)
    withdraw_answer(site, access, document_id, "review")


def set_flags_open(site: Site, access: Access, document_id: int, is_open: bool) -> None:
    with edit_project(site.db, access.project.id) as edit:
        item = find_document(edit.connection, edit.project.id, document_id).item
        set_notes_open(edit, item, is_open)


def _cases(
    connection: Connection, access: Access, project: Project, items: Sequence[int]
) -> list[Case]:
    rules = load_rules(connection, project)
    notes = notes_on(connection, access, items)
    near = {
        item: dict.fromkeys(other for note in notes[item] for other in note.neighbours)
        for item in items
    }
    wanted = set(items).union(*near.values())
    given = standing_answers(connection, project.id, project.revision, rules, wanted)
    return [
        Case(
            document_of(connection, project.id, item),
            describe_answers(given.get(item, []), rules),
            describe_fusion(given.get(item, []), rules),
            largest_pairwise_conflict(discounted_masses(given.get(item, []))),
            notes[item],
            [
                Neighbour(
                    document_of(connection, project.id, other),
                    describe_fusion(given[other], rules)["classes"],
                )
                for other in near[item]
                if other in given
            ],
        )
        for item in items
    ]
