"""The Evaluate tab: one model, or two side by side, on a file or on the held-out labels."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from connective.errors import Message, TsunagiError
from connective.evaluation import evaluate
from connective.formats.tables.rows import Row
from connective.inference.live import LiveModel
from connective.inference.versions.registry import BUILT_IN, Registry
from connective.inventory import InventoryName, Prior, load_inventory
from connective.pairs import Pair, read_pairs
from db.labels.store import LabelStore
from pretrain.retrain.training_labels import TiedLabel, taught_without_record, training_entries
from ui.page.frame import Frame
from ui.page.panel import Panel, State, user_of
from ui.page.tabs.choices import inventory_choice, prior_choice
from ui.page.waiting import with_progress


class EvaluateTab:
    title = Message("Evaluate", "評価")

    def __init__(self, model: LiveModel, store: LabelStore) -> None:
        self._model, self._store, self._settings = model, store, store.database.settings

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
        tab.select(
            self._offer_models, None, models, api_visibility="private", show_progress="hidden"
        )

    def _offer_models(self) -> list[Any]:
        names = [*BUILT_IN, *Registry(self._settings).stored()]
        first = gr.update(choices=names, value=self._model.name)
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
        user_of(state).as_admin()  # it loads models, and shows others' labels
        pairs = self._read(Path(file)) if file else self._held_out()
        names = [model or self._model.name, *filter(None, [against])]

        def measure(advance: Callable[[int], None]) -> list[Row]:
            models = list(map(self._model.load, names))
            taught = taught_without_record(self._settings, names)
            return [
                evaluate(model, pairs, inventory, prior, advance, None, models, taught).as_row()
                for model in models
            ]

        results = yield from with_progress(measure, len(pairs) * len(names))
        yield {"results": results, "file": file and Path(file).name}

    def _read(self, file: Path) -> list[Pair]:
        if pairs := list(read_pairs(file, labelled=True, openings=load_inventory(self._settings))):
            return pairs
        raise TsunagiError(f"{file.name} holds no pairs.", f"{file.name} に文の組がありません。")

    def _held_out(self) -> list[Pair]:
        held = (e.label for e in training_entries(self._store) if e.split != "train")
        labels = [label for label in held if label and not isinstance(label, TiedLabel)]
        if not labels:
            raise TsunagiError(
                "Choose a file: no stored label is held out yet.",
                "検証用のラベルがまだありません。ファイルを指定してください。",
            )
        return [replace(label.pair, connective=label.connective) for label in labels]
