"""Save a label, whichever part of the page or the API it comes from."""

from connective.inference.live import LiveModel
from db.labels.history import Entry
from db.labels.label import Label
from db.labels.store import LabelStore
from pretrain.jobs.launching import retrain_if_due


def save_label(
    model: LiveModel, store: LabelStore, label: Label, pair_id: int | None = None, actor: str = ""
) -> Entry:
    entry = store.save(label, pair_id, actor)
    model.keep_vector(label.pair)
    retrain_if_due(store.database, model.chosen, model.stands_in)
    return entry
