"""The labels that a job trains on, and whether any is new. Free of torch, to answer at once."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from connective.errors import TsunagiError
from connective.inference.versions.registry import Registry
from connective.inventory import SOMETHING_ELSE
from connective.settings import Settings
from db.database import Database
from db.labels.history import Entry
from db.labels.label import Label
from db.labels.store import LabelStore
from pretrain.retrain.verdict import why_not_tests

# Fewer labels than these are recalled, but can't show that a general change is any good.
MIN_LABELS = 20
MIN_HELD_OUT = 3
MIN_TAUGHT = 10
MAX_LABELS = 20_000  # that one job reads


class NothingNew(TsunagiError):
    """A Retrain would give the live version again. It is news to tell, and no failure."""


@dataclass(frozen=True)
class TiedLabel(Label):
    """The current label of a pair whose leading votes are tied. Training gets them all."""

    votes: list[Label] = field(default_factory=list)


def votes_of(label: Label) -> list[Label]:
    return label.votes if isinstance(label, TiedLabel) else [label]


def training_entries(store: LabelStore) -> list[Entry]:
    entries = store.newest(MAX_LABELS)
    ties = store.tied_votes([entry.pair_id for entry in entries])
    for entry in entries:
        votes = [v for v in ties.get(entry.pair_id, []) if v.connective != SOMETHING_ELSE]
        if votes:
            entry.label = TiedLabel(votes[-1].pair, votes[-1].connective, votes=votes)
    return entries


def taught_without_record(settings: Settings, names: Iterable[str]) -> set[str]:
    """The keys of the pairs that those versions can have trained on, beyond their memories."""
    registry = Registry(settings)
    if not (until := max(registry.unrecorded_training(name)[0] for name in names)):
        return set()
    with closing(Database(settings)) as database:
        train = LabelStore(database).current(votes=True, split="train")
        return {e.label.pair.key for e in train if e.label and e.label.labelled_at < until}


def labels_digest(entries: Sequence[Entry]) -> str:
    """Of all that a version can learn from. Empty if that is nothing."""
    said = sorted(
        f"{vote.pair.key} {vote.connective} {sorted(vote.also_fits)}"
        for entry in entries
        if entry.label and entry.split != "test" and entry.label.connective != SOMETHING_ELSE
        for vote in votes_of(entry.label)
    )
    return hashlib.sha256("\n".join(said).encode()).hexdigest() if said else ""


def check_anything_new(entries: Sequence[Entry], live: str, learned: str | None) -> None:
    """`learned` is the digest of the labels that the `live` version was made from."""
    tests = sum(entry.split == "test" for entry in entries)
    digest = labels_digest(entries)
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
