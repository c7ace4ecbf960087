"""Labels in. A file is one transaction, and importing it twice adds nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sqlalchemy.orm import Session

from connective.errors import Message, TsunagiError
from connective.inventory import Inventory, add_connectives, load_inventory
from connective.settings import Settings
from connective.tables import is_json, read_rows
from db.database import Database
from db.history import append, current_event, rows_for, says_the_same
from db.label import Label, local_user
from db.label_rows import LABEL_COLUMNS, definitions_in, parse_label, unpack_cells
from db.schema import EventRow, PairRow

_CHUNK = 500
_REJECTIONS_KEPT = 100


@dataclass
class ImportReport:
    added: int = 0
    duplicates: int = 0
    superseded: int = 0  # in the pair's history already, and changed since
    outdated: int = 0  # older than the pair's current label, so added to its history only
    rejected: int = 0
    rejections: list[Message] = field(default_factory=list)  # the first few, with line and cause

    @property
    def summary(self) -> Message:
        en = f"{self.added:,} added, {self.duplicates:,} already stored, {self.rejected:,} rejected"
        ja = f"追加 {self.added:,} 件、登録済み {self.duplicates:,} 件、不備 {self.rejected:,} 件"
        if self.superseded:
            en += f", {self.superseded:,} stored before and changed since (the change stands)"
            ja += f"、登録後に変更されたもの {self.superseded:,} 件（変更後のまま）"
        if self.outdated:
            en += f", {self.outdated:,} older than the stored label (kept in its history)"
            ja += f"、現在のラベルより古いもの {self.outdated:,} 件（履歴に保存）"
        return Message(en + ".", ja + "。")


def import_labels(database: Database, path: Path) -> ImportReport:
    report = ImportReport()
    labels = _read_labels(path, database.settings, report)
    with database.writing() as session:
        while chunk := list(islice(labels, _CHUNK)):
            _store(session, chunk, report)
            session.expunge_all()
    return report


def _read_labels(path: Path, settings: Settings, report: ImportReport) -> Iterator[Label]:
    inventory: Inventory = load_inventory(settings)
    in_cells = not is_json(path)
    for line, row in read_rows(path, LABEL_COLUMNS, ["first", "second", "connective"]):
        try:
            if isinstance(row, TsunagiError):
                raise row
            row = unpack_cells(row) if in_cells else row
            if new := [c for c in definitions_in(row) if c.word not in inventory]:
                add_connectives(settings, new)
                inventory = load_inventory(settings)
            yield parse_label(row, inventory)
        except TsunagiError as error:
            report.rejected += 1
            if report.rejected <= _REJECTIONS_KEPT:
                report.rejections.append(error.at(f"{path.name}:{line}").message)


def _store(session: Session, labels: list[Label], report: ImportReport) -> None:
    actor = local_user()
    in_force: dict[PairRow, EventRow] = {}
    for row, label in zip(rows_for(session, (label.pair for label in labels)), labels, strict=True):
        current = in_force.get(row) or current_event(row)
        # A pair whose label was deleted takes the file's: that is how an export restores one.
        is_labelled = current is not None and current.connective is not None
        if is_labelled and says_the_same(current, label):
            report.duplicates += 1
            continue
        if is_labelled and _is_in_history(row, label):
            report.superseded += 1
            continue
        event = append(row, label, "import", actor)
        if (
            is_labelled
            and current
            and label.labelled_at
            and label.labelled_at < current.labelled_at
        ):
            report.outdated += 1
        else:
            report.added += 1
            in_force[row] = event
    session.flush()
    for row, event in in_force.items():
        row.current_id = event.id
    session.flush()


def _is_in_history(row: PairRow, label: Label) -> bool:
    return any(
        says_the_same(event, label) and label.labelled_at in ("", event.labelled_at)
        for event in row.events
    )
