"""The Predict tab: type a pair, see the bars, correct them."""

import json
from dataclasses import replace
from itertools import islice
from typing import Any, cast

import gradio as gr

from connective.errors import Message, TsunagiError
from connective.explanation import explain
from connective.inventory import SOMETHING_ELSE, InventoryName, Prior, load_inventory
from connective.live import LiveModel
from connective.prediction import Prediction
from connective.text import FIRST, SECOND
from db.label import Label
from db.store import LabelStore
from pretrain.jobs import retrain_if_due
from ui.page.choices import inventory_choice, prior_switch
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, user_of

EXAMPLES = [
    ("私は犬が好き。", "猫は嫌い。"),
    ("雨が降った。", "試合は中止になった。"),
    ("入場は無料です。", "特別展は別料金です。"),
    ("この町には名物が多い。", "栗の菓子が有名だ。"),
]
_EXTENDED_BARS = 10


class PredictTab:
    title = Message("Predict", "予測")

    def __init__(self, model: LiveModel, store: LabelStore) -> None:
        self._model, self._store = model, store

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        with gr.Row():
            boxes = [
                frame.language.make(
                    gr.Textbox,
                    label=label,
                    placeholder=example,
                    elem_id=name,
                    interactive=True,
                    max_lines=8,
                    min_width=300,
                )
                for name, label, example in zip(
                    ("first", "second"), (FIRST, SECOND), EXAMPLES[0], strict=True
                )
            ]
        with gr.Row(elem_id="examples"):
            examples = [
                gr.Button("／".join(pair).replace("。", ""), size="sm") for pair in EXAMPLES
            ]
        with gr.Row(elem_id="predict-controls", elem_classes="controls"):
            button = frame.language.make(
                gr.Button, value=Message("Predict", "つなぐ"), variant="primary"
            )
            settings = [inventory_choice(frame.language, "extended"), prior_switch(frame.language)]
        actions = [self.choose, self.add_fit, self.drop_fit, self.undo, self.explain]
        panel = Panel("predict", frame, self._view, actions, in_order=True)

        # Whatever wants bars goes through static/typing.js, which presses this one hidden button.
        ask, wanted = gr.Button(elem_id="ask", visible="hidden"), gr.JSON(visible=False)
        request = "(...values) => tsunagiTyping.request(...values)"
        asked = panel.on([ask.click], self._predict, [wanted, *settings], js=request)
        panel.after(asked, "tsunagiTyping.answered")
        button.click(None, js="() => tsunagiTyping.ask(true)")
        for example, pair in zip(examples, map(json.dumps, EXAMPLES), strict=True):
            example.click(None, None, boxes, js=f"() => (tsunagiTyping.ask(true, {pair}), {pair})")
        # The model, or the user's own connectives, may have changed on another tab.
        changes = [tab.select, *(setting.change for setting in settings)]
        gr.on(changes, None, js="() => void tsunagiTyping.again()")

    def _predict(
        self, state: State, wanted: State, inventory: InventoryName, balanced: bool
    ) -> State:
        """A refusal clears the bars, so that none are taken for this pair's."""
        pair, prior = wanted["pair"], cast(Prior, "balanced" if balanced else "natural")
        answer = {"turn": wanted["turn"], "pair": pair}
        try:
            row = self._model.predictor().predict(pair[0], pair[1], inventory, prior).as_row()
        except TsunagiError as error:
            is_unfinished = not wanted["insists"] and not all(map(str.strip, pair))
            return answer if is_unfinished else answer | {"error": error.message}
        entry = state.get("entry") if state.get("pair") == pair else None
        return answer | {"prediction": row, "inventory": inventory, "prior": prior, "entry": entry}

    def choose(self, state: State, fields: Fields) -> State:
        earlier = self._label(state)
        also_fits = earlier.also_fits if earlier and fields["word"] != SOMETHING_ELSE else []
        return self._save(state, fields["word"], also_fits, fields.get("note", "").strip())

    def add_fit(self, state: State, fields: Fields) -> State:
        if (label := self._label(state)) is None:
            raise TsunagiError(
                "Choose the best connective first.", "先に、最も合う語を選んでください。"
            )
        return self._save(state, label.connective, [*label.also_fits, fields["word"]], label.note)

    def drop_fit(self, state: State, fields: Fields) -> State:
        if (label := self._label(state)) is None:
            return state
        others = [word for word in label.also_fits if word != fields["word"]]
        return self._save(state, label.connective, others, label.note)

    def undo(self, state: State, fields: Fields) -> State:
        user = user_of(state)
        self._store.undo(int(fields["entry"]), user.name, user.is_admin)
        return state | {"entry": None, "undone": True}

    def explain(self, state: State, _fields: Fields) -> State:
        pair, predictor = self._shown(state).pair, self._model.load(state["prediction"]["model"])
        return state | {"explanation": explain(predictor, pair, state["inventory"], state["prior"])}

    def _save(self, state: State, best: str, also_fits: list[str], note: str) -> State:
        label = replace(Label.of(self._shown(state), best), also_fits=also_fits, note=note)
        entry = self._store.save(replace(label, annotator=user_of(state).name))
        retrain_if_due(self._store.database, self._model.chosen)
        return state | {"entry": entry.id}

    def _shown(self, state: State) -> Prediction:
        inventory = load_inventory(self._store.database.settings).select(state["inventory"])
        return Prediction.from_row(state["prediction"], inventory)

    def _label(self, state: State) -> Label | None:
        user = user_of(state)
        entry = self._store.find(self._shown(state).pair, user.name, not user.has_account)
        return entry.label if entry else None

    def _view(self, state: State) -> dict[str, Any]:
        if "prediction" not in state:
            return {"prediction": None}
        prediction = self._shown(state)
        shown = _EXTENDED_BARS if state["inventory"] == "extended" else None
        weights = [weight for spans in state.get("explanation", []) for _, weight in spans]
        return {
            "prediction": prediction,
            "bars": dict(islice(prediction.bars.items(), shown)),
            "label": self._label(state),
            "everything": load_inventory(self._store.database.settings),
            "heaviest": max([1e-6, *weights]),
        }
