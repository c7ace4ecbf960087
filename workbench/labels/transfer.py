"""Importing and exporting labels. The caller owns the files that it names."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from connective.errors import Message, TsunagiError
from db.labels.label import Label
from db.schema import ImportRow
from db.transfer import past_imports
from db.transfer.exporting import FORMATS, export_labels
from db.transfer.importing import ImportReport, import_labels
from db.transfer.label_rows import parse_columns
from db.transfer.sources import Source
from workbench.bench import Workbench
from workbench.rights import Role, action

EXPORT_FORMATS = FORMATS
_ROWS_PREVIEWED = 1000
_ROWS_SHOWN = 5


@dataclass(frozen=True)
class Preview:
    rows: Sequence[tuple[str, str | None, str, str | None]]  # first, label, second, origin
    labelled: int
    unlabelled: int
    rejected: int
    rejections: list[Message]
    is_whole: bool  # False: the counts are of the file's first rows


@action(Role.ADMIN)
def scratch_folder(bench: Workbench) -> Path | None:
    """For files on their way in or out. Unlike the temporary folder, no route can reach it."""
    home = bench.project.settings.home
    return home if os.access(home, os.W_OK) else None


@action(Role.ADMIN)
def preview_import(bench: Workbench, file: Path, columns: str = "") -> Preview:
    items = list(islice(Source(file, bench.inventory, parse_columns(columns)), _ROWS_PREVIEWED))
    rejections = [item.message for item in items if isinstance(item, TsunagiError)]
    rows = [
        (item.pair.first, item.connective, item.pair.second, item.origin)
        if isinstance(item, Label)
        else (item.first, None, item.second, None)
        for item in items
        if not isinstance(item, TsunagiError)
    ]
    labelled = sum(isinstance(item, Label) for item in items)
    return Preview(
        rows[:_ROWS_SHOWN],
        labelled,
        len(rows) - labelled,
        len(rejections),
        rejections[:_ROWS_SHOWN],
        is_whole=len(items) < _ROWS_PREVIEWED,
    )


@action(Role.ADMIN)
def import_file(
    bench: Workbench,
    file: Path,
    columns: str = "",
    on_rejection: Callable[[Message], None] = lambda _: None,
    on_progress: Callable[[int], None] = lambda _: None,
) -> ImportReport:
    """`columns` names the file's own headers, as in first=premise,second=hypothesis."""
    named = parse_columns(columns)
    return import_labels(
        bench.project.store, file, bench.user.name, on_rejection, on_progress, named
    )


@action(Role.ADMIN)
def list_imports(bench: Workbench, limit: int | None = None) -> list[ImportRow]:
    return past_imports.past_imports(bench.project.database, limit)


@action(Role.ADMIN)
def undo_import(bench: Workbench, number: int) -> Message:
    return past_imports.undo_import(bench.project.database, number)


@action(Role.ADMIN)
def export_file(bench: Workbench, file: Path, votes: bool = False, split: str = "") -> int:
    """Returns the number of rows."""
    return export_labels(bench.project.store, file, votes=votes, split=split)
