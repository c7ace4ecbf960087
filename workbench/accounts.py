"""Managing the accounts, and their tokens."""

from collections.abc import Callable
from contextlib import closing

from db.accounts import Account, Accounts
from db.database import Database
from db.projects import members_of, set_membership
from db.tokens import Token, Tokens
from workbench.bench import Workbench
from workbench.rights import Role, action, require_all_projects


@action(Role.OPERATOR)
def list_accounts(bench: Workbench) -> list[Account]:
    return Accounts(bench.project.default.database).all()


@action(Role.OPERATOR)
def add_account(
    bench: Workbench, name: str, is_admin: bool, ask_password: Callable[[], str]
) -> None:
    """The password is asked for only once the name is known to be good."""
    accounts = Accounts(bench.project.default.database)
    accounts.check_new(name, is_admin)
    password = ask_password()
    _leave_projects(bench, name)  # a restored project may list an earlier holder of the name
    accounts.add(name, password, is_admin)


@action(Role.OPERATOR)
def set_password(bench: Workbench, name: str, password: str) -> None:
    Accounts(bench.project.default.database).set_password(name, password)


@action(Role.OPERATOR)
def remove_account(bench: Workbench, name: str) -> None:
    Accounts(bench.project.default.database).remove(name)
    _leave_projects(bench, name)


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
