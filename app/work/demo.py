"""The demo project: support messages to a bicycle shop, with a few rare classes to find."""

from pathlib import Path

from app.formats import ReadOptions
from app.work.corpus.uploads import receive_upload, start_import
from app.work.people.accounts import Account
from app.work.people.permissions import Action, authorize
from app.work.project import Project
from app.work.projects import create_project, update_project
from app.work.site import Site

DEMO_FILE = Path(__file__).with_name("demo.csv")
DEMO_NOTICE = "These messages are model-written, and the file's labels are model-labelled."
GUIDELINES = f"""Messages to an online bicycle shop. Name in a word or two what each is about.

There are 15 classes, and five are rare. How few answers does it take you to find them all?

{DEMO_NOTICE} The labels are hidden from you and from the model, and come back in the export."""


def create_demo(site: Site, admin: Account) -> Project:
    project = create_project(site, "Demo: bicycle shop support", is_demo=True)
    access = authorize(site, admin, project.id, Action.MANAGE)
    with DEMO_FILE.open("rb") as file:
        draft = receive_upload(site, access, file, DEMO_FILE.name)
    start_import(site, access, draft.id, ReadOptions(label_column="-"))
    return update_project(site, access, guidelines=GUIDELINES)
