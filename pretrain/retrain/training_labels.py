"""The labels that a job trains on, and whether any is new. Free of torch, to answer at once."""

import hashlib
from collections.abc import Sequence

from connective.errors import TsunagiError
from db.annotation.questions import question_ids
from db.labels.history import LabelEvent
from db.labels.label import TiedLabel, votes_of
from db.labels.store import LabelStore
from pretrain.retrain.verdict import why_not_tests

# Fewer labels than these are recalled, but can't show that a general change is any good.
MIN_LABELS = 20
MIN_HELD_OUT = 3
MIN_TRAIN = 10
MAX_LABELS = 20_000  # that one job reads


class NothingNew(TsunagiError):
    """A Retrain would give the live version again. It is news to tell, and no failure."""


def training_events(store: LabelStore) -> list[LabelEvent]:
    """Without those that say その他, which name no answer, unless the project has such a label."""
    names_no_word = store.inventory_file.current().means_something_else
    events = store.newest(MAX_LABELS)
    ties = store.tied_votes([event.pair_id for event in events])
    questions = question_ids(store.database)
    for event in events:
        if event.pair_id in questions:  # a version that had learned it would give its answer away
            event.split = "test"
        votes = [v for v in ties.get(event.pair_id, []) if not names_no_word(v.connective)]
        if votes:
            event.label = TiedLabel(votes[-1].pair, votes[-1].connective, votes=votes)
    return [event for event in events if event.label and not names_no_word(event.label.connective)]


def trained_on_without_record(store: LabelStore, until: str) -> set[str]:
    """The keys of the pairs that a version can have learned if it kept no record `until` then."""
    train = store.current(votes=True, split="train")
    return {e.label.pair.key for e in train if e.label and e.label.labelled_at < until}


def labels_digest(events: Sequence[LabelEvent]) -> str:
    """Of all that a version can learn from. Empty if that is nothing."""
    said = sorted(
        f"{vote.pair.key} {vote.connective} {sorted(vote.also_fits)}"
        for event in events
        if event.label and event.split != "test"
        for vote in votes_of(event.label)
    )
    return hashlib.sha256("\n".join(said).encode()).hexdigest() if said else ""


def check_anything_new(events: Sequence[LabelEvent], live: str, learned: str | None) -> None:
    """`learned` is the digest of the labels that the `live` version was made from."""
    tests = sum(event.split == "test" for event in events)
    digest = labels_digest(events)
    if not digest and not tests:
        raise TsunagiError(
            "There is no label to learn from yet. Click a bar, or import labels.",
            "学習に使えるラベルがまだありません。合う語のバーを押すか、ラベルを取り込んでください。",
        )
    if digest in ("", learned):
        en, ja = (f"{live} has learned every label that it may. ", f"{live} はすでに学習済みです。")
        raise NothingNew(
            f"Nothing new to learn. {en if digest else ''}{why_not_tests(tests)[0]}".strip(),
            f"新しく学ぶものはありません。{ja if digest else ''}{why_not_tests(tests)[1]}",
        )
