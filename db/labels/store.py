"""The label store. Saving, editing, deleting and undoing all add to a pair's history."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Select, Text, cast, delete, func, select
from sqlalchemy.orm import Session

from connective.errors import TsunagiError
from connective.inventories.inventory_file import InventoryFile
from connective.inventories.links import LINK_MARK
from connective.japanese.text import check_sentences
from connective.pairs.pair import Pair
from connective.runtime.settings import local_user
from db.database import Database
from db.labels.history import (
    ADJUDICATED,
    DISPUTED,
    History,
    LabelEvent,
    has_same_words,
    says_the_same,
    seat_of,
)
from db.labels.label import MINED, Label, check_note
from db.labels.ledger import (
    Ledger,
    among,
    changing,
    event_of,
    history_of,
    read_histories,
    select_events,
)
from db.labels.search import IS_ONE_SENTENCE
from db.schema import STANDS, CounterRow, LabelEventRow, PairRow, QuestionRow

# From an index alone. A deletion has no origin.
IS_VOTE = (
    LabelEventRow.retired_by.is_(None)
    & LabelEventRow.origin.not_in([MINED, ""])
    & ~LabelEventRow.adjudicated
)
_STREAMED_TOGETHER = 1000


class _Held(NamedTuple):
    """One pair, within the transaction that changes it."""

    ledger: Ledger
    history: History
    answer: LabelEvent | None  # its ruling, if it is a check question


class LabelStore:
    """An `actor` changes only their own labels, unless the caller says that they are an admin.

    Everyone is scored by a check question's answer, so only `set_answer` may change one.
    """

    def __init__(self, database: Database, inventory_file: InventoryFile | None = None) -> None:
        self.database = database
        self.inventory_file = inventory_file or InventoryFile(database.settings)

    def save(self, label: Label, pair_id: int | None = None, actor: str = "") -> LabelEvent:
        """Make `label` its annotator's. Saving what is there already adds nothing.

        With `pair_id` the pair must still be stored, so that a purged one can't come back.
        """
        check_sentences(label.pair.first, label.pair.second, each_japanese=False)
        label = self._checked(label)
        pair = label.pair if pair_id is None else pair_id
        with self._changing(pair, actor or label.annotator) as (ledger, history, answer):
            # Someone who has ruled on a pair and thinks again changes the ruling.
            ruling = history.ruling()
            if ruling and ruling.annotator == label.annotator and not answer:
                label = replace(label, adjudicated=True)
            return _seat(ledger, history, label, "label")

    def edit(
        self,
        pair_id: int,
        connective: str,
        also_fits: Sequence[str],
        note: str,
        actor: str,
        is_admin: bool = False,
        shown: int | None = None,
    ) -> LabelEvent:
        """Change the label whose event is `shown`, by default the current one or the actor's own.

        A note alone leaves it whose it was. Where others have labelled the pair too, an admin's
        other words are a ruling, unless it is the admin's own vote that was shown.
        """
        with self._changing(pair_id, actor) as (ledger, history, _):
            wanted = Label(history.pair, connective, list(also_fits), note)
            if shown and (done := _edited_into(history, shown, wanted, actor)):
                return replace(done, is_repeat=True)
            changeable = _changeable(history, actor, is_admin, [shown] if shown else [])
            event = history.current() if is_admin and not shown else changeable[0]
            assert event and event.label
            outranks = history.standing(
                lambda old: old.adjudicated or (old.origin != MINED and old.annotator != actor)
            )
            is_own_vote = bool(shown) and seat_of(event.label) == ("vote", actor)
            edited = replace(
                event.label,
                connective=connective,
                also_fits=list(also_fits),
                note=note,
                annotator=actor,
                labelled_at="",
                origin="typed",  # a person's own, even if the one shown was mined
                blind=False,
                adjudicated=is_admin and bool(outranks) and not is_own_vote,
            )
            if has_same_words(edited, event.label):  # which the project may know no longer
                check_note(note)
            else:
                edited = self._checked(edited)
            if has_same_words(edited, event.label):
                return _with_note(ledger, history, event, note)
            return _seat(ledger, history, edited, "edit")

    def adjudicate(
        self, pair: int | Pair, connective: str, admin: str, also_fits: Sequence[str] = ()
    ) -> LabelEvent:
        """By the pair's number, or by its text. The votes stay, for agreement and for export."""
        with self._changing(pair, admin) as (ledger, history, _):
            ruling = Label(
                history.pair, connective, list(also_fits), annotator=admin, adjudicated=True
            )
            ruling, ruled = self._checked(ruling), history.in_seat((ADJUDICATED, ""))
            if (
                ruled
                and ruled.label
                and ruled.label.connective == ruling.connective
                and {*ruling.words} <= {*ruled.label.words}
            ):
                return replace(ruled, is_repeat=True)
            return history.add(ledger.new_event(history, "edit", ruling))

    def set_answer(
        self, answer: Label, pair_id: int | None = None, shown: int | None = None
    ) -> LabelEvent:
        """Make a pair a check question, with `answer` as its ruling.

        Given the event that the admin was `shown`, an earlier answer gives way only if it was that.
        """
        if answer.pair.is_one_sentence:
            raise TsunagiError(
                "A check question asks for a connective, and this label is a link.",
                "確認問題にできるのは接続詞のラベルだけです。これは文中のつなぎのラベルです。",
            )
        ruling = self._checked(
            Label(answer.pair, answer.connective, answer.also_fits, answer.note, answer.annotator)
        )
        with self.database.writing() as session:
            with changing(session, ruling.annotator) as ledger:
                _, history, old = _hold(session, ledger, pair_id or ruling.pair)
                if old and old.label and has_same_words(old.label, ruling):
                    note = ruling.note if shown == old.id else old.label.note
                    return _with_note(ledger, history, old, note)
                if shown:
                    _changeable(history, ruling.annotator, True, [shown])
                    if old and old.id != shown:
                        raise _answer_stays()
                ruling = replace(ruling, adjudicated=True)
                event = history.add(ledger.new_event(history, "edit", ruling))
            session.merge(QuestionRow(pair_id=history.id))
        return event

    def delete(
        self, pair_id: int, actor: str, is_admin: bool = False, shown: Collection[int] = ()
    ) -> LabelEvent:
        """The labels whose events are `shown`. Without them, all that the actor may change."""
        with self._changing(pair_id, actor) as (ledger, history, _):
            if deletion := _deleted_by(history, shown):
                return replace(deletion, is_repeat=True)
            changeable = _changeable(history, actor, is_admin, shown)
            return history.add(ledger.new_event(history, "delete", None), changeable)

    def undo(self, event_id: int, actor: str, is_admin: bool = False) -> LabelEvent:
        """Bring back what an event retired, unless it has been retired itself."""
        with self.database.reading() as session:
            pair_id = session.scalar(
                select(LabelEventRow.pair_id).where(LabelEventRow.id == event_id)
            )
        with self._changing(pair_id or 0, actor) as (ledger, history, _):
            events = {event.id: event for event in history.events}
            if event_id not in events:  # its import has just been undone
                raise _changed_since()
            event = history.restored_as(events[event_id])
            if not is_admin and (event.actor != actor or (event.label and event.label.adjudicated)):
                raise _not_yours()
            if event.retired_by is not None:
                if (successor := events[event.retired_by]).action == "undo":
                    return successor
                raise TsunagiError(
                    "This can't be undone: the label has changed since.",
                    "その後にラベルが変更されたため、取り消せません。",
                )
            retired = [old for old in history.events if old.retired_by == event_id and old.label]
            undoing = [ledger.restate(history, "undo", old, old.label) for old in retired] or [
                ledger.new_event(history, "undo", None)
            ]
            history.add(undoing[0], [event])
            for further in undoing[1:]:
                history.add(further)
            return undoing[0]

    def current(self, *, votes: bool = False, split: str = "") -> Iterator[LabelEvent]:
        """Stream each pair's current label, or all that stand, from one snapshot, oldest first."""
        with self.database.reading() as session:
            for events in _streamed(session, votes, split):
                yield from events

    def current_with_ties(
        self, *, votes: bool = False, split: str = ""
    ) -> Iterator[tuple[LabelEvent, list[Label]]]:
        """As `current`, each with its pair's `tied_votes` from the same snapshot."""
        with self.database.reading() as session:
            disputed = _disputed(session)
            for events in _streamed(session, votes, split):
                tied = _tied_votes(session, disputed & {event.pair_id for event in events})
                yield from ((event, tied.get(event.pair_id, [])) for event in events)

    def newest(self, limit: int) -> list[LabelEvent]:
        """Current labels, oldest first. Past `limit`, mined ones are the first to be left out."""
        query = _with_current().order_by(PairRow.id.desc())
        events = self._events(query.where(PairRow.origin != MINED).limit(limit))
        events += self._events(query.where(PairRow.origin == MINED).limit(limit - len(events)))
        return sorted(events, key=lambda event: event.pair_id)

    def of_pairs(self, pair_ids: Sequence[int]) -> list[Label]:
        """The current labels of those that have one."""
        query, parts = _with_current().order_by(PairRow.id), among(PairRow.id, pair_ids)
        return [e.label for part in parts for e in self._events(query.where(part)) if e.label]

    def tied_votes(self, pair_ids: Iterable[int]) -> dict[int, list[Label]]:
        """For those whose leading words are tied, with no ruling: every vote for these words."""
        with self.database.reading() as session:
            return _tied_votes(session, _disputed(session).intersection(pair_ids))

    def history(self, pair_id: int) -> list[LabelEvent]:
        with self.database.reading() as session:
            return [s for h in read_histories(session, PairRow.id == pair_id) for s in h.events]

    def pair(self, pair_id: int) -> Pair:
        with self.database.reading() as session:
            return history_of(session, pair_id).pair

    def find(self, pair: Pair, annotator: str = "", or_current: bool = True) -> LabelEvent | None:
        """The annotator's own label for `pair`, however it is typed; else the current one."""
        with self.database.reading() as session:
            for history in read_histories(session, PairRow.key == pair.key):
                own = history.standing(lambda label: label.annotator == annotator != "")
                if own:  # the one that `save` would replace
                    is_ruling = _answer_of(session, history) is None
                    return max(own, key=lambda each: each[1].adjudicated == is_ruling)[0]
                return history.current() if or_current else None
        return None

    def counts(self, connective: str = "", origin: str = "") -> dict[str, int]:
        """Current labels for each connective and each link (as 〜ので), commonest first."""
        counts = Counter[str]()
        for (word, its_origin), count in self._tally().items():
            if connective in ("", word) and origin in ("", its_origin):
                counts[word] += count
        return dict(counts.most_common())

    def remove_own_connective(self, word: str) -> None:
        """Refused while labels use it."""
        likely = _with_standing().where(cast(LabelEventRow.definitions, Text) != "[]")
        with self.database.writing() as session:  # so that no label comes in meanwhile
            labels = (event_of(row).label for row in session.execute(likely))
            uses = sum(word in label.words for label in labels if label)
            if uses:
                raise TsunagiError(
                    f"Change the labels that use {word} first. There are {uses:,}.",
                    f"先に、「{word}」を使っているラベル{uses:,}件を変更してください。",
                )
            self.inventory_file.remove(word)

    def last_event(self) -> int:
        with self.database.reading() as session:
            return session.get_one(CounterRow, LabelEventRow.__tablename__).last

    def labelled_since(self, event: int, at_most: int) -> int:
        """Labels that people have given since then, and that weren't imported."""
        is_new = (LabelEventRow.id > event) & LabelEventRow.action.in_(["label", "edit"])
        is_new &= LabelEventRow.import_id.is_(None)
        with self.database.reading() as session:
            return len(session.scalars(select(LabelEventRow.id).where(is_new).limit(at_most)).all())

    @contextmanager
    def _changing(self, pair: int | Pair, actor: str) -> Iterator[_Held]:
        """Nothing is written if the change would touch a check question's answer."""
        with self.database.writing() as session, changing(session, actor) as ledger:
            _, history, answer = held = _hold(session, ledger, pair)
            before = history.ruling()
            yield held
            after = history.ruling()
            if answer and not (before and after and has_same_words(before, after)):
                raise _answer_stays()
            if after and not before:  # a question that lost its answer must not come back with this
                session.execute(delete(QuestionRow).where(QuestionRow.pair_id == history.id))

    def _tally(self) -> Counter[tuple[str, str]]:
        """By word and origin. An index counts them all, and only the links' rows are read."""
        kinds = PairRow.connective, PairRow.origin
        query = select(*kinds, func.count()).where(PairRow.connective.is_not(None))
        with self.database.reading() as session:
            counted = session.execute(query.group_by(*kinds))
            tally = Counter({(str(word), str(origin)): n for word, origin, n in counted})
            for word, origin in session.execute(select(*kinds).where(IS_ONE_SENTENCE)):
                if word is not None and origin is not None:
                    tally[word, origin] -= 1
                    tally[LINK_MARK + word, origin] += 1
        return +tally

    def _events(self, query: Select[Any]) -> list[LabelEvent]:
        with self.database.reading() as session:
            return list(map(event_of, session.execute(query)))

    def _checked(self, label: Label) -> Label:
        named = replace(label, annotator=label.annotator.strip() or local_user())
        return named.checked(self.inventory_file.current())


def _with_standing() -> Select[Any]:
    return select_events().join(LabelEventRow, LabelEventRow.pair_id == PairRow.id).where(STANDS)


def _with_current() -> Select[Any]:
    return select_events().join(LabelEventRow, LabelEventRow.id == PairRow.current_id)


def _streamed(session: Session, votes: bool, split: str) -> Iterator[list[LabelEvent]]:
    query = _with_current().order_by(PairRow.id)
    if votes:
        query = _with_standing().order_by(PairRow.id, LabelEventRow.id)
    if split:
        query = query.where(PairRow.split == split)
    rows = session.connection().execute(query.execution_options(yield_per=_STREAMED_TOGETHER))
    return (list(map(event_of, some)) for some in rows.partitions())


def _disputed(session: Session) -> set[int]:
    return set(session.scalars(select(PairRow.id).where(PairRow.agreement == DISPUTED)))


def _tied_votes(session: Session, pair_ids: Iterable[int]) -> dict[int, list[Label]]:
    histories = (h for part in among(PairRow.id, pair_ids) for h in read_histories(session, part))
    return {history.id: tied for history in histories if (tied := history.tied_votes())}


def _hold(session: Session, ledger: Ledger, pair: int | Pair) -> _Held:
    """By the pair's number, or by its text."""
    if isinstance(pair, Pair):
        [(history, _)] = ledger.of_pairs([(pair.key, pair)])
    else:
        history = ledger.of_id(pair)
    return _Held(ledger, history, _answer_of(session, history))


def _answer_of(session: Session, history: History) -> LabelEvent | None:
    ruling = history.in_seat((ADJUDICATED, ""))
    return ruling if ruling and session.get(QuestionRow, history.id) else None


def _edited_into(history: History, shown: int, wanted: Label, actor: str) -> LabelEvent | None:
    """The label that the actor has already put in the place of `shown`, if it says the same."""
    event = history.successor_of(shown)
    if event and event.label and event.retired_by is None and event.actor == actor:
        return event if says_the_same(event.label, wanted) else None
    return None


def _deleted_by(history: History, shown: Collection[int]) -> LabelEvent | None:
    """The deletion, if none of the labels that were `shown` is left to delete."""
    successors = [history.successor_of(event_id) for event_id in shown]
    is_done = all(event and event.action == "delete" for event in successors)
    return successors[0] if successors and is_done else None


def _seat(ledger: Ledger, history: History, label: Label, action: str) -> LabelEvent:
    seated = history.in_seat(seat_of(label))
    if seated and seated.label and has_same_words(seated.label, label):
        return _with_note(ledger, history, seated, label.note)
    return history.add(ledger.new_event(history, action, label))


def _with_note(ledger: Ledger, history: History, event: LabelEvent, note: str) -> LabelEvent:
    """The judgement is the same, so who gave it, when, how and in which import all stay."""
    assert event.label
    if event.label.note.splitlines() == note.splitlines():  # a browser rewrites the line ends
        return replace(event, is_repeat=True)
    return history.add(ledger.restate(history, "edit", event, replace(event.label, note=note)))


def _changeable(
    history: History, actor: str, is_admin: bool, shown: Collection[int]
) -> list[LabelEvent]:
    standing = [(s, label) for s, label in history.standing() if not shown or s.id in shown]
    if not history.standing():
        raise TsunagiError("This label has been deleted.", "このラベルは削除されています。")
    if len(standing) < len(shown):
        raise _changed_since()
    changeable = [s for s, label in standing if is_admin or seat_of(label) == ("vote", actor)]
    if not changeable or len(changeable) < len(shown):
        raise _not_yours()
    return changeable


def _changed_since() -> TsunagiError:
    return TsunagiError(
        "This label has changed since it was shown.", "表示した後にラベルが変更されています。"
    )


def _answer_stays() -> TsunagiError:
    return TsunagiError(
        "Nothing was changed: this pair is a check question, and that would change its answer and "
        "everyone's score. On the Data tab, edit the answer itself, or stop asking the question.",
        "変更していません。この文の組は確認問題で、正解と全員の成績が変わってしまうためです。"
        "「データ」タブで正解そのものを編集するか、確認問題から外してください。",
    )


def _not_yours() -> TsunagiError:
    return TsunagiError(
        "Only an admin can change others' labels.", "他の人のラベルを変更できるのは管理者だけです。"
    )
