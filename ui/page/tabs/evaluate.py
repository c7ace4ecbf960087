"""The Evaluate tab: one model, or two side by side, on a file or on the held-out labels."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from connective.errors import Message
from connective.inventories.asking import Asking, Prior
from connective.inventories.inventory import InventoryName
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, bench_of
from ui.page.tabs.choices import inventory_choice, prior_choice
from workbench.models import evaluating
from workbench.models.versions import list_versions

_REDRAW_EVERY = 0.5  # seconds
_QUIET: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}


class EvaluateTab:
    title = Message("Evaluate", "評価")

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        labels = Message("Model", "モデル"), Message("Compare with", "比べるモデル")
        with gr.Row():
            file = frame.language.make(
                gr.File, label=Message("Labelled pairs", "ラベル付きの文"), height=170
            )
            with gr.Column():
                models = [
                    frame.language.make(
                        gr.Dropdown, label=label, choices=[], allow_custom_value=True
                    )
                    for label in labels
                ]
        with gr.Row(elem_classes="controls", elem_id="evaluate-controls"):
            button = frame.language.make(
                gr.Button, value=Message("Measure", "評価する"), variant="primary"
            )
            settings = [inventory_choice(frame.language), prior_choice(frame.language)]
        panel = Panel("evaluate", frame, self._view, [self.cancel], starts_blank=True)
        # These only watch, so one admin's needn't wait for another's.
        inputs = [file, *models, *settings]
        panel.on([button.click], self._measure, inputs, trigger_mode="once", concurrency_limit=None)
        panel.on([tab.select], self._follow, concurrency_limit=None)

        was_live = gr.State()  # when the models were last offered on this page

        def offer(request: gr.Request, *shown: str | None) -> list[Any]:
            return self._offer_models(frame, request, *shown)

        tab.select(offer, [*models, was_live], [*models, was_live], **_QUIET)

    def _offer_models(self, frame: Frame, request: gr.Request, *shown: str | None) -> list[Any]:
        """A choice stays. Left on the live model, the first menu follows that."""
        if not (bench := frame.bench_for(request)).user.is_admin:
            return [gr.skip()] * 3
        (model, against, was_live), versions = shown, list_versions(bench)
        if not model and (run := evaluating.latest_measurement(bench)):  # the page was reloaded
            model, against, *_ = *run.models, None
        elif model == was_live and not against:
            model = versions.live
        names = list(dict.fromkeys([*versions.summaries, versions.live]))
        return [
            gr.update(choices=names, value=model if model in names else versions.live),
            gr.update(choices=[("—", ""), *names], value=against if against in names else ""),
            versions.live,
        ]

    def _measure(
        self,
        state: State,
        file: str | None,
        model: str | None,
        against: str | None,
        inventory: InventoryName,
        prior: Prior,
    ) -> Iterator[State]:
        names, path = [model, *filter(None, [against])], Path(file) if file else None
        evaluating.start_measuring(bench_of(state), path, names, Asking(inventory, prior))
        yield from self._follow(state)

    def _follow(self, state: State) -> Iterator[State]:
        while (run := evaluating.latest_measurement(bench_of(state))) and run.is_running:
            yield {}
            time.sleep(_REDRAW_EVERY)
        yield {}

    def cancel(self, state: State, _fields: Fields) -> State:
        evaluating.cancel_measuring(bench_of(state))
        return {}

    def _view(self, state: State) -> dict[str, Any]:
        bench = bench_of(state)
        run = evaluating.latest_measurement(bench) if bench.user.is_admin else None
        return {"run": run, "label_key": bench.inventory.label_key}
