"""The links in a page's header. A link is current on its own path and on those below it."""

from typing import NamedTuple

from app.work.people.permissions import Action


class ProjectLink(NamedTuple):
    title: str
    path: str  # Under /projects/{project_id}.
    needs: Action


class SiteLink(NamedTuple):
    title: str
    path: str
    admins_only: bool = False


# The tabs of a project.
PROJECT_LINKS = [
    ProjectLink("Label", "/label", Action.ANSWER),
    ProjectLink("Data", "/data", Action.MANAGE),
    ProjectLink("Settings", "/settings", Action.MANAGE),
]

# The tabs outside any project.
SITE_LINKS = [
    SiteLink("Projects", "/projects"),
    SiteLink("Lab", "/lab", admins_only=True),
]

# The menu under the account's name.
ACCOUNT_LINKS: list[SiteLink] = []
