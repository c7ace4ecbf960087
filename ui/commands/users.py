"""`user`: the accounts of a team."""

import sys
from typing import Annotated

import typer

from ui.commands.common.bench import open_bench
from ui.commands.common.terminal import note, show, table

commands = typer.Typer(help="Add, list and remove accounts. With one, the page asks for a login.")


@commands.command()
def add(
    name: str,
    admin: Annotated[
        bool, typer.Option("--admin", help="May train, import, export and change others' labels.")
    ] = False,
) -> None:
    """Add an annotator or an admin. The password is asked for, or read from a pipe."""
    from workbench.accounts import add_account, list_accounts

    add_account(bench := open_bench(), name, admin, _ask_password)
    print(f"Added the {'admin' if admin else 'annotator'} {name}.")
    if len(list_accounts(bench)) == 1:
        note("The page asks for a login from now on, even if it is running.")


@commands.command()
def password(name: str) -> None:
    """Give an account a new password, and end its logins."""
    from workbench.accounts import set_password

    set_password(open_bench(), name, _ask_password())
    print(f"{name} has a new password, and must log in again.")


@commands.command()
def remove(name: str) -> None:
    """Remove an account. Its labels stay."""
    from workbench.accounts import remove_account

    remove_account(open_bench(), name)
    print(f"Removed {name}.")


@commands.command("list")
def list_() -> None:
    """Show the accounts."""
    from workbench.accounts import list_accounts

    rows = table("Name", "Role")
    for user in list_accounts(open_bench()):
        rows.add_row(user.name, "admin" if user.is_admin else "annotator")
    show(rows)


def _ask_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")
