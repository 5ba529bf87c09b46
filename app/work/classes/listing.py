"""Listing, adding and describing classes."""

from collections import Counter
from collections.abc import Mapping, Sequence

from sqlalchemy import func, select, update

from app.store.tables import answers, classes
from app.work.log.edit import edit_project
from app.work.log.masses import load_mass
from app.work.log.naming import MAX_CLASSES, Namer
from app.work.log.rules import LabelClass, Rules, load_rules
from app.work.log.standing import STANDS, WITH_IMPORTS
from app.work.people.permissions import Access
from app.work.problems import NotFound, TooLarge
from app.work.project import load_project
from app.work.site import Site
from app.work.typed import clean_prose

MAX_EXAMPLES = 20


def current_rules(site: Site, access: Access) -> Rules:
    with site.db.read() as connection:
        return load_rules(connection, load_project(connection, access.project.id))


def list_classes(site: Site, access: Access) -> list[LabelClass]:
    """In the order in which they were found."""
    return list(current_rules(site, access).classes.values())


def classes_by_name(site: Site, access: Access) -> dict[str, LabelClass]:
    return {known.name: known for known in list_classes(site, access)}


def get_class(site: Site, access: Access, class_id: int) -> LabelClass:
    return _live_class(current_rules(site, access), class_id)


def count_answers(site: Site, access: Access) -> Counter[int]:
    """By class id, the standing answers that name it, alone or in a set."""
    alike = select(answers.c.mass, func.count()).select_from(WITH_IMPORTS).where(*STANDS)
    counts: Counter[int] = Counter()
    with site.db.read() as connection:
        project = load_project(connection, access.project.id)
        rules = load_rules(connection, project)
        at = {"project_id": project.id, "revision": project.revision}
        for stored, count in connection.execute(alike.group_by(answers.c.mass), at):
            # When an answer was given matters only to its complements, which name no class.
            if mass := rules.read(load_mass(stored), project.revision):
                counts.update(dict.fromkeys(mass.class_weights(), count))
    return counts


def add_classes(
    site: Site, access: Access, names: Sequence[str], descriptions: Mapping[str, str] | None = None
) -> list[str]:
    """Add a list, to a closed one too, and describe some by name. Returns the new names."""
    if len(names) > MAX_CLASSES:
        raise TooLarge(f"A project can have at most {MAX_CLASSES:,} classes.")
    with edit_project(site.db, access.project.id, access.account.id) as edit:
        namer = Namer(edit, may_create=True)
        namer.mark_used(namer.by_names(name for name in names if name.strip()))
        for name, description in (descriptions or {}).items():
            described = update(classes).where(classes.c.id.in_(namer.by_names([name])))
            text = clean_prose(description, "A description")
            edit.connection.execute(described.values(description=text))
            edit.rules_changed()
        if namer.created:
            edit.append("classes")
    rules = current_rules(site, access)
    return [rules.ever[class_id].name for class_id in namer.created.values()]


def describe_class(
    site: Site,
    access: Access,
    class_id: int,
    description: str | None = None,
    examples: Sequence[str] | None = None,
) -> LabelClass:
    """What is not given stays."""
    if examples is not None and len(examples) > MAX_EXAMPLES:
        raise TooLarge(f"A class can have at most {MAX_EXAMPLES} examples.")
    with edit_project(site.db, access.project.id) as edit:
        known = _live_class(edit.rules, class_id)
        texts = [
            clean_prose(e, "An example") for e in (known.examples if examples is None else examples)
        ]
        edit.connection.execute(
            update(classes)
            .filter_by(id=class_id)
            .values(
                description=clean_prose(
                    known.description if description is None else description, "A description"
                ),
                examples=[text for text in texts if text],
                origin=None,
            )
        )
        edit.rules_changed()
    return current_rules(site, access).ever[class_id]


def _live_class(rules: Rules, class_id: int) -> LabelClass:
    if class_id not in rules.classes:
        raise NotFound(f"This project has no class with id {class_id}, or no longer has it.")
    return rules.classes[class_id]
