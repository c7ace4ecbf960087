"""Tasks for Label Studio, with a model's answers as pre-annotations, and the form to label them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import tee
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from connective.formats.files import replacing
from connective.formats.tables.rows import Row, to_json
from connective.inference.result import Prediction
from connective.inventories.inventory import Inventory
from connective.pairs.pair import Pair
from db.labels.history import History
from db.labels.label import LABEL_KEYS, MINED, Label
from db.transfer.tools.common import OUR_PAIR, without
from db.transfer.tools.label_studio import OUR_LABEL, OUR_LABELS

Predict = Callable[[Iterable[Pair]], Iterator[Prediction]]

_CARRIED = ("source", "document", "before", "after")


def write_tasks(histories: Iterable[History], predict: Predict, path: Path) -> int:
    """A JSON array, a task to a line. Returns the number of tasks.

    Its choices are connectives, so the pairs that are one sentence are left out.
    """
    histories, asked = tee(h for h in histories if not h.pair.is_one_sentence)
    answers, count = predict(replace(history.pair, extra={}) for history in asked), 0
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.write("[")
        for count, (history, answer) in enumerate(zip(histories, answers, strict=True), 1):
            file.write(("\n" if count == 1 else ",\n") + to_json(_task(history, answer)))
        file.write("\n]\n")
    return count


def labelling_config(inventory: Inventory) -> str:
    view = Element("View")
    for name in "first", "second":
        SubElement(view, "Text", name=name, value=f"${name}")
    panel = Element("Panel", value="Also fits / これも可")
    more = SubElement(panel, "View")
    for parent, name, choice in (view, "label", "single"), (more, "also_fits", "multiple"):
        choices = SubElement(
            parent, "Choices", name=name, toName="second", choice=choice, showInline="true"
        )
        for word in *inventory.words, *inventory.special_labels:
            SubElement(choices, "Choice", value=word)
    SubElement(view, "Collapse").append(panel)
    SubElement(view, "TextArea", name="note", toName="second", placeholder="Note / メモ")
    indent(view)
    return tostring(view, encoding="unicode") + "\n"


def _task(history: History, answer: Prediction) -> Row:
    pair, (word, probability) = history.pair, next(iter(answer.bars.items()))
    data = {"first": pair.first, "second": pair.second, OUR_PAIR: history.id}
    prediction = {
        "model_version": f"tsunagi-{Path(answer.model).name}",
        "score": round(probability, 4),
        "result": [_result("label", "choices", choices=[word])],
    }
    task: Row = {
        "data": data | {key: pair.extra[key] for key in _CARRIED if key in pair.extra},
        "predictions": [prediction],
        "annotations": [],
    }
    sent = []
    for _, label in history.standing():
        if label.origin == MINED:  # as an annotation, it would mark the task as done
            task["meta"] = _meta(label)
        else:
            task["annotations"].append(_annotation(label))
            sent.append(_values(label))
    if sent:
        task["data"][OUR_LABELS] = to_json(sent)
    return task


def _annotation(label: Label) -> Row:
    """It has no `completed_by`, since Label Studio refuses a person whom it doesn't know."""
    results = [_result("label", "choices", choices=[label.connective]) | {"meta": _meta(label)}]
    if label.also_fits:
        results.append(_result("also_fits", "choices", choices=label.also_fits))
    if label.note:
        results.append(_result("note", "textarea", text=[label.note]))
    return {"result": results, "ground_truth": label.adjudicated}


def _meta(label: Label) -> Row:
    shown = () if label.origin == MINED else ("also_fits", "note")  # these can be edited there
    return {OUR_LABEL: without(_values(label), *shown)}


def _values(label: Label) -> Row:
    return {key: value for key in LABEL_KEYS if (value := getattr(label, key))}


def _result(name: str, kind: str, **value: list[str]) -> Row:
    return {"from_name": name, "to_name": "second", "type": kind, "value": value}
