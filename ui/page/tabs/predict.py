"""The Predict tab: type a pair, see the bars, correct them."""

import json
from typing import Any

import gradio as gr

from connective.errors import Message, TsunagiError
from connective.exercises.reading import read_exercise
from connective.formats.tables.rows import Row
from connective.inference.result import Prediction
from connective.inventories.asking import Asking, Prior
from connective.inventories.candidates import inventory_of
from connective.inventories.inventory import LINKS, InventoryName
from connective.japanese.text import FIRST, SECOND
from connective.pairs.pair import Pair
from ui.page import exercise
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, bench_of
from ui.page.tabs.choices import inventory_choice, prior_choice
from ui.page.tabs.why_section import WhySection
from workbench.labels import saving
from workbench.models import predicting

EXAMPLES = [
    ("私は犬が好き。", "猫は嫌い。"),
    ("雨が降った。", "試合は中止になった。"),
    ("入場は無料です。", "特別展は別料金です。"),
    ("この町には名物が多い。", "栗の菓子が有名だ。"),
]
_SAVES_KEPT = 50
_PASTING = Message(
    "Or paste a whole exercise, with its blank （　） and its options, into the first box.",
    "空欄（　）と選択肢のある練習問題を、そのまま最初の欄に貼り付けることもできます。",
)
_OPTIONS = Message("Options", "詳細設定")


class PredictTab:
    title = Message("Predict", "予測")

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        make = frame.language.make
        with gr.Row(elem_id="sentences"):
            boxes = [
                make(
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
        make(gr.Markdown, value=_PASTING, elem_id="pasting")
        with gr.Row(elem_id="examples"):
            examples = [
                gr.Button("／".join(pair).replace("。", ""), size="sm") for pair in EXAMPLES
            ]
        with gr.Row(elem_id="asking", elem_classes="controls"):
            button = make(gr.Button, value=Message("Predict", "つなぐ"), variant="primary")
            make(
                gr.Textbox,
                label=Message("Candidates", "候補"),
                placeholder=Message(
                    "Which of these? だから, しかし, また", "候補を絞る：だから、しかし、また"
                ),
                elem_id="candidates",
                container=False,
                interactive=True,
                max_lines=1,
            )
        folded = make(gr.Accordion, label=_OPTIONS, open=False, elem_id="predict-controls")
        with folded, gr.Row(elem_classes="controls"):
            settings = [
                inventory_choice(frame.language, with_links=False),
                prior_choice(frame.language),
            ]
        actions = [
            self.choose,
            self.add_fit,
            self.drop_fit,
            self.undo,
            self.switch,
            exercise.open_blank,
        ]
        panel = Panel("predict", frame, self._view, actions, side_by_side=True)

        # Whatever wants bars goes through static/typing.js, which presses this one hidden button.
        ask, wanted = gr.Button(elem_id="ask", visible="hidden"), gr.JSON(visible=False)
        request = "(...values) => tsunagiTyping.request(...values)"
        asked = panel.on([ask.click], self._predict, [wanted, *settings], js=request)
        panel.after(asked, "tsunagiTyping.answered")
        panel.ends_turn(asked)
        button.click(None, js="() => tsunagiTyping.ask(true)")
        for example, pair in zip(examples, map(json.dumps, EXAMPLES), strict=True):
            example.click(None, None, boxes, js=f"() => (tsunagiTyping.ask(true, {pair}), {pair})")
        # The model, or the user's own connectives, may have changed on another tab.
        changes = [tab.select, *(setting.change for setting in settings)]
        gr.on(changes, None, js="() => void tsunagiTyping.again()")

        WhySection(frame, panel, self._shown, _asking)

    def _predict(
        self, state: State, wanted: State, inventory: InventoryName, prior: Prior
    ) -> State:
        """A refusal clears the bars, so that none are taken for this pair's."""
        first, second = pair = wanted["pair"]
        answer = {"turn": wanted["turn"], "pair": pair, "saves": state.get("saves", [])}
        answer |= {"wanted": wanted, "inventory": inventory, "prior": prior}
        answer |= {"one_sentence": state.get("one_sentence", False)}
        is_unfinished = not wanted["insists"] and not (first.strip() and second.strip())
        try:
            if is_unfinished and not read_exercise(first, second, wanted["candidates"]):
                return answer
            prediction = predicting.predict(
                bench_of(state), first, second, _asking(answer), wanted["candidates"]
            )
        except TsunagiError as error:
            return answer | {"error": error.message}
        answer |= exercise.answered(prediction)
        return answer | {"stands_in": predicting.model_status(bench_of(state)).stands_in}

    def switch(self, state: State, fields: Fields) -> State:
        """The same pair, as two sentences or as one."""
        state = state | {"one_sentence": fields["joining"] == "one"}
        return self._predict(state, state["wanted"], state["inventory"], state["prior"])

    def choose(self, state: State, fields: Fields) -> State:
        bench, word, note = bench_of(state), fields["word"], fields.get("note")
        shown = self._shown(state)
        event = saving.choose_best(bench, shown, word, note and note.strip())
        assert event.label
        if bench.inventory.means_something_else(event.label.connective) and event.label.note:
            word = f"{event.label.connective}（{event.label.note}）"
        return _saved(state, shown, event.to_undo, Message(word, word))

    def add_fit(self, state: State, fields: Fields) -> State:
        shown, word = self._shown(state), fields["word"]
        event = saving.set_also_fits(bench_of(state), shown, word, True)
        return _saved(state, shown, event.to_undo, Message(f"adding {word}", f"これも可：{word}"))

    def drop_fit(self, state: State, fields: Fields) -> State:
        shown, word = self._shown(state), fields["word"]
        event = saving.set_also_fits(bench_of(state), shown, word, False)
        what = Message(f"removing {word}", f"これも可から外す：{word}")
        return _saved(state, shown, event.to_undo, what)

    def undo(self, state: State, _fields: Fields) -> State:
        """The latest save that is left, whichever pair it was for."""
        if not state.get("saves"):
            return state
        *earlier, last = state["saves"]
        try:
            saving.undo(bench_of(state), last["event"])
        except TsunagiError as error:  # the saves before it can still be undone
            return state | {"saves": earlier, "error": error.message}
        return state | {"saves": earlier, "undone": last}

    def _shown(self, state: State, row: Row | None = None) -> Prediction:
        row = row or state["prediction"]
        known = Pair(row["first"], row["second"], extra=row).labels_among(bench_of(state).inventory)
        words = row.get("candidates") if known.takes_candidates or "is_inside" in row else None
        inventory = inventory_of(words, known) if words else known.select(state["inventory"])
        return Prediction.from_row(row, inventory)

    def _view(self, state: State) -> dict[str, Any]:
        answers = [self._shown(state, row) for row in state.get("exercise", [])]
        if "prediction" not in state:
            return {"prediction": None, "exercise": answers}
        prediction = self._shown(state)
        return {
            "exercise": answers,
            "prediction": prediction,
            "bars": prediction.shown_bars,
            "label": saving.own_label(bench_of(state), prediction.pair),
            "everything": prediction.pair.labels_among(bench_of(state).inventory),
        }


def _asking(state: State) -> Asking:
    return Asking(LINKS if state.get("one_sentence") else state["inventory"], state["prior"])


def _saved(state: State, shown: Prediction, event_id: int | None, what: Message) -> State:
    """`what` names the change, for its Undo. A save that changed nothing has no event."""
    save = {"event": event_id, "key": shown.pair.key, "first": shown.pair.first, "what": what}
    saves = [*state["saves"], save] if event_id else state["saves"]
    return state | {"saves": saves[-_SAVES_KEPT:], "undone": None}
