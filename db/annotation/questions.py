"""Check questions: pairs with a known answer, by which each person's labels can be scored."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import delete, select

from db.database import Database
from db.labels.history import History
from db.labels.ledger import read_histories
from db.schema import PairRow, QuestionRow

MAX_QUESTIONS = 1000


class Score(NamedTuple):
    right: int
    answered: int


def remove_question(database: Database, pair_id: int) -> None:
    with database.writing() as session:
        session.execute(delete(QuestionRow).where(QuestionRow.pair_id == pair_id))


def question_ids(database: Database) -> set[int]:
    with database.reading() as session:
        return set(session.scalars(select(QuestionRow.pair_id)))


def answer_counts(database: Database) -> Counter[str]:
    """How many questions have each answer."""
    answers = select(PairRow.connective).where(PairRow.id.in_(select(QuestionRow.pair_id)))
    with database.reading() as session:
        return Counter(filter(None, session.scalars(answers)))


def questions(database: Database) -> list[History]:
    """Those whose ruling has been deleted have no known answer, and are left out."""
    with database.reading() as session:
        histories = read_histories(session, PairRow.id.in_(select(QuestionRow.pair_id)))
    return [history for history in histories if history.ruling()]


def scores(histories: list[History]) -> dict[str, Score]:
    """A vote is right if it is the ruling's word, or one that the ruling says also fits."""
    right, answered = Counter[str](), Counter[str]()
    for history in histories:
        if ruling := history.ruling():
            for _, vote in history.votes():
                if vote.annotator not in ("", ruling.annotator):
                    answered[vote.annotator] += 1
                    right[vote.annotator] += vote.connective in ruling.words
    return {name: Score(right[name], count) for name, count in answered.items()}
