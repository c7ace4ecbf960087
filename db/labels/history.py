"""A pair's history, and the rules that say which of its labels stand and which is current.

Each person has at most one vote on a pair. Beside the votes there may be one label mined from the
text, and one admin's ruling. A new label retires the one in its own seat, and no other.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from connective.pairs.pair import Pair
from db.labels.label import MINED, Label

AGREED, DISPUTED, ADJUDICATED = "agreed", "disputed", "adjudicated"
_SETTLED = 1000  # a ruling counts as more labels than any team asks for


@dataclass(slots=True)
class LabelEvent:
    """One change to a pair's labels: a label given, edited, imported, deleted or restored."""

    id: int
    pair_id: int
    split: str
    action: str
    actor: str
    recorded_at: str
    label: Label | None  # None: this event took labels away and gave none
    retired_by: int | None = None
    import_id: int | None = None
    is_repeat: bool = False  # returned by a save that changed nothing, so there is none to undo

    @property
    def to_undo(self) -> int | None:
        """What an Undo after this save takes back. A repeat's number is the earlier save's."""
        return None if self.is_repeat else self.id


class Summary(NamedTuple):
    """The columns that schema.PairRow keeps."""

    current_id: int | None
    connective: str | None
    origin: str | None
    queue_level: int | None
    agreement: str | None
    searched_labels: str


def seat_of(label: Label) -> tuple[str, str]:
    if label.adjudicated:
        return ADJUDICATED, ""
    return (MINED, "") if label.origin == MINED else ("vote", label.annotator)


def has_same_words(one: Label, other: Label) -> bool:
    return one.connective == other.connective and set(one.also_fits) == set(other.also_fits)


def says_the_same(one: Label, other: Label) -> bool:
    return one.note == other.note and has_same_words(one, other)


@dataclass(slots=True)
class History:
    id: int
    key: str
    pair: Pair
    split: str
    import_id: int | None = None
    events: list[LabelEvent] = field(default_factory=list)

    def standing(self, wanted: Callable[[Label], bool] = bool) -> list[tuple[LabelEvent, Label]]:
        return [
            (event, event.label)
            for event in self.events
            if event.label and event.retired_by is None and wanted(event.label)
        ]

    def in_seat(self, seat: tuple[str, str]) -> LabelEvent | None:
        return next((event for event, label in self.standing() if seat_of(label) == seat), None)

    def ruling(self) -> Label | None:
        event = self.in_seat((ADJUDICATED, ""))
        return event.label if event else None

    def votes(self) -> list[tuple[LabelEvent, Label]]:
        return self.standing(lambda label: not label.adjudicated and label.origin != MINED)

    def current(self) -> LabelEvent | None:
        """The ruling, else the majority's latest vote, else the mined label. A tie goes by time."""
        standing = self.standing()
        if len(standing) < 2:
            return standing[0][0] if standing else None
        if ruling := self.in_seat((ADJUDICATED, "")):
            return ruling
        votes = self.votes()
        counts = Counter(label.connective for _, label in votes)

        def weight(vote: tuple[LabelEvent, Label]) -> tuple[int, str, int]:
            event, label = vote
            return counts[label.connective], label.labelled_at or event.recorded_at, event.id

        return max(votes, key=weight)[0]

    def tied_votes(self) -> list[Label]:
        """The votes for the leading words, if several lead and no ruling has settled it."""
        votes = [label for _, label in self.votes()]
        counts = Counter(label.connective for label in votes)
        leading = {word for word, count in counts.items() if count == max(counts.values())}
        if len(leading) < 2 or self.in_seat((ADJUDICATED, "")):
            return []
        return [label for label in votes if label.connective in leading]

    def summary(self) -> Summary:
        """The queue asks for connectives, so it never offers a pair that is one sentence."""
        summary = self._summary()
        return summary._replace(queue_level=None) if self.pair.is_one_sentence else summary

    def _summary(self) -> Summary:
        event = self.current()
        if event is None or event.label is None:
            # A typed pair whose label was deleted isn't wanted any more; an imported one still is.
            return Summary(None, None, None, None if self.import_id is None else 0, None, "")
        label, words = event.label, [vote.connective for _, vote in self.votes()]
        agreement = ADJUDICATED if label.adjudicated else DISPUTED if len({*words}) > 1 else AGREED
        return Summary(
            event.id,
            label.connective,
            label.origin,
            _SETTLED if label.adjudicated else len(words),
            agreement if len(words) > 1 else None,
            " ".join(standing.searched for _, standing in self.standing()),
        )

    def restored_as(self, event: LabelEvent) -> LabelEvent:
        """What stands for `event` now, as a label that an undo brings back is a new event."""
        by_id = {each.id: each for each in self.events}
        while event.label and event.retired_by not in (None, event.id):
            replacement = by_id[event.retired_by]
            undoing = by_id.get(self.restored_as(replacement).retired_by or 0)
            if replacement.action == "undo" or not undoing or undoing.action != "undo":
                break
            brought_back = (
                each
                for each in self.events
                if each.id >= undoing.id and each.action == "undo" and each.label == event.label
            )
            if (again := next(brought_back, None)) is None:
                break
            event = again
        return event

    def successor_of(self, event_id: int) -> LabelEvent | None:
        """The event that took its place, unless that has been undone."""
        by_id = {each.id: each for each in self.events}
        event = self.restored_as(by_id[event_id]) if event_id in by_id else None
        return by_id.get(event.retired_by or 0) if event else None

    def add(self, event: LabelEvent, retiring: Iterable[LabelEvent] = ()) -> LabelEvent:
        """A deletion is retired too, which is what ends the chance to undo it."""
        deletions = [s for s in self.events if s.label is None and s.retired_by is None]
        seated = self.in_seat(seat_of(event.label)) if event.label and self.events else None
        for earlier in (*retiring, *deletions, *filter(None, [seated])):
            earlier.retired_by = event.id
        self.events.append(event)
        return event

    def forget(self, import_id: int) -> None:
        """Take an import's events out. What one had retired stands again, unless it was too."""
        self.import_id = None if self.import_id == import_id else self.import_id
        gone = {event.id: event for event in self.events if event.import_id == import_id}
        self.events = [event for event in self.events if event.id not in gone]
        for event in self.events:
            if (successor := gone.get(event.retired_by or 0)) and successor.action == "undo":
                event.retired_by = event.id  # what a person undid stays undone
            while successor := gone.get(event.retired_by or 0):
                never_stands = successor.retired_by == successor.id
                event.retired_by = event.id if never_stands else successor.retired_by
