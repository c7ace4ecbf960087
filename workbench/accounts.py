"""Managing the accounts, and their tokens."""

from collections.abc import Callable
from contextlib import closing

from connective.errors import TsunagiError
from db.accounts import Account, Accounts
from db.database import Database
from db.projects import members_of, set_membership
from db.tokens import Token, Tokens
from workbench.bench import Workbench
from workbench.rights import LOG_IN_FIRST, NotAllowedError, Role, action, require_all_projects


@action(Role.ADMIN)
def list_accounts(bench: Workbench) -> list[Account]:
    return _accounts(bench).all()


@action(Role.ADMIN)
def add_account(
    bench: Workbench, name: str, is_admin: bool, ask_password: Callable[[], str]
) -> None:
    """The password is asked for only once the name is known to be good."""
    accounts = _accounts(bench)
    accounts.check_new(name, is_admin)
    password = ask_password()
    _leave_projects(bench, name)  # a restored project may list an earlier holder of the name
    accounts.add(name, password, is_admin)


@action(Role.ADMIN)
def set_password(bench: Workbench, name: str, password: str) -> None:
    accounts = _accounts(bench)
    if _is_own(bench, name):
        raise TsunagiError(
            "To change your own password, give the current one too.",
            "自分のパスワードを変更するには、現在のパスワードも入力してください。",
        )
    accounts.set_password(name, password)


@action(Role.NOBODY)
def change_own_password(bench: Workbench, current: str, new: str) -> None:
    """It takes an account and no role, since a member of no project has a password too."""
    if not (bench.user.has_account and bench.logins):
        raise NotAllowedError(*LOG_IN_FIRST, needs_login=True)
    # Someone at an unlocked screen may guess no faster than at the login.
    if bench.logins.verify(name := bench.user.name, current, f"the login of {name}") is None:
        raise TsunagiError("The current password is wrong.", "現在のパスワードが違います。")
    Accounts(bench.project.default.database).set_password(name, new)


@action(Role.ADMIN)
def remove_account(bench: Workbench, name: str) -> None:
    accounts = _accounts(bench)
    if _is_own(bench, name):
        raise TsunagiError(
            "You can't remove your own account. Ask another admin.",
            "自分のアカウントは削除できません。ほかの管理者に依頼してください。",
        )
    # Two admins may be removing each other at the same moment.
    accounts.remove(name, may_be_last=bench.user.role == Role.OPERATOR)
    _leave_projects(bench, name)


def _accounts(bench: Workbench) -> Accounts:
    require_all_projects(bench.user)
    return Accounts(bench.project.default.database)


def _is_own(bench: Workbench, name: str) -> bool:
    return bench.user.has_account and bench.user.name == name


def _leave_projects(bench: Workbench, name: str) -> None:
    for project in bench.project.settings.project_names():
        with closing(Database(bench.project.settings.of_project(project))) as database:
            if name in (members_of(database) or ()):
                set_membership(database, name, None, [])


@action(Role.ADMIN)
def add_token(bench: Workbench, account: str, note: str = "") -> tuple[Token, str]:
    """With the token itself, which is shown this once."""
    return _tokens(bench).add(account, note, bench.user.name)


@action(Role.ADMIN)
def list_tokens(bench: Workbench) -> list[Token]:
    return _tokens(bench).all()


@action(Role.ADMIN)
def revoke_token(bench: Workbench, token_id: str) -> None:
    _tokens(bench).revoke(token_id)


def _tokens(bench: Workbench) -> Tokens:
    require_all_projects(bench.user)
    return Tokens(bench.project.default.database)
