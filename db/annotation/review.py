"""The votes of several people on the same pairs, for the Review tab."""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta

from sqlalchemy import func, literal_column, select

from db.database import Database
from db.labels.history import DISPUTED, History
from db.labels.ledger import among, read_histories
from db.labels.store import IS_VOTE
from db.schema import LabelEventRow, PairRow, timestamp

MAX_SHARED_PAIRS = 20_000


def shared_votes(database: Database) -> list[dict[str, str]]:
    """{annotator: connective} for each of the newest pairs that have two votes or more."""
    shared = select(PairRow.id).where(PairRow.agreement.is_not(None))
    query = select(LabelEventRow.pair_id, LabelEventRow.annotator, LabelEventRow.connective).where(
        IS_VOTE
    )
    votes: dict[int, dict[str, str]] = defaultdict(dict)
    with database.reading() as session:
        # Sorted here, or the database would walk every pair backwards to find these few.
        ids = sorted(session.scalars(shared))[-MAX_SHARED_PAIRS:]
        for part in among(LabelEventRow.pair_id, ids):
            for pair_id, annotator, word in session.execute(query.where(part)):
                votes[pair_id][annotator] = str(word)
    return list(votes.values())


def labels_by_annotator(database: Database) -> dict[str, int]:
    """Standing votes, most first."""
    query = select(LabelEventRow.annotator, func.count()).where(IS_VOTE)
    with database.reading() as session:
        counts = session.execute(query.group_by(LabelEventRow.annotator))
        return dict(sorted(((name, n) for name, n in counts), key=lambda each: -each[1]))


def disputes(database: Database, offset: int, size: int) -> tuple[int, list[History]]:
    """How many pairs have votes that differ and no ruling, and some of them, oldest first."""
    disputed = select(PairRow.id).where(PairRow.agreement == DISPUTED)
    with database.reading() as session:
        total = session.scalar(disputed.with_only_columns(func.count())) or 0
        ids = session.scalars(disputed.order_by(PairRow.id).offset(offset).limit(size)).all()
        return total, [h for part in among(PairRow.id, ids) for h in read_histories(session, part)]


def labels_by_day(database: Database, days: int) -> dict[str, Counter[date]]:
    """Each person's standing votes of the last `days`, by this machine's calendar. No imports."""
    event, first_day = LabelEventRow, date.today() - timedelta(days=days - 1)
    since = timestamp(datetime.combine(first_day, time.min))
    minute = func.substr(event.labelled_at, literal_column("1"), literal_column("16"))
    query = select(event.annotator, minute, func.count()).where(
        IS_VOTE, event.import_id.is_(None), event.labelled_at >= since
    )
    counts: dict[str, Counter[date]] = defaultdict(Counter)
    with database.reading() as session:
        for name, when, count in session.execute(query.group_by(event.annotator, minute)):
            counts[name][datetime.fromisoformat(f"{when}Z").astimezone().date()] += count
    return counts
