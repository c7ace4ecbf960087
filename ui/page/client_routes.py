"""`/predict` and `/label`, for gradio_client."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from connective.errors import TsunagiError
from connective.inventories.asking import USUAL, Asking, Prior
from connective.inventories.inventory import LINKS, InventoryName
from connective.pairs.pair import ONE_SENTENCE
from ui.page.frame import Frame
from ui.page.panel import AT_ONCE
from workbench.labels.records import save_record
from workbench.models import predicting


def add_client_routes(frame: Frame) -> None:
    def predict(
        request: gr.Request,
        first: str,
        second: str = "",
        inventory: InventoryName = USUAL.inventory,
        prior: Prior = USUAL.prior,
        candidates: list[str] | None = None,
        project: str = "",
    ) -> dict[str, Any]:
        """How likely each connective is between two sentences."""
        with _told_to_the_caller():
            bench = frame.bench_for(request, str(project or ""))
            asking = Asking(inventory, prior)
            return predicting.predict(bench, first, second, asking, candidates).as_row()

    def label(
        request: gr.Request,
        first: str,
        second: str,
        connective: str,
        also_fits: list[str] | None = None,
        note: str = "",
        annotator: str = "",
        project: str = "",
        inventory: InventoryName = USUAL.inventory,
    ) -> dict[str, Any]:
        """Save a pair's label, and return it as it would be exported."""
        with _told_to_the_caller():
            if not isinstance(also_fits, list | None):
                raise TsunagiError("also_fits must be a list of connectives.")
            details = also_fits or [], str(note or ""), str(annotator or "")
            carried = ONE_SENTENCE if inventory == LINKS else {}
            bench = frame.bench_for(request, str(project or ""))
            return save_record(bench, first, second, connective, *details, carried)

    gr.api(predict, api_name="predict", concurrency_limit=AT_ONCE)
    gr.api(label, api_name="label", concurrency_limit=AT_ONCE)


@contextmanager
def _told_to_the_caller() -> Iterator[None]:
    try:
        yield
    except TsunagiError as error:
        raise gr.Error(str(error), print_exception=False) from error
