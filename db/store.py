"""The label store. Saving, editing, deleting and undoing all add to a pair's history."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Select, Text, cast, func, or_, select

from connective.errors import TsunagiError
from connective.inventory import load_inventory
from connective.pairs import Pair
from connective.text import check_sentences
from db.database import Database
from db.history import DISPUTED, Entry, History, says_the_same, seat_of
from db.label import MINED, Label, local_user
from db.ledger import Ledger, among, changing, entry_of, read_histories, select_entries
from db.schema import CounterRow, EventRow, PairRow

STANDS = EventRow.retired_by.is_(None) & EventRow.connective.is_not(None)
# From an index alone. A deletion has no origin.
IS_VOTE = (
    EventRow.retired_by.is_(None) & EventRow.origin.not_in([MINED, ""]) & ~EventRow.adjudicated
)
_STREAMED_TOGETHER = 1000


@dataclass(frozen=True)
class Filter:
    text: str = ""
    connective: str = ""
    origin: str = ""
    annotator: str = ""  # this person's own labels, in place of the pairs' current ones


class LabelStore:
    """`actor` is by default the system's user. One who isn't an admin changes only their own."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def save(self, label: Label, pair_id: int | None = None, actor: str = "") -> Entry:
        """Make `label` its annotator's. Saving what is there already adds nothing.

        With `pair_id` the pair must still be stored, so that a purged one can't come back.
        """
        check_sentences(label.pair.first, label.pair.second, each_japanese=False)
        label = self._checked(label)
        with (
            self.database.writing() as session,
            changing(session, actor or label.annotator) as ledger,
        ):
            if pair_id is None:
                [(history, _)] = ledger.of_pairs([(label.pair.key, label.pair)])
            else:
                history = ledger.of_id(pair_id)
            # Someone who has ruled on a pair and thinks again changes the ruling.
            if history.standing(lambda old: old.adjudicated and old.annotator == label.annotator):
                label = replace(label, adjudicated=True)
            return _seat(ledger, history, label, "label")

    def edit(
        self,
        pair_id: int,
        connective: str,
        also_fits: Sequence[str],
        note: str,
        actor: str = "",
        is_admin: bool = True,
    ) -> Entry:
        """Where others have labelled the pair too, an admin's edit is a ruling."""
        actor = actor or local_user()
        with self.database.writing() as session, changing(session, actor) as ledger:
            history = ledger.of_id(pair_id)
            changeable = _changeable(history, actor, is_admin)
            shown = history.current() if is_admin else changeable[0]
            assert shown and shown.label
            outranks = history.standing(
                lambda old: old.adjudicated or (old.origin != MINED and old.annotator != actor)
            )
            edited = replace(
                shown.label,
                connective=connective,
                also_fits=list(also_fits),
                note=note,
                annotator=actor,
                labelled_at="",
                origin="typed",  # a person's own, even if the one shown was mined
                blind=False,
                adjudicated=is_admin and bool(outranks),
            )
            return _seat(ledger, history, self._checked(edited), "edit")

    def adjudicate(self, pair_id: int, connective: str, admin: str) -> Entry:
        """The votes stay, for agreement and for export."""
        with self.database.writing() as session, changing(session, admin) as ledger:
            history = ledger.of_id(pair_id)
            ruling = Label(history.pair, connective, annotator=admin, adjudicated=True)
            return _seat(ledger, history, self._checked(ruling), "edit")

    def delete(self, pair_id: int, actor: str = "", is_admin: bool = True) -> Entry:
        """An admin leaves the pair with no label at all."""
        actor = actor or local_user()
        with self.database.writing() as session, changing(session, actor) as ledger:
            history = ledger.of_id(pair_id)
            changeable = _changeable(history, actor, is_admin)
            return history.add(ledger.step(history, "delete", None), changeable)

    def undo(self, entry_id: int, actor: str = "", is_admin: bool = True) -> Entry:
        """Bring back what a step retired, unless it has been retired itself."""
        actor = actor or local_user()
        with self.database.writing() as session, changing(session, actor) as ledger:
            pair_id = session.scalar(select(EventRow.pair_id).where(EventRow.id == entry_id))
            history = ledger.of_id(pair_id or 0)
            steps = {step.id: step for step in history.steps}
            step = history.restored_as(steps[entry_id])
            if not is_admin and (step.actor != actor or (step.label and step.label.adjudicated)):
                raise _not_yours()
            if step.retired_by is not None:
                if (heir := steps[step.retired_by]).action == "undo":
                    return heir
                raise TsunagiError(
                    "This can't be undone: the label has changed since.",
                    "その後にラベルが変更されたため、取り消せません。",
                )
            retired = [old for old in history.steps if old.retired_by == entry_id and old.label]
            undoing = [
                replace(ledger.step(history, "undo", old.label), import_id=old.import_id)
                for old in retired
            ] or [ledger.step(history, "undo", None)]
            history.add(undoing[0], [step])
            for further in undoing[1:]:
                history.add(further)
            return undoing[0]

    def current(self, *, votes: bool = False, split: str = "") -> Iterator[Entry]:
        """Stream each pair's current label, or all that stand, from one snapshot, oldest first."""
        query = _labels(Filter()).order_by(PairRow.id)
        if votes:
            query = _with_standing().order_by(PairRow.id, EventRow.id)
        if split:
            query = query.where(PairRow.split == split)
        with self.database.reading() as session:
            streamed = query.execution_options(yield_per=_STREAMED_TOGETHER)
            yield from map(entry_of, session.connection().execute(streamed))

    def newest(self, limit: int) -> list[Entry]:
        """Current labels, oldest first. Past `limit`, mined ones are the first to be left out."""
        query = _labels(Filter()).order_by(PairRow.id.desc())
        entries = self._entries(query.where(PairRow.origin != MINED).limit(limit))
        entries += self._entries(query.where(PairRow.origin == MINED).limit(limit - len(entries)))
        return sorted(entries, key=lambda entry: entry.pair_id)

    def of_pairs(self, pair_ids: Sequence[int]) -> list[Label]:
        """The current labels of those that have one."""
        query, parts = _labels(Filter()).order_by(PairRow.id), among(PairRow.id, pair_ids)
        return [e.label for part in parts for e in self._entries(query.where(part)) if e.label]

    def tied_votes(self, pair_ids: Iterable[int]) -> dict[int, list[Label]]:
        """For those whose leading words are tied, with no ruling: every vote for these words."""
        with self.database.reading() as session:
            disputed = session.scalars(select(PairRow.id).where(PairRow.agreement == DISPUTED))
            return {
                history.id: tied
                for part in among(PairRow.id, set(disputed).intersection(pair_ids))
                for history in read_histories(session, part)
                if (tied := history.tied_votes())
            }

    def history(self, pair_id: int) -> list[Entry]:
        with self.database.reading() as session:
            return [s for h in read_histories(session, PairRow.id == pair_id) for s in h.steps]

    def find(self, pair: Pair, annotator: str = "", or_current: bool = True) -> Entry | None:
        """The annotator's own label for `pair`, however it is typed; else the current one."""
        with self.database.reading() as session:
            for history in read_histories(session, PairRow.key == pair.key):
                own = history.standing(lambda label: label.annotator == annotator != "")
                if own:
                    return max(own, key=lambda each: each[1].adjudicated)[0]
                return history.current() if or_current else None
        return None

    def splits(self, without: str) -> Counter[str]:
        """Current labels in each split, leaving out those that say `without`."""
        splits = Counter[str]()
        for connective, _, split, count in self._tally():
            splits[split] += count * (connective != without)
        return splits

    def page(self, wanted: Filter, offset: int, size: int) -> list[Entry]:
        """Newest pair first."""
        return self._entries(_labels(wanted).order_by(PairRow.id.desc()).offset(offset).limit(size))

    def counts(self, wanted: Filter | None = None) -> dict[str, int]:
        """Labels for each connective, commonest first."""
        wanted, counts = wanted or Filter(), Counter[str]()
        if wanted.text.strip() or wanted.annotator:
            query = _labels(wanted).with_only_columns(EventRow.connective, func.count())
            with self.database.reading() as session:
                for word, count in session.execute(query.group_by(EventRow.connective)):
                    counts[str(word)] = count
        else:
            for word, origin, _, count in self._tally():
                if wanted.connective in ("", word) and wanted.origin in ("", origin):
                    counts[word] += count
        return dict(counts.most_common())

    def uses_of_own(self, word: str) -> int:
        """How many standing labels name one of the user's own connectives."""
        likely = _with_standing().where(cast(EventRow.definitions, Text) != "[]")
        return sum(word in entry.label.words for entry in self._entries(likely) if entry.label)

    def last_step(self) -> int:
        with self.database.reading() as session:
            return session.get_one(CounterRow, EventRow.__tablename__).last

    def labelled_since(self, step: int, at_most: int) -> int:
        """Labels that people have given since then, and that weren't imported."""
        is_new = (EventRow.id > step) & EventRow.action.in_(["label", "edit"])
        with self.database.reading() as session:
            return len(session.scalars(select(EventRow.id).where(is_new).limit(at_most)).all())

    def _tally(self) -> list[Any]:
        """From an index alone."""
        kinds = PairRow.connective, PairRow.origin, PairRow.split
        query = select(*kinds, func.count()).where(PairRow.connective.is_not(None))
        with self.database.reading() as session:
            return list(session.execute(query.group_by(*kinds)))

    def _entries(self, query: Select[Any]) -> list[Entry]:
        with self.database.reading() as session:
            return list(map(entry_of, session.execute(query)))

    def _checked(self, label: Label) -> Label:
        named = replace(label, annotator=label.annotator.strip() or local_user())
        return named.checked(load_inventory(self.database.settings))


def _with_standing() -> Select[Any]:
    return select_entries().join(EventRow, EventRow.pair_id == PairRow.id).where(STANDS)


def _labels(wanted: Filter) -> Select[Any]:
    if wanted.annotator:
        query = _with_standing().where(EventRow.annotator == wanted.annotator)
    else:
        query = select_entries().join(EventRow, EventRow.id == PairRow.current_id)
    searched = PairRow.first, PairRow.second, EventRow.connective, EventRow.note, EventRow.annotator
    for word in wanted.text.split()[:20]:
        query = query.where(or_(*(column.contains(word, autoescape=True) for column in searched)))
    if wanted.connective:
        query = query.where(EventRow.connective == wanted.connective)
    if wanted.origin:
        query = query.where(EventRow.origin == wanted.origin)
    return query


def _seat(ledger: Ledger, history: History, label: Label, action: str) -> Entry:
    seated = history.in_seat(seat_of(label))
    if seated and seated.label and says_the_same(seated.label, label):
        return replace(seated, is_repeat=True)
    return history.add(ledger.step(history, action, label))


def _changeable(history: History, actor: str, is_admin: bool) -> list[Entry]:
    if not history.standing():
        raise TsunagiError("This label has been deleted.", "このラベルは削除されています。")
    if is_admin:
        return [step for step, _ in history.standing()]
    if own := history.in_seat(("vote", actor)):
        return [own]
    raise _not_yours()


def _not_yours() -> TsunagiError:
    return TsunagiError(
        "Only an admin can change others' labels.", "他の人のラベルを変更できるのは管理者だけです。"
    )
