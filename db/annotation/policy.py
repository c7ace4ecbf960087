"""How the team labels. An admin sets it on the Annotate tab."""

from dataclasses import asdict, dataclass
from typing import Literal, get_args

from sqlalchemy import delete

from connective.errors import Message, TsunagiError
from connective.japanese.text import check_storable
from db.database import Database
from db.schema import OptionRow, ShortlistRow

Strategy = Literal["informative", "random", "in_order"]

MAX_LABELS_PER_PAIR = 9
_MAX_GUIDELINES = 20_000


@dataclass(frozen=True)
class Policy:
    strategy: Strategy = "informative"
    blind: bool = False
    labels_per_pair: int = 1
    retrain_every: int = 0  # labels; 0 is never
    guidelines: str = ""


def read_policy(database: Database) -> Policy:
    with database.reading() as session:
        row = session.get(OptionRow, "policy")
        return Policy(**row.value) if row else Policy()


def set_policy(database: Database, policy: Policy) -> None:
    check_storable(policy.guidelines, Message("The guidelines' text", "指針"), _MAX_GUIDELINES)
    if policy.strategy not in get_args(Strategy):
        raise TsunagiError(f"The order is one of {', '.join(get_args(Strategy))}.")
    if not 1 <= policy.labels_per_pair <= MAX_LABELS_PER_PAIR:
        raise TsunagiError(
            f"From 1 to {MAX_LABELS_PER_PAIR} people can label each pair.",
            f"1組あたりの人数は 1 から {MAX_LABELS_PER_PAIR} にしてください。",
        )
    if not 0 <= policy.retrain_every <= 1_000_000:
        raise TsunagiError(
            "Retrain after 1 to 1,000,000 labels, or give 0 for never.",
            "再学習の間隔は 1 から 1,000,000 件、または 0（しない）にしてください。",
        )
    is_reordered = policy.strategy != read_policy(database).strategy
    with database.writing() as session:
        session.merge(OptionRow(name="policy", value=asdict(policy)))
        if is_reordered:
            session.execute(delete(ShortlistRow))
