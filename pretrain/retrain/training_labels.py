"""The labels that a job trains on, and whether any is new. Free of torch, to answer at once."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import select

from connective.errors import TsunagiError
from connective.inference.versions.manifest import FORMAT
from connective.inventories.inventory import SOMETHING_ELSE
from db.annotation.questions import question_ids
from db.labels.history import LabelEvent
from db.labels.label import MINED, TiedLabel, votes_of
from db.labels.store import LabelStore
from db.schema import LabelEventRow, PairRow

# Fewer labels than these are recalled, but can't show that a general change is any good.
MIN_LABELS = 20
# What a pretrained model needs, to be taught and judged.
MIN_HELD_OUT = 3
MIN_TRAIN = 10
MAX_ENCODED = 20_000  # labels, by one job

CHECK_QUESTION = "question"  # in place of its split: it can be measured on, and nothing more


class NothingNew(TsunagiError):
    """A Retrain would give the live version again. It is news to tell, and no failure."""


def training_events(store: LabelStore) -> list[LabelEvent]:
    """Without those that say その他, which name no answer, unless the project has such a label."""
    names_no_word = store.inventory_file.current().means_something_else
    questions, events = question_ids(store.database), []
    for event, tied in store.current_with_ties():
        if event.pair_id in questions:
            event.split = CHECK_QUESTION
        if votes := [vote for vote in tied if not names_no_word(vote.connective)]:
            event.label = TiedLabel(votes[-1].pair, votes[-1].connective, votes=votes)
        if event.label and not names_no_word(event.label.connective):
            events.append(event)
    return events


def by_joining(events: Sequence[LabelEvent]) -> tuple[list[LabelEvent], list[LabelEvent]]:
    """Those for two sentences, and those for one. Each kind has a head of its own."""
    kinds: tuple[list[LabelEvent], list[LabelEvent]] = [], []
    for event in events:
        kinds[bool(event.label and event.label.pair.is_one_sentence)].append(event)
    return kinds


def newest_and_rest(events: Sequence[LabelEvent]) -> tuple[list[LabelEvent], list[LabelEvent]]:
    """Those that a job encodes, and any others. People's labels come before mined ones."""
    ranked = sorted(events, key=lambda e: (bool(e.label and e.label.origin == MINED), -e.id))
    return sorted(ranked[:MAX_ENCODED], key=lambda e: e.pair_id), ranked[MAX_ENCODED:]


def withdrawn_keys(store: LabelStore) -> set[str]:
    """Of the pairs whose label was deleted, or says that none of the words fits."""
    was_labelled = PairRow.id.in_(select(LabelEventRow.pair_id))
    names_no_word = PairRow.connective.is_(None) | (PairRow.connective == SOMETHING_ELSE)
    with store.database.reading() as session:
        return set(session.scalars(select(PairRow.key).where(names_no_word, was_labelled)))


def trained_on_without_record(store: LabelStore, until: str) -> set[str]:
    """The keys of the pairs that a version can have learned if it kept no record `until` then."""
    train = store.current(votes=True, split="train")
    return {e.label.pair.key for e in train if e.label and e.label.labelled_at < until}


def labels_digest(events: Sequence[LabelEvent], definition: str = "") -> str:
    """Of all that a version can learn from. Empty if that is nothing.

    It covers the format, since a newer one keeps more of the same labels, and the
    `definition` of a label set.
    """
    said = sorted(
        f"{vote.pair.key} {vote.connective} {sorted(vote.also_fits)}"
        for event in events
        if event.label and event.split != CHECK_QUESTION
        for vote in votes_of(event.label)
    )
    whole = "\n".join([f"{FORMAT}{definition}", *said])
    return hashlib.sha256(whole.encode()).hexdigest() if said else ""


def check_anything_new(store: LabelStore, live: str, learned: str | None) -> None:
    """`learned` is the digest of the labels that the `live` version was made from.

    It is None where a purge has changed them. To have lost its last label is new too.
    """
    events = training_events(store)
    if labels_digest(events, store.inventory_file.current().definition) != learned:
        return
    if learned:
        raise NothingNew(
            f"Nothing new to learn. {live} has learned every label that it may.",
            f"新しく学ぶものはありません。{live} はすでに学習済みです。",
        )
    if events:
        raise NothingNew(
            "Nothing new to learn. Every label is a check question's, and those are never learned.",
            "新しく学ぶものはありません。確認問題の答えは学習しません。",
        )
    raise TsunagiError(
        "There is no label to learn from yet. Click a bar, or import labels.",
        "学習に使えるラベルがまだありません。合う語のバーを押すか、ラベルを取り込んでください。",
    )
