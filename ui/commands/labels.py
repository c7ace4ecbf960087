"""Labels in and out, and their safekeeping."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from connective.settings import Settings
from ui.commands.common.terminal import note, show, table

if TYPE_CHECKING:
    from db.database import Database

commands = typer.Typer()


def open_database() -> "Database":
    """SQLAlchemy is imported only by the commands that need it."""
    from db.database import Database

    return Database(Settings())


@commands.command("import")
def import_(
    pairs: Annotated[
        Path, Argument(help="Pairs (.jsonl, .json, .csv, .tsv, .xlsx), or text to mine.")
    ],
    columns: Annotated[
        str, Option(help="The file's own headers, as in first=premise,second=hypothesis.")
    ] = "",
) -> None:
    """Add pairs, labelled or not. Exits with 1 if a row was rejected; the rest are kept."""
    from db.transfer.importing import import_labels
    from db.transfer.label_rows import parse_columns

    named = parse_columns(columns)
    report = import_labels(
        open_database(), pairs, on_rejection=lambda cause: note(cause.en), columns=named
    )
    print(report.summary.en)
    if report.rejected:
        raise typer.Exit(1)


@commands.command()
def imports(
    undo: Annotated[
        int | None, Option(min=1, max=2**31 - 1, help="The number of an import to take out.")
    ] = None,
) -> None:
    """List past imports, or undo one."""
    from db.transfer.past_imports import past_imports, undo_import

    if undo:
        print(undo_import(open_database(), undo).en)
        return
    rows = table("Number", "File", "Added", "By", "When (UTC)")
    for past in past_imports(open_database()):
        when = past.imported_at[:16].replace("T", " ")
        rows.add_row(str(past.id), past.file, f"{past.added:,}", past.actor, when)
    show(rows)


@commands.command()
def export(
    file: Annotated[Path, Argument(help=".jsonl, .csv or .xlsx")],
    votes: Annotated[
        bool, Option("--votes", help="A row for every vote, ruling and mined label.")
    ] = False,
    split: Annotated[Literal["train", "dev", "test"] | None, Option(help="This one alone.")] = None,
) -> None:
    """Write every labelled pair with its current label."""
    from db.labels.store import LabelStore
    from db.transfer.exporting import export_labels

    count = export_labels(LabelStore(open_database()), file, votes=votes, split=split or "")
    print(f"{count:,} labels written to {file}.")


@commands.command()
def purge(first: str, second: str) -> None:
    """Erase a pair from the history and from the database's files, for good."""
    from connective.japanese.text import check_sentences
    from connective.pairs import Pair
    from db.labels import purging
    from ui.page import phrases

    check_sentences(first, second, each_japanese=False)
    database = open_database()
    sharing = purging.purge(database, purging.stored_id(database, Pair(first, second)))
    print(phrases.purged(sharing).en)


@commands.command()
def backup(
    file: Annotated[Path | None, Argument(help="Left out: a new file in backups/.")] = None,
) -> None:
    """Copy the labels, their history, the accounts and your connectives into one file."""
    from db.backups import back_up

    database = open_database()
    file = file or database.settings.new_backup("backup")
    back_up(database, file)
    print(f"Backed up to {file}")


@commands.command()
def restore(file: Annotated[Path, Argument(help="What `tsunagi backup` wrote.")]) -> None:
    """Replace what is stored with a backup. What was stored is backed up first."""
    from db import backups

    print(f"Restored {file}. What was stored before is in {backups.restore(Settings(), file)}")
    note("The accounts are now the backup's too: see tsunagi user list.")
