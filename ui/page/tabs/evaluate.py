"""The Evaluate tab: one model, or two side by side, on a file or on the held-out labels."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from connective.errors import Message
from connective.formats.tables.rows import Row
from connective.inventory import InventoryName, Prior
from ui.page.frame import Frame
from ui.page.panel import Panel, State, bench_of
from ui.page.tabs.choices import inventory_choice, prior_choice
from ui.page.waiting import with_progress
from workbench.models import evaluating
from workbench.models.versions import list_versions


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
        with gr.Row(elem_classes="controls"):
            button = frame.language.make(
                gr.Button, value=Message("Measure", "評価する"), variant="primary"
            )
            settings = [inventory_choice(frame.language), prior_choice(frame.language)]
        panel = Panel("evaluate", frame)
        panel.on([button.click], self._measure, [file, *models, *settings], trigger_mode="once")

        def offer(request: gr.Request) -> list[Any]:
            return self._offer_models(frame, request)

        tab.select(offer, None, models, api_visibility="private", show_progress="hidden")

    def _offer_models(self, frame: Frame, request: gr.Request) -> list[Any]:
        if not (bench := frame.bench_for(request)).user.is_admin:
            return [gr.skip()] * 2
        versions = list_versions(bench)
        names = list(versions.summaries)
        first = gr.update(choices=names, value=versions.live)
        return [first, gr.update(choices=[("—", ""), *names])]

    def _measure(
        self,
        state: State,
        file: str | None,
        model: str | None,
        against: str | None,
        inventory: InventoryName,
        prior: Prior,
    ) -> Iterator[State]:
        bench, names = bench_of(state), [model, *filter(None, [against])]
        pairs = evaluating.pairs_to_measure(bench, Path(file) if file else None)

        def measure(report: Callable[[int, int], None]) -> list[Row]:
            models = [evaluating.load_version(bench, name) for name in names]
            results = evaluating.compare(
                bench,
                models,
                pairs,
                inventory,
                prior,
                lambda n: report(n, len(pairs) * len(models)),
            )
            return [result.as_row() for result in results]

        results = yield from with_progress(measure)
        yield {"results": results, "file": file and Path(file).name}
