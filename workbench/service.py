"""A running server's state: its projects, their live models, and who is logged in."""

import threading
from dataclasses import replace

from connective.inference.live import EncoderPool, LiveModel
from connective.settings import DEFAULT_PROJECT, Settings, local_user
from db.accounts import Accounts
from db.logins import Logins, TooManyFailuresError
from db.projects import members_of
from pretrain.jobs.launching import move_off_stand_in
from workbench.bench import Workbench
from workbench.project import Project
from workbench.rights import Role, User

__all__ = ["Service", "TooManyFailuresError"]


class Service:
    def __init__(self, settings: Settings, pinned: str | None = None) -> None:
        """`pinned` answers in place of the live version, until the next activation."""
        self.settings, self._pinned = settings.of_project(DEFAULT_PROJECT), pinned
        self._default = Project(self.settings)
        self._accounts = Accounts(self._default.database)
        self.logins = Logins(self._accounts)
        self._pool, self._lock = EncoderPool(), threading.Lock()
        self._default.served = LiveModel(
            self.settings, pinned, self._default.inventory_file, self._pool
        )
        self._others: dict[str, tuple[str, Project]] = {}  # by name, each with its mark

    def load_model(self) -> None:
        """It blocks. Requests that come meanwhile wait, or get the stand-in's answers."""
        _start(self._default)

    def bench_for(self, logged_in_as: str | None, project: str | None = None) -> Workbench:
        """Accounts and members are read anew for each request, so a change applies at once.

        `logged_in_as` is empty where there are no accounts, and None for someone who must log in.
        """
        user = self._user(logged_in_as)
        if not user.role:
            return Workbench(self._default, user)
        opened = self._project(project or DEFAULT_PROJECT)
        user = _within(opened, user)
        if user.role:
            self._serve(opened)
        return Workbench(opened, user)

    def projects_of(self, logged_in_as: str | None) -> list[str]:
        user, names = self._user(logged_in_as), self.settings.project_names()
        if user.is_admin:
            return names
        return [name for name in names if user.role and _within(self._project(name), user).role]

    def _user(self, logged_in_as: str | None) -> User:
        if logged_in_as == "" and not self.logins.are_needed():
            return User(local_user(), Role.ADMIN)
        for name, is_admin in self._accounts.all():
            if name == logged_in_as:
                return User(name, Role.ADMIN if is_admin else Role.ANNOTATOR, has_account=True)
        return User()

    def _project(self, name: str) -> Project:
        if (settings := self.settings.of_project(name)).is_default_project:
            return self._default
        settings.check_project()
        mark = settings.project_mark.read_text()
        with self._lock:
            if self._others.get(settings.project, ("",))[0] != mark:  # it is new, or made anew
                self._others[settings.project] = mark, Project(settings)
            return self._others[settings.project][1]

    def _serve(self, project: Project) -> None:
        """A project's model loads when its first member comes."""
        with project.lock:
            if project.served is None:
                # The default project's versions mean nothing here, and its own come first.
                is_shared = self._pinned not in self._default.registry.stored()
                pinned = self._pinned if is_shared and project.registry.stamp() is None else None
                project.served = LiveModel(
                    project.settings, pinned, project.inventory_file, self._pool
                )
                threading.Thread(target=_start, args=[project], daemon=True).start()


def _start(project: Project) -> None:
    project.model.start(on_arrival=lambda: move_off_stand_in(project.database))


def _within(project: Project, user: User) -> User:
    if user.is_admin or (members := members_of(project.database)) is None:
        return user
    roles = {"lead": Role.ADMIN, "annotator": Role.ANNOTATOR}
    return replace(user, role=roles.get(members.get(user.name, ""), Role.NOBODY))
