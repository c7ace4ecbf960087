"""`/predict` and `/label`, for gradio_client."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import gradio as gr

from connective.errors import TsunagiError
from connective.inference.live import LiveModel
from connective.inventory import InventoryName, Prior, load_inventory
from db.accounts import Accounts
from db.labels.label import Label
from db.labels.store import LabelStore
from db.transfer.exporting import as_row
from ui.page.labelling import save_label


def add_api(model: LiveModel, store: LabelStore) -> None:
    accounts = Accounts(store.database)

    def predict(
        request: gr.Request,
        first: str,
        second: str = "",
        inventory: InventoryName = "extended",
        prior: Prior = "tempered",
        candidates: list[str] | None = None,
    ) -> dict[str, Any]:
        """How likely each connective is between two sentences."""
        with _told_to_the_caller():
            accounts.user(request.username)
            return model.predictor().predict(first, second, inventory, prior, candidates).as_row()

    def label(
        request: gr.Request,
        first: str,
        second: str,
        connective: str,
        also_fits: list[str] | None = None,
        note: str = "",
        annotator: str = "",
    ) -> dict[str, Any]:
        """Save a pair's label, and return it as it would be exported."""
        with _told_to_the_caller():
            user = accounts.user(request.username)
            annotator = str(annotator or "").strip() or user.name
            if annotator != user.name:
                user.as_admin()
            if not isinstance(also_fits, list | None):
                raise TsunagiError("also_fits must be a list of connectives.")
            said = Label.of(model.predictor().predict(first, second), connective)
            said = replace(said, also_fits=also_fits or [], note=str(note or ""))
            entry = save_label(model, store, replace(said, annotator=annotator), actor=user.name)
            return as_row(entry, load_inventory(store.database.settings))

    gr.api(predict, api_name="predict")
    gr.api(label, api_name="label")


@contextmanager
def _told_to_the_caller() -> Iterator[None]:
    try:
        yield
    except TsunagiError as error:
        raise gr.Error(str(error), print_exception=False) from error
