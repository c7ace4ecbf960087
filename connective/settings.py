"""Where Tsunagi keeps things. Each field is read from a `TSUNAGI_` environment variable."""

import getpass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TSUNAGI_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("tsunagi", appauthor=False))
    database_url: str | None = None
    device: str = "auto"
    # Names that the page answers to beside its own address, such as a proxy's.
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _listed(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @property
    def database_file(self) -> Path:
        return self.home / "tsunagi.db"

    @property
    def models(self) -> Path:
        return self.home / "models"

    @property
    def vectors(self) -> Path:
        return self.home / "vectors"

    @property
    def pretraining(self) -> Path:
        return self.home / "pretraining"

    @property
    def studies(self) -> Path:
        return self.home / "studies"

    @property
    def backups(self) -> Path:
        return self.home / "backups"

    @property
    def logs(self) -> Path:
        return self.home / "logs"

    @property
    def own_connectives(self) -> Path:
        return self.home / "connectives.csv"

    def as_environment(self) -> dict[str, str]:
        """What gives a job's process the same store and device."""
        values = {"HOME": self.home, "DATABASE_URL": self.database_url, "DEVICE": self.device}
        return {f"TSUNAGI_{name}": str(value or "") for name, value in values.items()}

    def new_backup(self, occasion: str) -> Path:
        self.backups.mkdir(exist_ok=True)
        return self.backups / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{occasion}.db"


def local_user() -> str:
    """The name that labels get where there are no accounts."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
