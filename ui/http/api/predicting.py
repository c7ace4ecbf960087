"""`/predict`: a pair in and a prediction out, or a list of each."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from connective.formats.tables.rows import Row
from connective.inference.result import Certainty
from connective.inventories.asking import USUAL, Asking, Prior
from connective.inventories.inventory import InventoryName
from connective.pairs.pair import Pair
from ui.http.api.common import Bench, InProject, OpenRow
from workbench.models import predicting

MAX_PAIRS = 256

router = APIRouter(tags=["predict"])


class Options(InProject):
    inventory: InventoryName = Field(
        USUAL.inventory, description="All connectives, the paper's 21, or links in one sentence."
    )
    prior: Prior = Field(USUAL.prior, description="How much a connective's frequency counts.")


class AskedPair(OpenRow):
    """Any other key comes back in the prediction."""

    first: str = Field(description="The first sentence, or a whole exercise with its blanks.")
    second: str = ""
    candidates: list[str] | str | None = Field(None, description="The words to choose among.")


class Prediction(BaseModel):
    """That of an exercise with several blanks is the first one's, and has all under `blanks`."""

    model_config = ConfigDict(extra="allow")

    first: str
    second: str
    probabilities: dict[str, float] = Field(description="Likeliest first. They sum to 1.")
    groups: dict[str, float]
    model: str
    certainty: Certainty
    no_connective: float | None


_ONE = {"first": "雨が降った。", "second": "試合は中止になった。"}
_EXAMPLES: dict[str, Any] = {
    "a pair": {"value": _ONE},
    "a batch": {
        "value": [_ONE | {"id": 1}, {"first": "犬が好き。", "second": "猫は嫌い。", "id": 2}]
    },
}
Asked = Annotated[
    Annotated[AskedPair, Tag("pair")]
    | Annotated[list[AskedPair], Field(max_length=MAX_PAIRS), Tag("pairs")],
    Discriminator(lambda body: "pairs" if isinstance(body, list) else "pair"),
    Body(openapi_examples=_EXAMPLES),
]


@router.post("/predict", response_model=Prediction | list[Prediction])
async def predict(
    request: Request, bench: Bench, options: Annotated[Options, Query()], asked: Asked
) -> Row | list[Row]:
    """How likely each connective, or each of the project's labels, is between two sentences."""
    lanes, asking = request.app.state, Asking(options.inventory, options.prior)
    if isinstance(asked, AskedPair):
        arguments = asked.first, asked.second, asking, asked.candidates
        answer = await lanes.single_pairs.run(predicting.predict, bench, *arguments)
        return _with_keys_of(asked, answer.as_row())
    pairs = [
        Pair(p.first, p.second, extra=p.model_dump(include={"candidates"}, exclude_none=True))
        for p in asked
    ]
    answers = await lanes.batches.run(predicting.predict_batch, bench, pairs, asking)
    return [_with_keys_of(pair, a.as_row()) for pair, a in zip(asked, answers, strict=True)]


def _with_keys_of(pair: AskedPair, prediction: Row) -> Row:
    return (pair.model_extra or {}) | prediction
