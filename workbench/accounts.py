"""Managing the accounts."""

from collections.abc import Callable

from db.accounts import Account, Accounts
from workbench.bench import Workbench
from workbench.rights import Role, action


@action(Role.OPERATOR)
def list_accounts(bench: Workbench) -> list[Account]:
    return Accounts(bench.project.database).all()


@action(Role.OPERATOR)
def add_account(
    bench: Workbench, name: str, is_admin: bool, ask_password: Callable[[], str]
) -> None:
    """The password is asked for only once the name is known to be good."""
    accounts = Accounts(bench.project.database)
    accounts.check_new(name, is_admin)
    accounts.add(name, ask_password(), is_admin)


@action(Role.OPERATOR)
def set_password(bench: Workbench, name: str, password: str) -> None:
    Accounts(bench.project.database).set_password(name, password)


@action(Role.OPERATOR)
def remove_account(bench: Workbench, name: str) -> None:
    Accounts(bench.project.database).remove(name)
