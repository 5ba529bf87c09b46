"""Settings, read from `FIRSTHIT_*` environment variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.work.site import Site, SiteConfig


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FIRSTHIT_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("firsthit", appauthor=False))
    database_url: str | None = None
    encoder: str = "auto"

    def open_site(self) -> Site:
        """The installation, migrated and ready for use."""
        data_dir = self.data_dir.expanduser().resolve()
        site = Site(SiteConfig(data_dir, self.database_url, self.encoder))
        site.prepare()
        return site
