"""Labeling the rest: an audit's frozen predictions, above a threshold that it vouches for."""

from dataclasses import dataclass

from sqlalchemy import Connection

from app.work.auditing import verdict
from app.work.auditing.audits import find_audit, findings_of, recent_audits
from app.work.auditing.frozen import NO_CLASS, Frozen
from app.work.log.edit import edit_project
from app.work.log.rules import load_rules
from app.work.model import at_desk
from app.work.people.permissions import Access
from app.work.problems import Conflict, Invalid
from app.work.project import Project
from app.work.site import Site

LEAST_PRECISION, MOST_PRECISION = 0.5, 0.999


@dataclass(frozen=True)
class Proposal:
    audit_id: int
    precision: float
    threshold: float | None  # None when the audit cannot vouch for this precision.
    checked: int  # Audit answers above the threshold.
    correct: int
    documents: int  # Rows that get an auto-label.
    share: float  # Of the whole corpus.
    audit_size_needed: int | None  # With no threshold: an audit that would probably set one.


def propose(site: Site, access: Access, precision: float, audit_id: int | None = None) -> Proposal:
    """What auto-labeling would give, by this audit or the last. Nothing is changed."""
    if not LEAST_PRECISION <= precision <= MOST_PRECISION:
        raise Invalid(f"The precision must be from {LEAST_PRECISION} to {MOST_PRECISION}.")
    with at_desk(site, access.project.id) as (desk, connection):
        project, taken = desk.project, [*desk.backlog.answered, *desk.backlog.gone]
        record = find_audit(connection, project.id, audit_id or _last_done(connection, project))
        findings = findings_of(connection, project, record)
        if record.is_cancelled or len(findings) < len(record.draws):
            raise Conflict("Only a finished audit can vouch for auto-labels.")
        frozen, rules = Frozen.load(connection, record.id), load_rules(connection, project)
    chosen = verdict.choose_threshold(findings, precision)
    if chosen is None:
        needed = verdict.size_that_would_do(findings, precision)
        return Proposal(record.id, precision, None, 0, 0, 0, 0.0, needed)
    is_labeled = frozen.labels(chosen.score, rules) != NO_CLASS
    is_labeled[[item for item in taken if item < len(is_labeled)]] = False
    rows = int(frozen.rows[is_labeled].sum())
    share = rows / max(1, project.document_count)
    return Proposal(
        record.id, precision, chosen.score, chosen.checked, chosen.correct, rows, share, None
    )


def apply_auto_labels(
    site: Site, access: Access, precision: float, audit_id: int | None = None
) -> Proposal:
    """They fill `auto_label` and leave the queue. They never fill `label` or train the model."""
    proposal = propose(site, access, precision, audit_id)
    if proposal.threshold is None:
        raise Conflict(f"This audit cannot vouch for a precision of {precision:.1%}.")
    chosen = {
        "audit_id": proposal.audit_id,
        "precision": precision,
        "threshold": proposal.threshold,
    }
    _store(site, access, chosen)
    return proposal


def withdraw_auto_labels(site: Site, access: Access) -> None:
    _store(site, access, None)


def _store(site: Site, access: Access, chosen: dict[str, float] | None) -> None:
    with edit_project(site.db, access.project.id, access.account.id) as edit:
        if chosen != edit.project.auto_labeling:
            edit.append("auto-labels", payload=chosen)
            edit.set(auto_labeling=chosen)


def _last_done(connection: Connection, project: Project) -> int:
    for audit in recent_audits(connection, project, limit=5):
        if audit.state == "done":
            return audit.id
    raise Conflict("Auto-labels need a finished audit. Run one first.")
