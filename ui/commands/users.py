"""`user`: the accounts of a team."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ui.commands.common.terminal import note, show, table
from ui.commands.labels import open_database

if TYPE_CHECKING:
    from db.accounts import Accounts

commands = typer.Typer(help="Add, list and remove accounts. With one, the page asks for a login.")


@commands.command()
def add(
    name: str,
    admin: Annotated[
        bool, typer.Option("--admin", help="May train, import, export and change others' labels.")
    ] = False,
) -> None:
    """Add an annotator or an admin. The password is asked for, or read from a pipe."""
    accounts = _accounts()
    accounts.check_new(name, admin)
    accounts.add(name, _ask_password(), admin)
    print(f"Added the {'admin' if admin else 'annotator'} {name}.")
    if len(accounts.all()) == 1:
        note("The page asks for a login from now on, even if it is running.")


@commands.command()
def password(name: str) -> None:
    """Give an account a new password, and end its logins."""
    _accounts().set_password(name, _ask_password())
    print(f"{name} has a new password, and must log in again.")


@commands.command()
def remove(name: str) -> None:
    """Remove an account. Its labels stay."""
    _accounts().remove(name)
    print(f"Removed {name}.")


@commands.command("list")
def list_() -> None:
    """Show the accounts."""
    rows = table("Name", "Role")
    for user in _accounts().all():
        rows.add_row(user.name, "admin" if user.is_admin else "annotator")
    show(rows)


def _accounts() -> "Accounts":
    from db.accounts import Accounts

    return Accounts(open_database())


def _ask_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")
