"""Labels in and out, and their safekeeping."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.formats.outputs import LABELLING_CONFIG, LABELS, TASKS, check_output
from connective.runtime.settings import DEFAULT_PROJECT
from ui.commands.common import options
from ui.commands.common.bench import open_bench, settings_with
from ui.commands.common.terminal import note, progress, show, table
from workbench.bench import Workbench

if TYPE_CHECKING:
    from workbench.labels.transfer import Selection

commands = typer.Typer()


@commands.command("import")
def import_(
    pairs: Annotated[
        Path,
        Argument(
            help="Pairs (.jsonl, .json, .csv, .tsv, .xlsx), an export of Label Studio, doccano, "
            "Prodigy or Argilla, or text to mine."
        ),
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
    file: Annotated[Path, Argument(help=".jsonl, .csv or .xlsx, unless --format is given.")],
    *,
    shape: Annotated[
        Literal["label-studio", "huggingface"] | None,
        Option(
            "--format",
            help="Tasks in JSON with the model's answers, or a folder of Parquet files and a card.",
        ),
    ] = None,
    votes: Annotated[
        bool, Option("--votes", help="A row for every vote, ruling and mined label.")
    ] = False,
    split: Annotated[Literal["train", "dev", "test"] | None, Option(help="This one alone.")] = None,
    search: Annotated[
        str, Option(metavar="WORDS", help="Pairs with these in a sentence, a note or a name.")
    ] = "",
    label: Annotated[
        str, Option("--label", "--connective", help="Pairs whose current label is this.")
    ] = "",
    origin: Annotated[
        str, Option(help="typed, queue, imported or mined; unlabelled for pairs with no label.")
    ] = "",
    names_and_notes: Annotated[
        bool,
        Option(
            "--names-and-notes",
            help="For huggingface: publish real names, notes and all other keys too.",
        ),
    ] = False,
    model: options.Model = None,
    device: options.Device = None,
    project: options.Project = None,
) -> None:
    """Write every labelled pair with its current label, or those that match."""
    from workbench.labels import transfer

    bench = open_bench(device, project)
    selection = transfer.select_pairs(bench, search, label, origin, split or "", votes)
    if shape == "label-studio":
        _export_tasks(bench, file, selection, model)
        return
    if shape:
        count = transfer.export_dataset(bench, file, selection, names_and_notes)
    else:
        check_output(file, LABELS)
        count = transfer.export_file(bench, file, selection)
    print(f"{count:,} {'pairs' if origin == 'unlabelled' else 'labels'} written to {file}.")
    if shape and not names_and_notes:
        note("Annotators have pseudonyms, and notes and carried keys are left out.")


def _export_tasks(bench: Workbench, file: Path, selection: "Selection", model: str | None) -> None:
    from ui.commands.common.models import load_predictor
    from workbench.labels import transfer

    if file.suffix.lower() != ".json" or not file.parent.is_dir():
        raise TsunagiError(f"Can't write {file}: name a .json file in a folder that exists.")
    check_output(file, TASKS)
    check_output(config := file.with_suffix(".config.xml"), LABELLING_CONFIG)
    total, predictor = transfer.count_tasks(bench, selection), load_predictor(bench, model)
    with progress("Predicting", total) as advance:
        count = transfer.export_tasks(bench, file, selection, predictor, advance)
    with replacing(config) as draft:
        draft.write_text(transfer.labelling_config(bench), encoding="utf-8")
    print(f"{count:,} tasks written to {file}, and their labelling config to {config}.")


@commands.command()
def purge(first: str, second: str, project: options.Project = None) -> None:
    """Erase a pair from the history and from the database's files, for good."""
    from connective.pairs.pair import Pair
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
    from db import backups

    kept = backups.restore(settings_with(project=DEFAULT_PROJECT), file, project)
    print(
        f"Restored {file}."
        + f" What was stored before is in {', '.join(map(str, kept))}" * bool(kept)
    )
    note("If it held the default project, the accounts are now its own: see tsunagi user list.")
