"""Why?, under the Predict tab's bars: the model's word beside any other that is asked about."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from connective.inference.alternatives import objection_in, standing_of
from connective.inference.explanation import Explanation
from connective.inference.result import Prediction
from connective.inventories.asking import Asking
from connective.inventories.notes import contrast_of, note_on
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, bench_of
from workbench.labels import saving
from workbench.models import predicting

# A label or another blank changes what an open Why? is about.
_FOLLOW = """() => {
  const isOpen = document.querySelector("#why:not(.stale) [data-reveal]");
  if (isOpen) document.querySelector("#ask-why").click();
}"""


class WhySection:
    def __init__(
        self,
        frame: Frame,
        bars: Panel,
        shown: Callable[[State], Prediction],
        asking: Callable[[State], Asking],
    ) -> None:
        """`shown` and `asking` read the state of `bars`, of which this keeps a copy."""
        self._shown, self._asking = shown, asking
        # A panel and a queue of its own, so that nobody's bars wait for an explanation.
        panel = Panel("why", frame, self._view, [self.ask_about])
        button = gr.Button(elem_id="ask-why", visible="hidden")
        explained = panel.on([button.click], self._explain, [bars.html])
        panel.after(explained, "tsunagiTyping.explained")
        bars.acted.then(None, js=_FOLLOW)

    def _explain(self, why: State, bars: State) -> Iterator[State]:
        bench = bench_of(why)
        state = bars["state"] | {"bench": bench, "error": None}
        if "prediction" not in state:
            yield {"turn": state["turn"]}
            return
        yield {"is_reading": True, "turn": state["turn"]}
        shown = self._shown(state)
        found = predicting.explain_prediction(bench, shown, self._asking(state))
        label = saving.own_label(bench, shown.pair)
        # The learner's own word, if it isn't the model's, and otherwise the runner-up.
        known = shown.pair.labels_among(bench.inventory)
        others = (
            word
            for word in (label.connective if label else None, shown.written, *shown.bars)
            if (word in shown.inventory or word in known) and shown.bar_of(word) != shown.lead
        )
        yield state | {"found": found, "asked": next(others, None)}

    def ask_about(self, state: State, fields: Fields) -> State:
        return state | {"asked": fields["word"]}

    def _view(self, state: State) -> dict[str, Any]:
        if "found" not in state:
            return {"shown": None}
        shown, explanation = self._shown(state), Explanation(*state["found"])
        known = shown.pair.labels_among(bench_of(state).inventory)
        word, is_link = state["asked"], shown.pair.is_one_sentence
        is_known = word in shown.inventory or word in known
        view = {"shown": shown, "explanation": explanation, "known": known}
        if word == shown.lead or not (known.is_in_text and is_known):
            word = None
        return view | {
            "note_on": lambda word: note_on(word, is_link=is_link) if known.is_in_text else None,
            "against_lead": objection_in(shown.lead, shown) if known.is_in_text else None,
            "asked": word,
            "standing": word and standing_of(word, shown, explanation.balanced),
            "contrast": word and contrast_of(shown.lead, word, is_link=is_link),
        }
