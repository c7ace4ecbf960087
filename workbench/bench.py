"""The first argument of every action: a project, and the user who is working on it."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from connective.errors import TsunagiError
from connective.inventories.inventory import Inventory
from connective.runtime.settings import Settings, local_user
from workbench.project import Project
from workbench.rights import Role, User

if TYPE_CHECKING:
    from db.logins import Logins


@dataclass(frozen=True)
class Workbench:
    """It lasts for one request or one command. Without a `user`, it allows nothing."""

    project: Project
    user: User = field(default_factory=User)
    logins: "Logins | None" = None  # a server's

    def __post_init__(self) -> None:
        """Before any action begins, stored votes follow a label that was renamed in its file."""
        # A file or database that can't be used is reported by the action that needs it.
        with suppress(TsunagiError, OSError):
            if self.project.settings.label_set.exists():
                from db.labels.renaming import follow_renames

                follow_renames(self.project.store)

    @classmethod
    def for_operator(cls, settings: Settings) -> "Workbench":
        """Whoever can read the data folder needs no login."""
        return cls(Project(settings), User(local_user(), Role.OPERATOR))

    @property
    def project_name(self) -> str:
        return self.project.settings.project

    @cached_property
    def inventory(self) -> Inventory:
        return self.project.inventory_file.current()
