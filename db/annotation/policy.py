"""How the team labels. An admin sets it on the Annotate tab."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from sqlalchemy import delete, select

from connective.errors import FieldError, Message
from connective.japanese.text import fold
from db.database import Database
from db.schema import OptionRow, ShortlistRow

Strategy = Literal["informative", "random", "in_order"]

MAX_LABELS_PER_PAIR = 9
_STORED = select(OptionRow.value).where(OptionRow.name == "policy")  # each label reads it often


def _as_typed(value: object) -> object:
    """A form's number may be in full-width digits, have commas, or be left empty."""
    return fold(value).replace(",", "") or 0 if isinstance(value, str) else value


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True)

    strategy: Strategy = "informative"
    blind: bool = False
    labels_per_pair: Annotated[
        int, Field(ge=1, le=MAX_LABELS_PER_PAIR), BeforeValidator(_as_typed)
    ] = 1
    # After so many labels; 0 is never.
    retrain_every: Annotated[int, Field(ge=0, le=1_000_000), BeforeValidator(_as_typed)] = 0
    # One pair in so many is a check question, while any is left.
    question_every: Annotated[int, Field(ge=1, le=1000), BeforeValidator(_as_typed)] = 10
    guidelines: Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")] = ""

    @classmethod
    def parse(cls, values: dict[str, Any]) -> "Policy":
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            field = str(error.errors()[0]["loc"][0])
            raise FieldError(field, *_ALLOWED[field]) from error


_ALLOWED = {
    "strategy": Message(
        f"The order is one of {', '.join(get_args(Strategy))}.", "出題の順が不正です。"
    ),
    "blind": Message("The mode is blind or assisted.", "表示の設定が不正です。"),
    "labels_per_pair": Message(
        f"Give a whole number: from 1 to {MAX_LABELS_PER_PAIR} people can label each pair.",
        f"1組あたりの人数は 1 から {MAX_LABELS_PER_PAIR} の整数にしてください。",
    ),
    "retrain_every": Message(
        "Give a whole number: retrain after 1 to 1,000,000 labels, or 0 for never.",
        "再学習の間隔は 1 から 1,000,000 の整数、または 0（しない）にしてください。",
    ),
    "question_every": Message(
        "Give a whole number from 1 to 1,000.", "1 から 1,000 の整数にしてください。"
    ),
    "guidelines": Message(
        "The guidelines hold up to 20,000 characters, and no NUL or broken one.",
        "指針は20,000文字までです。NUL 文字や壊れた文字は使えません。",
    ),
}


def read_policy(database: Database) -> Policy:
    with database.reading() as session:
        return Policy.parse(session.connection().scalar(_STORED) or {})


def set_policy(database: Database, policy: Policy) -> None:
    is_reordered = policy.strategy != read_policy(database).strategy
    with database.writing() as session:
        session.merge(OptionRow(name="policy", value=policy.model_dump()))
        if is_reordered:
            session.execute(delete(ShortlistRow))
