"""Labels in and out, and their safekeeping."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from connective.settings import DEFAULT_PROJECT
from ui.commands.common import options
from ui.commands.common.bench import open_bench
from ui.commands.common.terminal import note, show, table

commands = typer.Typer()


@commands.command("import")
def import_(
    pairs: Annotated[
        Path, Argument(help="Pairs (.jsonl, .json, .csv, .tsv, .xlsx), or text to mine.")
    ],
    columns: Annotated[
        str, Option(help="The file's own headers, as in first=premise,second=hypothesis.")
    ] = "",
    project: options.Project = None,
) -> None:
    """Add pairs, labelled or not. Exits with 1 if a row was rejected; the rest are kept."""
    from workbench.labels.transfer import import_file

    report = import_file(
        open_bench(project=project), pairs, columns, on_rejection=lambda cause: note(cause.en)
    )
    print(report.summary.en)
    if report.rejected:
        raise typer.Exit(1)


@commands.command()
def imports(
    undo: Annotated[
        int | None, Option(min=1, max=2**31 - 1, help="The number of an import to take out.")
    ] = None,
    project: options.Project = None,
) -> None:
    """List past imports, or undo one."""
    from workbench.labels.transfer import list_imports, undo_import

    if undo:
        print(undo_import(open_bench(project=project), undo).en)
        return
    rows = table("Number", "File", "Added", "By", "When (UTC)")
    for past in list_imports(open_bench(project=project)):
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
    project: options.Project = None,
) -> None:
    """Write every labelled pair with its current label."""
    from workbench.labels.transfer import export_file

    count = export_file(open_bench(project=project), file, votes, split or "")
    print(f"{count:,} labels written to {file}.")


@commands.command()
def purge(first: str, second: str, project: options.Project = None) -> None:
    """Erase a pair from the history and from the database's files, for good."""
    from connective.pairs import Pair
    from workbench.labels import saving

    print(saving.purge(open_bench(project=project), Pair(first, second)).en)


@commands.command()
def backup(
    file: Annotated[Path | None, Argument(help="Left out: a new file in backups/.")] = None,
    project: options.Project = None,
) -> None:
    """Copy the labels, their history, the versions and the accounts of all projects to one file."""
    from workbench.backups import back_up

    print(f"Backed up to {back_up(open_bench(project=project), file, everything=not project)}")


@commands.command()
def restore(
    file: Annotated[Path, Argument(help="What `tsunagi backup` wrote.")],
    project: options.Project = None,
) -> None:
    """Replace what is stored with a backup. What was stored is backed up first."""
    from workbench import backups

    kept = backups.restore(open_bench(project=DEFAULT_PROJECT), file, project)
    print(
        f"Restored {file}."
        + f" What was stored before is in {', '.join(map(str, kept))}" * bool(kept)
    )
    note("A backup of the default project brings its accounts too: see tsunagi user list.")
