"""A running server's state: its project, its live model, and who is logged in."""

from connective.inference.live import LiveModel
from connective.settings import Settings, local_user
from db.accounts import Accounts
from db.logins import Logins, TooManyFailuresError
from pretrain.jobs.launching import move_off_stand_in
from workbench.bench import Workbench
from workbench.project import Project
from workbench.rights import Role, User

__all__ = ["Service", "TooManyFailuresError"]


class Service:
    def __init__(self, settings: Settings, pinned: str | None = None) -> None:
        """`pinned` answers in place of the live version, until the next activation."""
        self.settings, self._project = settings, Project(settings)
        self._accounts = Accounts(self._project.database)
        self.logins = Logins(self._accounts)
        self._project.served = LiveModel(settings, pinned, self._project.inventory_file)

    def load_model(self) -> None:
        """It blocks. Requests that come meanwhile wait, or get the stand-in's answers."""
        self._project.model.start(on_arrival=lambda: move_off_stand_in(self._project.database))

    def bench_for(self, logged_in_as: str | None) -> Workbench:
        """Accounts are read anew for each request, so a removed one stops working at once."""
        return Workbench(self._project, self._user(logged_in_as))

    def _user(self, logged_in_as: str | None) -> User:
        if logged_in_as == "" and not self.logins.are_needed():
            return User(local_user(), Role.ADMIN)
        for name, is_admin in self._accounts.all():
            if name == logged_in_as:
                return User(name, Role.ADMIN if is_admin else Role.ANNOTATOR, has_account=True)
        return User()
