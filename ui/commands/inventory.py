"""`connectives`: the inventory, and the user's additions to it."""

from pathlib import Path
from typing import Annotated

import typer

from connective.inventories.asking import USUAL
from ui.commands.common import options
from ui.commands.common.bench import open_bench
from ui.commands.common.terminal import show, table
from workbench.labels.connectives import add_connective, import_connectives, remove_connective

commands = typer.Typer(help="List the connectives, or add and remove your own.")


@commands.command("list")
def list_(inventory: options.Inventory = USUAL.inventory, project: options.Project = None) -> None:
    """Show each connective with its relation and gloss."""
    rows = table("Connective", "Relation", "Paper's group", "Gloss")
    for connective in open_bench(project=project).inventory.select(inventory):
        rows.add_row(connective.word, connective.relation, connective.group, connective.gloss.en)
    show(rows)


@commands.command()
def add(
    word: str,
    relation: Annotated[str, typer.Argument(help="An existing relation, or a new group's name.")],
    gloss: Annotated[str, typer.Option(help="One line on when it is used.")] = "",
    project: options.Project = None,
) -> None:
    """Add a connective of your own."""
    connective = add_connective(
        open_bench(project=project), {"word": word, "relation": relation, "gloss_ja": gloss}
    )
    print(f"Added {connective.word} to {connective.relation}.")


@commands.command()
def remove(word: str, project: options.Project = None) -> None:
    """Remove a connective of your own that no label uses."""
    print(f"Removed {remove_connective(open_bench(project=project), word)}.")


@commands.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="Columns: word, relation, gloss_ja, gloss_en")],
    project: options.Project = None,
) -> None:
    """Add the connectives of a file: all of them or, if a row is bad, none."""
    print(f"Added {import_connectives(open_bench(project=project), file):,} connectives.")
