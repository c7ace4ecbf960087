"""Pairs and labels in. A file is one transaction, adds nothing twice, and can be undone."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from connective.errors import Message, TsunagiError
from connective.inventory import add_connectives, load_inventory
from connective.pairs import Pair
from db.database import Database
from db.history import History, says_the_same, seat_of
from db.label import MINED, Label, local_user
from db.ledger import Ledger, changing
from db.schema import CounterRow, EventRow, ImportRow, PairRow, timestamp
from db.sources import Source

Item = tuple[str, Pair, Label | None]  # with the pair's key

_CHUNK = 1000
_REJECTIONS_KEPT = 100
_CACHE_KIB = 200_000  # the index of keys is written at random, and should stay in memory


@dataclass
class ImportReport:
    added: int = 0
    unlabelled: int = 0  # of those added
    duplicates: int = 0
    superseded: int = 0  # in the pair's history already, and changed since
    outdated: int = 0  # older than the same person's stored label, so added to the history only
    rejected: int = 0
    rejections: list[Message] = field(default_factory=list)  # the first few, with line and cause
    number: int | None = None  # to undo it by; None if it changed nothing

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
        if self.unlabelled:
            en += f". Added with no label, for the Annotate tab: {self.unlabelled:,}"
            ja += (
                f"。追加分のうち {self.unlabelled:,} 件はラベルがなく、「ラベル付け」タブに回ります"
            )
        return Message(en + ".", ja + "。")


def import_labels(
    database: Database,
    path: Path,
    actor: str = "",
    on_rejection: Callable[[Message], None] = lambda _: None,
    on_progress: Callable[[int], None] = lambda _: None,
) -> ImportReport:
    """The file is read to its end first, so that others wait only while its rows are written."""
    settings, report, actor = database.settings, ImportReport(), actor or local_user()
    source = Source(path, load_inventory(settings))
    items, chunks = _good_rows(source, report, on_rejection), 0
    with TemporaryFile(dir=settings.home) as spool:
        while chunk := list(islice(items, _CHUNK)):
            pickle.dump(chunk, spool)
            chunks += 1
            on_progress(len(chunk))
        spool.seek(0)
        with database.writing() as session:
            if database.is_sqlite:
                session.connection().exec_driver_sql(f"PRAGMA cache_size = -{_CACHE_KIB}")
            number = session.get_one(CounterRow, ImportRow.__tablename__).last + 1
            for _ in range(chunks):
                with changing(session, actor, number) as ledger:
                    _store(ledger, pickle.load(spool), report)
            if report.added or report.outdated:
                _record(session, number, path, actor, report)
            if source.defined:
                add_connectives(settings, source.defined)
    return report


def _good_rows(
    source: Source, report: ImportReport, on_rejection: Callable[[Message], None]
) -> Iterator[Item]:
    for item in source:
        if isinstance(item, TsunagiError):
            report.rejected += 1
            report.rejections += [item.message] * (report.rejected <= _REJECTIONS_KEPT)
            on_rejection(item.message)
        else:
            pair, label = (item.pair, item) if isinstance(item, Label) else (item, None)
            yield pair.key, pair, label


def _store(ledger: Ledger, items: list[Item], report: ImportReport) -> None:
    histories = ledger.of_pairs([(key, pair) for key, pair, _ in items])
    for (history, is_new), (_, _, label) in zip(histories, items, strict=True):
        if label is None:
            report.added += is_new
            report.unlabelled += is_new
            report.duplicates += not is_new
            continue
        # A seat that was emptied takes the file's label: that is how an export restores one.
        seated = None if is_new else history.in_seat(seat_of(label))
        if not is_new and _is_stored(history, label):
            report.duplicates += 1
        elif seated and _was_stored(history, label):
            report.superseded += 1
        elif seated and seated.label and "" < label.labelled_at < seated.label.labelled_at:
            step = ledger.step(history, "import", label)
            step.retired_by = step.id
            history.steps.append(step)
            report.outdated += 1
        else:
            history.add(ledger.step(history, "import", label))
            report.added += 1


def _is_stored(history: History, label: Label) -> bool:
    """A label with no name may be a copy of anyone's, so it is no second vote for the same."""
    is_nameless = seat_of(label) == ("vote", "")
    return any(
        seat_of(old) == seat_of(label) or (is_nameless and old.origin != MINED)
        for _, old in history.standing(lambda old: says_the_same(old, label))
    )


def _was_stored(history: History, label: Label) -> bool:
    return any(
        seat_of(old) == seat_of(label)
        and says_the_same(old, label)
        and label.labelled_at in ("", old.labelled_at)
        for step in history.steps
        if (old := step.label)
    )


def _record(session: Session, number: int, path: Path, actor: str, report: ImportReport) -> None:
    report.number, name = number, path.name.encode(errors="replace").decode()
    counter = update(CounterRow).where(CounterRow.name == ImportRow.__tablename__)
    session.execute(counter.values(last=number))
    session.add(
        ImportRow(id=number, file=name, actor=actor, imported_at=timestamp(), added=report.added)
    )


def past_imports(database: Database, limit: int | None = None) -> list[ImportRow]:
    """Newest first."""
    with database.reading() as session:
        return list(session.scalars(select(ImportRow).order_by(ImportRow.id.desc()).limit(limit)))


def undo_import(database: Database, number: int) -> Message:
    """Take out its labels, and those of its pairs that nobody else has labelled since."""
    with database.writing() as session:
        if (row := session.get(ImportRow, number)) is None:
            raise TsunagiError(f"There is no import {number}.", f"取り込み {number} はありません。")
        its_steps, its_pairs = EventRow.import_id == number, PairRow.import_id == number
        on_the_pair = EventRow.pair_id == PairRow.id
        by_others = exists().where(on_the_pair, EventRow.import_id.is_distinct_from(number))
        untouched = select(PairRow.id).where(its_pairs, ~by_others)
        in_bulk = {"synchronize_session": False}
        removal = delete(EventRow).where(EventRow.pair_id.in_(untouched))
        session.execute(removal, execution_options=in_bulk)
        session.execute(delete(PairRow).where(its_pairs, ~by_others), execution_options=in_bulk)
        shared = list(session.scalars(select(EventRow.pair_id).where(its_steps).distinct()))
        for start in range(0, len(shared), _CHUNK):
            with changing(session, "") as ledger:
                for history in ledger.of_ids(shared[start : start + _CHUNK]):
                    history.forget(number)
        session.delete(row)
    return Message(
        f"Import {number} ({row.file}) is undone.",
        f"取り込み {number}（{row.file}）を取り消しました。",
    )
