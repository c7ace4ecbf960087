"""`user`: the accounts of a team."""

import sys
from typing import Annotated

import typer

from ui.commands.common.bench import open_bench
from ui.commands.common.terminal import note, show, table

commands = typer.Typer(help="Add, list and remove accounts. With one, the page asks for a login.")
tokens = typer.Typer(help="Make, list and revoke the tokens that programs send to the API.")
commands.add_typer(tokens, name="token")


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
    """Remove an account, with its tokens. Its labels stay."""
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


@tokens.command("add")
def add_token(
    name: Annotated[str, typer.Argument(help="The account whose rights it has.")],
    purpose: Annotated[str, typer.Option("--note", help="What it is for.")] = "",
) -> None:
    """Make a token and print it. Only its hash is stored, so it can't be shown again."""
    from workbench.accounts import add_token

    token, secret = add_token(open_bench(), name, purpose)
    print(secret)
    note(f"That is token {token.id}, for {name}. Keep it now: it can't be shown again.")


@tokens.command("list")
def list_tokens() -> None:
    """Show the tokens that are in force."""
    from workbench.accounts import list_tokens

    rows = table("ID", "Account", "Made", "By", "Note")
    for token in list_tokens(open_bench()):
        rows.add_row(token.id, token.account, token.made_at[:10], token.made_by, token.note)
    show(rows)


@tokens.command()
def revoke(token_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """End a token at once, in a running server too."""
    from workbench.accounts import revoke_token

    revoke_token(open_bench(), token_id)
    print(f"Revoked {token_id}.")


def _ask_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")
