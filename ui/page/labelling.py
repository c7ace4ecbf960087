"""Save a label, whichever part of the page or the API it comes from."""

from connective.live import LiveModel
from db.history import Entry
from db.label import Label
from db.store import LabelStore
from pretrain.jobs import retrain_if_due


def save_label(
    model: LiveModel, store: LabelStore, label: Label, pair_id: int | None = None, actor: str = ""
) -> Entry:
    entry = store.save(label, pair_id, actor)
    model.keep_vector(label.pair)
    retrain_if_due(store.database, model.chosen, model.stands_in)
    return entry
