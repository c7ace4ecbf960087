"""How a version came to be: a model for each kind of version."""

import re
from math import isnan
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat

RUN_NAME = re.compile(r"p\d+")  # of a pretraining run, which a version may have as its parent

_Name = Annotated[str, Field(pattern=r"^\w{1,40}$")]


class Notes(BaseModel):
    """What a version of any kind may have."""

    model_config = ConfigDict(frozen=True)

    thresholds: dict[_Name, FiniteFloat] = {}  # Check's, where they were measured
    temperature: FiniteFloat | None = None  # that calibration found
    root: str | None = None  # the model that Retrain first started from, if that is known
    scores: dict[_Name, float] = {}  # the gate's figures
    passed: bool = False  # the gate
    labels_digest: str | None = ""  # of the labels that it was made from; None after a purge
    holds_purged: bool = False  # its weights may have learned a pair that was purged since


class Built(Notes):
    """By `tsunagi build`, as the shipped models are."""

    kind: Literal["built"] = "built"
    training_pairs: int = 0
    epochs: int = 0
    distilled_pairs: int = 0


class Retrained(Notes):
    kind: Literal["retrained"] = "retrained"
    parent: str = ""  # the model that it was trained from
    created_at: str = ""
    recalls: bool = True  # a version of format 1 has no memory
    unrecorded_training: tuple[str, str] = ("", "")  # see `Registry.unrecorded_training`


class Pretrained(Notes):
    """A pretraining run's model, which was then taught the connectives."""

    kind: Literal["pretrained"] = "pretrained"
    parent: str = ""  # the run
    created_at: str = ""


class Imported(Notes):
    """From a shared file."""

    kind: Literal["imported"] = "imported"
    file: str = ""  # its name, where that was recorded
    imported_at: str = ""


class Damaged(Notes):
    """Stands for notes that can't be read. It is never stored."""

    cause: str


def _upgraded(notes: Any) -> Any:
    """Formats 1 to 3 name no kind, which follows from the keys that they have."""
    if not isinstance(notes, dict) or "kind" in notes:
        return notes
    if isinstance(scores := notes.get("scores"), dict):
        notes = notes | {"scores": {name: v for name, v in scores.items() if v is not None}}
    if isinstance(thresholds := notes.get("thresholds"), dict):  # one was NaN if no pair was hard
        measured = {k: v for k, v in thresholds.items() if not (isinstance(v, float) and isnan(v))}
        notes = notes | {"thresholds": measured}
    if notes.get("imported") or "parent" not in notes:
        is_shared = notes.keys() & {"imported", "scores", "root"}
        return notes | {"kind": "imported" if is_shared else "built"}
    if "root" in notes:
        return notes | {"kind": "retrained"}
    if RUN_NAME.fullmatch(str(notes["parent"])):
        return notes | {"kind": "pretrained"}
    # Format 1 kept no record of its labels, and its default model is now called fast.
    return notes | {
        "kind": "retrained",
        "parent": "fast" if notes["parent"] == "default" else notes["parent"],
        "recalls": False,
        "unrecorded_training": (notes.get("created_at", ""), ""),
    }


StoredNotes = Annotated[
    Built | Retrained | Pretrained | Imported,
    Field(discriminator="kind"),
    BeforeValidator(_upgraded),
]
