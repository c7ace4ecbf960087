"""A running server's state: its projects, their live models, and who is logged in."""

import threading
import uuid
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError

from connective.errors import DownloadError, NoModelError, NoSuchProjectError, TsunagiError
from connective.inference.live import EncoderPool, LiveModel
from connective.inference.versions.registry import Registry
from connective.pairs.pair import digest
from connective.runtime.settings import DEFAULT_PROJECT, Settings, local_user
from db.accounts import Accounts
from db.annotation.suggestions import VISITOR
from db.logins import Logins, TooManyFailuresError
from db.projects import members_of
from db.tokens import PREFIX as TOKEN_PREFIX
from db.tokens import Tokens
from workbench.bench import Workbench
from workbench.project import Project
from workbench.rights import Role, User

__all__ = ["TOKEN_PREFIX", "VISITOR", "Service", "TooManyFailuresError", "is_outage"]


class Readiness(NamedTuple):
    database: bool
    model: bool


def is_outage(error: TsunagiError) -> bool:
    """Whether the server is at fault, and the same request may succeed later."""
    return isinstance(error, DownloadError | NoModelError) or isinstance(
        error.__cause__, DBAPIError
    )


class Service:
    def __init__(self, settings: Settings, override: str | None = None, demo: bool = False) -> None:
        """`override` answers in place of the live version, until the next activation.

        A `demo` lets visitors into the project that `settings` name, and into no other.
        """
        self.demo_project = settings.project if demo else None
        self.settings, self._override = settings.of_project(DEFAULT_PROJECT), override
        self._default = Project(self.settings)
        self._accounts = Accounts(self._default.database)
        self.logins, self.tokens = Logins(self._accounts), Tokens(self._default.database)
        if demo:
            self.logins.close()
        self._pool, self._lock = EncoderPool(), threading.Lock()
        self._started_on = settings
        if override:
            Registry(settings).folder_of(override)  # a version that doesn't exist is refused now
        self._default.live_model = self._model_of(self._default)
        self._others: dict[str, tuple[str, Project]] = {}  # by name, each with its mark

    def load_model(self) -> None:
        """It blocks. Requests that come meanwhile wait, or get the stand-in's answers."""
        self._default.model.start()

    def add_first_admin(self, password: str) -> None:
        if not self._accounts.all():
            self._accounts.add("admin", password, is_admin=True)

    def readiness(self) -> Readiness:
        """It never waits for the model. A stand-in that answers counts as one."""
        has_model = self._default.model.answering is not None
        with suppress(TsunagiError):
            self._accounts.get("admin")
            return Readiness(True, has_model)
        return Readiness(False, has_model)

    def bench_for(
        self, logged_in_as: str | None, project: str | None = None, visit: str | None = None
    ) -> Workbench:
        """Accounts and members are read anew for each request, so a change applies at once.

        `logged_in_as` is empty where there are no accounts, and None for someone who must log in.
        For VISITOR, `visit` tells one from another. Without it, each request is a new one's.
        """
        if (
            logged_in_as == VISITOR
            and self.demo_project
            and project in (None, "", self.demo_project)
        ):
            self._serve(opened := self._project(self.demo_project))
            mark = f"{digest(visit):016x}" if visit else uuid.uuid4().hex
            return Workbench(opened.for_visitors, User(mark, Role.VISITOR))
        user = self._user(logged_in_as)
        if not user.role:
            return Workbench(self._default, user)
        opened = self._project(project or DEFAULT_PROJECT)
        user = _within(opened, user)
        if user.role:
            self._serve(opened)
        return Workbench(opened, user, self.logins)

    def projects_of(self, logged_in_as: str | None) -> list[str]:
        user, names = self._user(logged_in_as), self.settings.project_names()
        if user.is_admin:
            return names
        return [name for name in names if user.role and _within(self._project(name), user).role]

    def _user(self, logged_in_as: str | None) -> User:
        if logged_in_as == "" and not self.logins.are_needed():
            return User(local_user(), Role.ADMIN)
        if account := self._accounts.get(logged_in_as) if logged_in_as else None:
            role = Role.ADMIN if account.is_admin else Role.ANNOTATOR
            return User(account.name, role, has_account=True)
        return User()

    def _project(self, name: str) -> Project:
        if (settings := self.settings.of_project(name)).is_default_project:
            return self._default
        try:
            settings.check_project()
            mark = settings.project_mark.read_text()
        except (NoSuchProjectError, FileNotFoundError):
            self._others.pop(settings.project, None)  # with its model and its open files
            settings.check_project()
            raise
        with self._lock:
            if self._others.get(settings.project, ("",))[0] != mark:  # it is new, or made anew
                self._others[settings.project] = mark, Project(settings)
            return self._others[settings.project][1]

    def _serve(self, project: Project) -> None:
        """A project's model loads when its first member comes."""
        with project.lock:
            if project.live_model is None:
                project.live_model = self._model_of(project)
                threading.Thread(target=project.model.start, daemon=True).start()

    def _model_of(self, project: Project) -> LiveModel:
        """The override is for the project that the server was started on.

        Another takes it only if it has chosen no model, and the name is no stored version's.
        """
        is_meant = project.settings.project == self._started_on.project
        is_shared = self._override not in Registry(self._started_on).stored()
        applies = is_meant or (is_shared and project.registry.stamp() is None)
        override = self._override if applies else None
        return LiveModel(project.settings, override, project.inventory_file, self._pool)


def _within(project: Project, user: User) -> User:
    if user.is_admin or (members := members_of(project.database)) is None:
        return user
    roles = {"lead": Role.ADMIN, "annotator": Role.ANNOTATOR}
    membership = members.get(user.name, "")
    return replace(user, role=roles.get(membership, Role.NOBODY), is_lead=membership == "lead")
