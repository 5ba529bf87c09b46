"""Classes that a person made by mistake, and then corrected away."""

from sqlalchemy import select

from app.store.tables import answers
from app.work.answers import Source, remove_classes_of
from app.work.corpus.documents import find_document
from app.work.log.edit import edit_project
from app.work.log.masses import load_mass
from app.work.log.naming import answer_origin
from app.work.people.permissions import Access
from app.work.site import Site


def remove_leftovers(site: Site, access: Access, document_id: int, source: Source) -> None:
    """Remove the classes that only the caller's earlier answers to this document ever used."""
    with edit_project(site.db, access.project.id, access.account.id) as edit:
        # Undoing the correction could not make such a class again.
        if edit.project.settings.classes_closed:
            return
        item = find_document(edit.connection, edit.project.id, document_id).item
        standing = select(answers.c.mass).filter_by(
            project_id=edit.project.id, item=item, source=source, ended_revision=None
        )
        used = [
            id for mass in edit.connection.scalars(standing) for id in load_mass(mass).mentioned()
        ]
        if remove_classes_of(edit, answer_origin(edit, item, source), keeping=used):
            edit.append("classes", item=item)
