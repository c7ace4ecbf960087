"""`import` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from connective.settings import Settings
from ui.commands.terminal import note

commands = typer.Typer()


@commands.command("import")
def import_(
    pairs: Annotated[Path, typer.Argument(help=".jsonl, .json, .csv, .tsv or .xlsx")],
) -> None:
    """Add labelled pairs to the store. Exits with 1 if a row was rejected; the rest are kept."""
    from db.database import Database
    from db.importing import import_labels

    report = import_labels(Database(Settings()), pairs)
    for rejection in report.rejections:
        note(rejection.en)
    print(report.summary.en)
    if report.rejected:
        raise typer.Exit(1)


@commands.command()
def export(file: Annotated[Path, typer.Argument(help=".jsonl, .csv or .xlsx")]) -> None:
    """Write every pair with its current label."""
    from db.database import Database
    from db.exporting import export_labels
    from db.store import LabelStore

    print(f"{export_labels(LabelStore(Database(Settings())), file):,} labels written to {file}.")
