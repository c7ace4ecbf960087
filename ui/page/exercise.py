"""A pasted exercise on the Predict tab: what was read, and an answer for each blank."""

from connective.inference.result import Prediction
from ui.page.panel import Fields, State


def answered(prediction: Prediction) -> State:
    """The tab's state. Its bars take a label, which only a blank between two sentences can have."""
    if prediction.blank is None:
        return {"prediction": prediction.as_row()}
    rows = [each.as_row() for each in prediction.blanks or [prediction]]
    is_a_pair = not (prediction.blanks or prediction.is_inside)
    return {"exercise": rows} | ({"prediction": rows[0]} if is_a_pair else {})


def open_blank(state: State, fields: Fields) -> State:
    """Put one of several blanks in the tab's bars."""
    number = int(fields["number"])
    return state | {"prediction": state["exercise"][number], "opened": number}
