"""Labels as programs send and get them: an export's rows, with the numbers that name them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from connective.errors import NotFoundError
from connective.formats.tables.rows import Row
from connective.inventories.asking import USUAL
from connective.inventories.inventory import LINKS
from db.labels.history import LabelEvent
from db.labels.label import LABEL_KEYS, Label
from db.transfer.exporting import as_row
from workbench.bench import Workbench
from workbench.labels.browsing import browse, label_to_filter_by
from workbench.labels.saving import delete_labels, save_label
from workbench.rights import Role, action, require

_OUR_KEYS = {*LABEL_KEYS, "label", "split", "pair_id", "label_id"}


class Records(NamedTuple):
    labels: list[Row]
    pairs: int  # that match, on all pages
    page: int
    pages: int


@action(Role.VISITOR)
def save_record(
    bench: Workbench,
    first: str,
    second: str,
    word: str,
    also_fits: Sequence[str] = (),
    note: str = "",
    annotator: str = "",
    carried: Row | None = None,
) -> Row:
    """The model's answer is saved beside it. `carried` are the pair's other keys."""
    inventory = LINKS if (carried or {}).get("inventory") == LINKS else USUAL.inventory
    label = Label.of(bench.project.model.predictor().predict(first, second, inventory), word)
    extra = {key: value for key, value in (carried or {}).items() if key not in _OUR_KEYS}
    pair = replace(label.pair, extra=extra)
    label = replace(label, pair=pair, also_fits=list(also_fits), note=note, annotator=annotator)
    return _as_record(bench, save_label(bench, label))


@action(Role.ANNOTATOR)
def list_records(
    bench: Workbench, page: int, page_size: int, text: str, word: str, origin: str
) -> Records:
    """What the Data tab lists: the newest pair first, with the labels that the user may see."""
    word = label_to_filter_by(bench, word)
    found = browse(bench, page, page_size, text=text, connective=word, origin=origin)
    events = [event for _, events in found.pairs for event in events if found.page == page]
    return Records([_as_record(bench, event) for event in events], found.total, page, found.pages)


@action(Role.ANNOTATOR)
def delete_record(bench: Workbench, pair_id: int, label_id: int) -> None:
    standing = {e.id: e.label for e in bench.project.store.history(pair_id) if not e.retired_by}
    if not (label := standing.get(label_id)):
        raise NotFoundError(
            f"Pair {pair_id} has no label {label_id}. It may have changed.",
            f"文の組 {pair_id} にラベル {label_id} はありません。変更された可能性があります。",
        )
    if label.annotator != bench.user.name:
        require(bench.user, Role.ADMIN)
    delete_labels(bench, pair_id, [label_id])


def _as_record(bench: Workbench, event: LabelEvent) -> Row:
    """An imported pair's other keys may hold its answer, and the page shows no annotator those."""
    if event.label and not bench.user.is_admin:
        pair = event.label.pair
        bare = replace(event.label, pair=pair.with_text(pair.first, pair.second))
        event = replace(event, label=bare)
    numbers = {"pair_id": event.pair_id, "label_id": event.id}
    return as_row(event, bench.inventory) | (numbers if event.pair_id else {"waiting": True})
