"""`connectives`: the inventory, and the user's additions to it."""

from pathlib import Path
from typing import Annotated

import typer

from connective.inventory import add_connectives, load_inventory, parse_connective, read_connectives
from connective.japanese.text import fold
from connective.settings import Settings
from ui.commands.common import options
from ui.commands.common.terminal import show, table
from ui.commands.labels import open_database

commands = typer.Typer(help="List the connectives, or add and remove your own.")


@commands.command("list")
def list_(inventory: options.Inventory = "extended") -> None:
    """Show each connective with its relation and gloss."""
    rows = table("Connective", "Relation", "Paper's group", "Gloss")
    for connective in load_inventory(Settings()).select(inventory):
        rows.add_row(connective.word, connective.relation, connective.group, connective.gloss.en)
    show(rows)


@commands.command()
def add(
    word: str,
    relation: Annotated[str, typer.Argument(help="An existing relation, or a new group's name.")],
    gloss: Annotated[str, typer.Option(help="One line on when it is used.")] = "",
) -> None:
    """Add a connective of your own."""
    connective = parse_connective({"word": word, "relation": relation, "gloss_ja": gloss})
    add_connectives(Settings(), [connective])
    print(f"Added {connective.word} to {connective.relation}.")


@commands.command()
def remove(word: str) -> None:
    """Remove a connective of your own that no label uses."""
    from db.labels.store import LabelStore

    word = fold(word).strip("、。")
    LabelStore(open_database()).remove_own_connective(word)
    print(f"Removed {word}.")


@commands.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="Columns: word, relation, gloss_ja, gloss_en")],
) -> None:
    """Add the connectives of a file: all of them or, if a row is bad, none."""
    connectives = read_connectives(file)
    add_connectives(Settings(), connectives)
    print(f"Added {len(connectives):,} connectives.")
