"""Pairs and labels in. A file is one transaction, and importing it twice adds nothing."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from connective.errors import Message, TsunagiError, joined
from connective.pairs.pair import Pair
from connective.runtime.settings import local_user
from db.labels.history import History, LabelEvent, says_the_same, seat_of
from db.labels.label import MINED, Label
from db.labels.ledger import Ledger, changing
from db.labels.store import LabelStore
from db.schema import CounterRow, ImportRow, QuestionRow, RepeatRow, timestamp
from db.transfer.label_rows import CarriedLabel, MaybeCarriedLabel
from db.transfer.sources import Source

Item = tuple[str, Pair, Label | None]  # with the pair's key

_CHUNK = 900  # an older SQLite takes 999 parameters in a statement
_REJECTIONS_KEPT = 100
_CACHE_KIB = 200_000  # the index of keys is written at random, and should stay in memory


@dataclass
class ImportReport:
    added: int = 0
    unlabelled: int = 0  # of those added
    duplicates: int = 0
    changed: int = 0  # each took the place of a stored label in its seat
    replaced: int = 0  # by a later row of the same file
    superseded: int = 0  # in the pair's history already, and changed since
    outdated: int = 0  # older than the same person's stored label, so added to the history only
    rejected: int = 0
    rejections: list[Message] = field(default_factory=list)  # the first few, with line and cause
    by_spelling: int = 0  # rows whose best label is only the first of a sorted list
    maybe_carried: int = 0  # answers that may be only the label that went to the tool
    rulings_left_out: int = 0  # each would have replaced a check question's answer
    passed_over: list[str] = field(default_factory=list)  # see `Source`
    number: int | None = None  # to undo it by; None if it changed nothing

    @property
    def summary(self) -> Message:
        en = f"{self.added:,} added, {self.duplicates:,} already stored, {self.rejected:,} rejected"
        ja = f"追加 {self.added:,} 件、登録済み {self.duplicates:,} 件、不備 {self.rejected:,} 件"
        if self.changed:
            en += f", {self.changed:,} replaced a stored label (kept in its history)"
            ja += f"、登録済みのラベルを置き換えたもの {self.changed:,} 件（履歴に保存）"
        if self.replaced:
            en += f", {self.replaced:,} replaced by a later row of the file"
            ja += f"、同じファイルの後の行で置き換えられたもの {self.replaced:,} 件"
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
        return joined((en + ".", ja + "。"), *self.cautions)

    @property
    def cautions(self) -> list[Message]:
        """Where the file may have meant something else."""
        cautions = []
        if self.by_spelling:
            rows = f"{self.by_spelling:,}"
            en = f"doccano rows whose best label was picked from several by spelling: {rows}."
            ja = f"doccano でラベルが複数あり、文字の順で最良を決めた行：{rows} 件。"
            cautions.append(Message(en, ja))
        if self.maybe_carried:
            rows = f"{self.maybe_carried:,}"
            en = (
                f"Answers that may be only the label that went to the tool with the pair: {rows}. "
                "doccano gives that label to the member who uploaded it, so leave their file out. "
                "From Label Studio, use JSON."
            )
            ja = (
                f"ツールに渡したラベルがそのまま戻っただけかもしれない回答：{rows} 件。"
                "doccano はそれをアップロードした人の回答とするため、"
                "その人のファイルは除いてください。Label Studio では JSON を使ってください。"
            )
            cautions.append(Message(en, ja))
        if self.rulings_left_out:
            rows = f"{self.rulings_left_out:,}"
            en = f"Rulings left out, since their pair is a check question with an answer: {rows}."
            ja = f"確認問題の正解を変えないよう、判定 {rows} 件は取り込みの対象外です。"
            cautions.append(Message(en, ja))
        if names := ", ".join(name[:40] for name in self.passed_over):
            en = f"Labels under {names} were not read as answers; --columns label=NAME reads them."
            ja = f"{names} にあるラベルは回答として読んでいません。読むにはラベルの列に指定します。"
            cautions.append(Message(en, ja))
        return cautions

    def note_doubts(self, source: Source) -> None:
        self.by_spelling = source.by_spelling
        self.passed_over = [name for name, _ in source.passed_over.most_common(5)]


def import_labels(
    store: LabelStore,
    path: Path,
    actor: str = "",
    on_rejection: Callable[[Message], None] = lambda _: None,
    on_progress: Callable[[int], None] = lambda _: None,
    columns: Mapping[str, str] | None = None,
) -> ImportReport:
    """The file is read to its end first, so that others wait only while its rows are written.

    `columns` gives the file's header for a key, where it isn't one that is known.
    """
    database, report, actor = store.database, ImportReport(), actor or local_user()
    source = Source(path, store.inventory_file.current(), columns or {}, database.settings.home)
    items, chunks = _good_rows(source, report, on_rejection), 0
    with TemporaryFile(dir=database.settings.home) as spool:
        while chunk := list(islice(items, _CHUNK)):
            pickle.dump(chunk, spool)
            chunks += 1
            on_progress(len(chunk))
        report.note_doubts(source)
        spool.seek(0)
        with database.writing() as session:
            if database.is_sqlite:
                session.connection().exec_driver_sql(f"PRAGMA cache_size = -{_CACHE_KIB}")
            number, questions = _next_number(session), _questions(session)
            for _ in range(chunks):
                with changing(session, actor, number) as ledger:
                    repeats = _store(ledger, pickle.load(spool), number, questions, report)
                _note_repeats(session, number, repeats)
            if report.added or report.changed or report.outdated:
                _record(session, number, path, actor, report)
            else:
                session.execute(delete(RepeatRow).where(RepeatRow.import_id == number))
            if source.defined:
                store.inventory_file.restore(source.defined)
    return report


def rehearse(store: LabelStore, source: Source, read: Sequence[Label | Pair]) -> ImportReport:
    """What importing these of a source's rows would do. Nothing is written."""
    report = ImportReport()
    report.note_doubts(source)
    with store.database.reading() as session:
        number, questions = _next_number(session), _questions(session)
        _store(Ledger(session, "", number), list(map(_item, read)), number, questions, report)
    return report


def _next_number(session: Session) -> int:
    return session.get_one(CounterRow, ImportRow.__tablename__).last + 1


def _questions(session: Session) -> set[int]:
    return set(session.scalars(select(QuestionRow.pair_id)))


def _item(read: Label | Pair) -> Item:
    pair, label = (read.pair, read) if isinstance(read, Label) else (read, None)
    return pair.key, pair, label


def _good_rows(
    source: Source, report: ImportReport, on_rejection: Callable[[Message], None]
) -> Iterator[Item]:
    for item in source:
        if isinstance(item, TsunagiError):
            report.rejected += 1
            report.rejections += [item.message] * (report.rejected <= _REJECTIONS_KEPT)
            on_rejection(item.message)
        else:
            yield _item(item)


def _store(
    ledger: Ledger, items: list[Item], number: int, questions: set[int], report: ImportReport
) -> set[tuple[int, int]]:
    """Returns the pairs, each with an event or 0, that were stored before this import."""
    repeats = set()
    histories = ledger.of_pairs([(key, pair) for key, pair, _ in items])
    for (history, is_new), (_, _, label) in zip(histories, items, strict=True):
        same = _same_as(label, history) if label and not is_new else None
        if history.import_id != number or (same and same.import_id != number):
            repeats.add((history.id, same.id if same else 0))
        has_answer = history.id in questions and history.ruling()
        if label and not same and label.adjudicated and has_answer:
            report.rulings_left_out += 1
        elif label and not same:
            if not is_new and history.import_id == number and not history.standing():
                report.added -= 1  # an earlier row gave the pair with no label
                report.unlabelled -= 1
                report.replaced += 1
            _add(ledger, history, label, number, report)
        elif is_new or (history.import_id is None and not history.standing()):
            history.import_id = number  # which puts a pair whose label was deleted in the queue
            report.added += 1
            report.unlabelled += 1
        else:
            report.duplicates += 1
    return repeats


def _add(ledger: Ledger, history: History, label: Label, number: int, report: ImportReport) -> None:
    # A seat that was emptied takes the file's label: that is how an export restores one.
    rivals = [(event, old) for event, old in history.standing() if _may_be_theirs(label, old)]
    seated = next((old for _, old in rivals if seat_of(old) == seat_of(label)), None)
    may_restore = not isinstance(label, CarriedLabel) and all(
        event.import_id == number for event, _ in rivals
    )
    if not may_restore and _was_stored(label, history):
        report.superseded += 1
    elif seated and "" < label.labelled_at < seated.labelled_at:
        event = ledger.new_event(history, "import", label)
        event.retired_by = event.id
        history.events.append(event)
        report.outdated += 1
    else:
        earlier = history.in_seat(seat_of(label)) if seated else None
        report.maybe_carried += _may_be_carried(label, history, number)
        history.add(ledger.new_event(history, "import", label))
        if earlier and earlier.import_id == number:
            report.replaced += 1
        elif earlier:
            report.changed += 1
        else:
            report.added += 1


def _may_be_carried(label: Label, history: History, number: int) -> bool:
    """What went along may have been changed or deleted here since, so any earlier label counts."""
    return isinstance(label, MaybeCarriedLabel) and any(
        event.label.connective in label.words
        for event in history.events
        if event.label and event.import_id != number
    )


def _may_be_theirs(label: Label, old: Label) -> bool:
    """A label with no name may be a copy of anyone's."""
    is_nameless = seat_of(label) == ("vote", "")
    return seat_of(old) == seat_of(label) or (is_nameless and old.origin != MINED)


def _same_as(label: Label, history: History) -> LabelEvent | None:
    same = history.standing(lambda old: _may_be_theirs(label, old) and says_the_same(old, label))
    return same[0][0] if same else None


def _was_stored(label: Label, history: History) -> bool:
    return any(
        _may_be_theirs(label, old)
        and says_the_same(old, label)
        and label.labelled_at in ("", old.labelled_at)
        for event in history.events
        if (old := event.label)
    )


def _note_repeats(session: Session, number: int, repeats: set[tuple[int, int]]) -> None:
    """A file may hold the same row twice, far apart."""
    noted = select(RepeatRow.pair_id, RepeatRow.event_id).where(
        RepeatRow.pair_id.in_([pair for pair, _ in repeats]), RepeatRow.import_id == number
    )
    if new := repeats - {(pair, event) for pair, event in session.execute(noted)}:
        rows = [{"pair_id": pair, "import_id": number, "event_id": event} for pair, event in new]
        session.execute(insert(RepeatRow), rows)


def _record(session: Session, number: int, path: Path, actor: str, report: ImportReport) -> None:
    report.number, name = number, path.name.encode(errors="replace").decode()
    counter = update(CounterRow).where(CounterRow.name == ImportRow.__tablename__)
    session.execute(counter.values(last=number))
    session.add(
        ImportRow(id=number, file=name, actor=actor, imported_at=timestamp(), added=report.added)
    )
