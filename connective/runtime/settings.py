"""Where Tsunagi keeps things. Each field is read from a `TSUNAGI_` environment variable."""

import getpass
import re
import tomllib
import unicodedata
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, Self

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from connective.errors import NoSuchProjectError, TsunagiError, first_problem

DEFAULT_PROJECT = "default"
_PROJECT_NAME = re.compile(r"\w[\w-]{0,39}")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TSUNAGI_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("tsunagi", appauthor=False))
    project: str = DEFAULT_PROJECT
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

    @field_validator("project")
    @classmethod
    def _fit_for_a_folder(cls, name: str) -> str:
        if not _PROJECT_NAME.fullmatch(name := unicodedata.normalize("NFC", name)):
            raise TsunagiError(
                "A project's name has up to 40 letters, digits, - and _, with no space.",
                "プロジェクト名は40文字以内の文字、数字、-、_ で、空白は使えません。",
            )
        return name

    def of_project(self, name: str) -> "Settings":
        return self.model_copy(update={"project": self._fit_for_a_folder(name)})

    def project_names(self) -> list[str]:
        marks = (self.home / "projects").glob(f"[!.]*/{self.project_mark.name}")
        return [DEFAULT_PROJECT, *sorted(mark.parent.name for mark in marks)]

    def check_project(self) -> None:
        """By the listed names, since some file systems would find the folder in any case."""
        if not self.is_default_project and self.project not in self.project_names():
            raise NoSuchProjectError(
                f"There is no project {self.project}. See tsunagi project list.",
                f"プロジェクト {self.project} はありません。",
            )

    @property
    def is_default_project(self) -> bool:
        return self.project == DEFAULT_PROJECT

    @property
    def folder(self) -> Path:
        """The project's. That of `default` is the home itself."""
        return self.home if self.is_default_project else self.home / "projects" / self.project

    @property
    def project_mark(self) -> Path:
        """A project exists from when this file does. It tells apart two of the same name."""
        return self.folder / "project-id"

    @property
    def label_set(self) -> Path:
        return self.folder / "labels.csv"

    @property
    def database_file(self) -> Path:
        return self.folder / "tsunagi.db"

    @property
    def models(self) -> Path:
        return self.folder / "models"

    @property
    def vectors(self) -> Path:
        return self.folder / "vectors"

    @property
    def pretraining(self) -> Path:
        return self.folder / "pretraining"

    @property
    def studies(self) -> Path:
        return self.home / "studies"

    @property
    def backups(self) -> Path:
        return self.home / "backups"

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    @property
    def own_connectives(self) -> Path:
        return self.folder / "connectives.csv"

    def as_environment(self) -> dict[str, str]:
        """What gives a job's process the same store and device."""
        values = {"HOME": self.home, "DATABASE_URL": self.database_url, "DEVICE": self.device}
        values["PROJECT"] = self.project
        return {f"TSUNAGI_{name}": str(value or "") for name, value in values.items()}

    def new_backup(self, occasion: str) -> Path:
        self.backups.mkdir(exist_ok=True)
        project = "" if self.is_default_project else f"-{self.project}"
        return self.backups / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{occasion}{project}.db"


class ServerSettings(BaseSettings):
    """Only a server reads these, so a mistake in one stops no other command."""

    model_config = Settings.model_config

    host: str = "127.0.0.1"
    port: int = Field(7860, ge=1, le=65535)
    root_path: str = ""  # the sub-path at which a proxy offers the server
    demo: bool = False
    # For a host with no shell. It makes the account `admin`, if there are no accounts.
    admin_password: SecretStr | None = None

    @classmethod
    def read(cls, **options: Any) -> Self:
        """An option that was given takes the place of its environment variable."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            name, _, cause = first_problem(error).partition(": ")
            raise TsunagiError(f"TSUNAGI_{name.upper()}: {cause}.") from error

    @field_validator("root_path")
    @classmethod
    def _from_the_root(cls, written: str) -> str:
        path = f"/{written.strip('/')}".rstrip("/")
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", path, re.ASCII):
            raise TsunagiError(f"The root path is a plain path such as /tsunagi, not {written!r}.")
        return path


def tsunagi_version() -> str:
    """A checkout's is in its pyproject.toml, whatever release may be installed beside it."""
    file = Path(__file__).parents[2] / "pyproject.toml"
    project = tomllib.loads(file.read_text("utf-8")).get("project", {}) if file.exists() else {}
    return project["version"] if project.get("name") == "tsunagi" else metadata.version("tsunagi")


def local_user() -> str:
    """The name that labels get where there are no accounts."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
