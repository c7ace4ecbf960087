"""Which stored versions hold, in their weights, a label that no longer stands. Free of torch."""

from functools import lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

from connective.errors import Message, TsunagiError
from connective.inference.versions.manifest import LINKS_FOLDER, Manifest
from connective.inference.versions.notes import Imported
from connective.inference.versions.registry import Registry
from db.database import Database
from db.labels.store import LabelStore

# The page asks again and again, and reading every label takes a while.
_last_read = WeakKeyDictionary[Database, tuple[object, frozenset[int]]]()

_HOLDS_ONE = Message(
    "Its weights learned from a label that has since been deleted or changed.",
    "このモデルの重みは、その後に削除または変更されたラベルから学習しています。",
)


def on_deleted_labels(store: LabelStore) -> dict[str, Message]:
    """What to say of each such version, by its name."""
    settings = store.database.settings
    registry, holding = Registry(settings), {}
    for name in registry.stored():
        folder, stamp = settings.models / name, registry.stamp_of(name)
        learned = _learned(folder, stamp) | _learned(folder / LINKS_FOLDER, stamp)
        if registry.notes(name).holds_purged or (learned and learned - _standing(store)):
            holding[name] = _HOLDS_ONE
    return holding


@lru_cache(64)
def _learned(folder: Path, _stamp: object) -> frozenset[int]:
    from connective.inference.versions.memory import Memory  # which needs numpy
    from connective.inference.versions.training_record import TrainingRecord

    try:
        manifest, memory = Manifest.read(folder), Memory.load(folder)
        record = TrainingRecord.load(folder)
    except TsunagiError:  # it has no head for links, or its damage is told elsewhere
        return frozenset()
    if isinstance(manifest.notes, Imported):
        return frozenset()
    return record.with_labels(memory.fitted_words(manifest.words) if memory else ()).labels


def _standing(store: LabelStore) -> frozenset[int]:
    from connective.inference.versions.training_record import short_hash

    stamp = store.last_event(), store.counts()  # undoing an import adds no event
    if _last_read.get(store.database, (None,))[0] != stamp:
        labels = (event.label for event in store.current(votes=True) if event.label)
        hashes = frozenset(
            short_hash(key, label.connective) for label in labels for key in label.pair.keys
        )
        _last_read[store.database] = stamp, hashes
    return _last_read[store.database][1]
