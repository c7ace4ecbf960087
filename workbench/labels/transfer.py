"""Importing and exporting labels. The caller owns the files that it names."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from connective.errors import Message, TsunagiError
from connective.formats.tables.rows import Headers
from connective.pairs.pair import Split
from db.labels.label import ORIGINS, Label
from db.labels.search import LABELLED_OR_WAITING, UNLABELLED, Filter
from db.schema import ImportRow
from db.transfer import past_imports
from db.transfer.exporting import FORMATS, Selection, export_labels
from db.transfer.importing import ImportReport, import_labels, rehearse
from db.transfer.label_rows import parse_columns
from db.transfer.offered_labels import labels_by_field
from db.transfer.publishing import label_studio
from db.transfer.publishing.dataset import write_dataset
from db.transfer.sources import Source, UnknownColumnsError
from db.transfer.tools.common import ToolFile
from workbench.bench import Workbench
from workbench.labels.browsing import label_to_filter_by
from workbench.rights import Role, action

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor

EXPORT_FORMATS = FORMATS
MAX_SERVED_TASKS = 2000  # a download waits for the model to answer every one
_ROWS_PREVIEWED = 1000
_ROWS_SHOWN = 5

Columns = str | Mapping[str, str]  # the file's header for a key, as in first=premise


@dataclass(frozen=True)
class Preview:
    headers: list[str]  # the file's own, to choose columns among; none for running text
    problem: Message | None = None  # why nothing can be read until they are chosen
    # first, label, second, origin, annotator
    rows: Sequence[tuple[str, str | None, str, str | None, str]] = ()
    labelled: int = 0
    unlabelled: int = 0
    rejected: int = 0
    rejections: list[Message] = field(default_factory=list)
    annotators: int = 0
    changed: int = 0  # stored labels that the import would replace
    cautions: list[Message] = field(default_factory=list)
    is_whole: bool = True  # False: the counts are of the file's first rows
    controls: Sequence[str] = ()  # Label Studio's, any of which may be the label
    unknown_labels: Sequence[str] = ()  # the file has them, and the project doesn't


@action(Role.ADMIN)
def scratch_folder(bench: Workbench) -> Path | None:
    """For files on their way in or out. Unlike the temporary folder, no route can reach it."""
    home = bench.project.settings.home
    return home if os.access(home, os.W_OK) else None


@action(Role.ADMIN)
def preview_import(bench: Workbench, file: Path, columns: Columns = "") -> Preview:
    source = Source(file, bench.inventory, parse_columns(columns), scratch_folder(bench))
    try:
        items = list(islice(source, _ROWS_PREVIEWED))
    except UnknownColumnsError as error:
        return Preview(source.headers(), error.cause, controls=source.controls(_ROWS_PREVIEWED))
    rejections = [item.message for item in items if isinstance(item, TsunagiError)]
    labels = [item for item in items if isinstance(item, Label)]
    good = [item for item in items if not isinstance(item, TsunagiError)]
    rehearsal = rehearse(bench.project.store, source, good)
    rows = [
        (item.pair.first, item.connective, item.pair.second, item.origin, item.annotator)
        if isinstance(item, Label)
        else (item.first, None, item.second, None, "")
        for item in good
    ]
    return Preview(
        [] if source.is_text else source.headers(),
        rows=rows[:_ROWS_SHOWN],
        labelled=len(labels),
        unlabelled=len(rows) - len(labels),
        rejected=len(rejections),
        rejections=rejections[:_ROWS_SHOWN],
        annotators=len({label.annotator for label in labels} - {""}),
        changed=rehearsal.changed,
        cautions=rehearsal.cautions,
        is_whole=len(items) < _ROWS_PREVIEWED,
        controls=[] if source.is_text else source.controls(_ROWS_PREVIEWED),
        unknown_labels=_unknown_labels(source) if rejections else [],
    )


def _unknown_labels(source: Source) -> list[str]:
    """Of the field that is nearest to the project's labels."""
    try:
        fields = labels_by_field(source.path, source.named, source.scratch, _ROWS_PREVIEWED)
    except TsunagiError:
        return []
    is_known = ToolFile("", Headers({}), source.inventory).is_label
    nearest = max(fields.values(), key=lambda words: sum(map(is_known, words)), default=[])
    if source.inventory.is_in_text and any(map(is_known, nearest)):
        return []  # they are connectives, and each row's rejection says what to do
    return [word for word in nearest if not is_known(word)]


@action(Role.ADMIN)
def import_file(
    bench: Workbench,
    file: Path,
    columns: Columns = "",
    on_rejection: Callable[[Message], None] = lambda _: None,
    on_progress: Callable[[int], None] = lambda _: None,
) -> ImportReport:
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
def select_pairs(
    bench: Workbench,
    search: str = "",
    label: str = "",
    origin: str = "",
    split: str = "",
    votes: bool = False,
) -> Selection:
    """As the Data tab's filter does. A value that nothing could match is refused."""
    kinds = ("origin", origin, (*ORIGINS, UNLABELLED)), ("split", split, get_args(Split))
    for name, value, known in kinds:
        if value not in ("", *known):
            raise TsunagiError(
                f"The {name} is {', '.join(known[:-1])} or {known[-1]}.",
                f"{name} は {'、'.join(known)} のどれかにしてください。",
            )
    return Selection(Filter(search.strip(), label_to_filter_by(bench, label), origin), split, votes)


@action(Role.ADMIN)
def export_file(bench: Workbench, file: Path, selection: Selection | None = None) -> int:
    """Returns the number of rows."""
    chosen, store = selection or Selection(), bench.project.store
    _spare_the_only_copy(bench, file)
    return export_labels(store, file, votes=chosen.votes, split=chosen.split, wanted=chosen.wanted)


@action(Role.ADMIN)
def export_dataset(
    bench: Workbench, folder: Path, selection: Selection, names_and_notes: bool = False
) -> int:
    """Returns the number of rows."""
    return write_dataset(bench.project.store, selection, folder, names_and_notes)


@action(Role.ADMIN)
def count_tasks(bench: Workbench, selection: Selection, at_most: int | None = None) -> int:
    """How many `export_tasks` would write."""
    histories = _with_the_queue(selection).histories(bench.project.store)
    return sum(1 for _ in islice(histories, at_most))


@action(Role.ADMIN)
def export_tasks(
    bench: Workbench,
    file: Path,
    selection: Selection,
    predictor: "Predictor | None" = None,
    on_progress: Callable[[int], None] | None = None,
) -> int:
    """For Label Studio. Without a `predictor`, a server's live model answers."""
    if predictor is None and count_tasks(bench, selection, MAX_SERVED_TASKS + 1) > MAX_SERVED_TASKS:
        raise TsunagiError(
            f"The page exports up to {MAX_SERVED_TASKS:,} pairs for Label Studio. Narrow the "
            "filter, or run tsunagi export tasks.json --format label-studio.",
            f"Label Studio 用に書き出せるのは{MAX_SERVED_TASKS:,}組までです。絞り込むか、"
            "tsunagi export tasks.json --format label-studio を使ってください。",
        )
    _spare_the_only_copy(bench, file)
    model = predictor or bench.project.model.predictor()
    return label_studio.write_tasks(
        _with_the_queue(selection).histories(bench.project.store),
        lambda pairs: model.predict_many(pairs, on_progress=on_progress),
        file,
    )


@action(Role.ADMIN)
def labelling_config(bench: Workbench) -> str:
    """The form, in XML, that Label Studio needs for this project's tasks."""
    return label_studio.labelling_config(bench.inventory)


def _spare_the_only_copy(bench: Workbench, file: Path) -> None:
    """On a new machine, `export` may have been typed for `import`."""
    if file.exists() and file.stat().st_size and not count_tasks(bench, Selection(), 1):
        raise TsunagiError(f"This project holds no pair, so {file} is left as it is.")


def _with_the_queue(selection: Selection) -> Selection:
    """Pairs go to Label Studio to be labelled, so with no filter those that wait go too."""
    is_filtered = selection.wanted != Filter()
    return (
        selection if is_filtered else replace(selection, wanted=Filter(origin=LABELLED_OR_WAITING))
    )
