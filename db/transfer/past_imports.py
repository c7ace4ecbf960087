"""The imports that have been made, and taking one out again."""

from sqlalchemy import delete, exists, func, select, union, update
from sqlalchemy.orm import Session

from connective.errors import Message, TsunagiError
from db.database import Database
from db.labels.ledger import changing
from db.schema import CounterRow, ImportRow, LabelEventRow, PairRow, RepeatRow

_CHUNK = 900  # an older SQLite takes 999 parameters in a statement
_IN_BULK = {"synchronize_session": False}


def past_imports(database: Database, limit: int | None = None) -> list[ImportRow]:
    """Newest first."""
    with database.reading() as session:
        return list(session.scalars(select(ImportRow).order_by(ImportRow.id.desc()).limit(limit)))


def undo_import(database: Database, number: int) -> Message:
    """Take out its labels and pairs, but for what another import holds or a person has labelled."""
    with database.writing() as session:
        if (row := session.get(ImportRow, number)) is None:
            if 0 < number <= session.get_one(CounterRow, ImportRow.__tablename__).last:
                return Message(
                    f"Import {number} has been undone already.",
                    f"取り込み {number} は取り消し済みです。",
                )
            raise TsunagiError(f"There is no import {number}.", f"取り込み {number} はありません。")
        session.execute(delete(RepeatRow).where(RepeatRow.import_id == number))
        _pass_to_next_import(session, number)

        its_events, its_pairs = LabelEventRow.import_id == number, PairRow.import_id == number
        by_others = exists().where(
            LabelEventRow.pair_id == PairRow.id, LabelEventRow.import_id.is_distinct_from(number)
        )
        untouched = select(PairRow.id).where(its_pairs, ~by_others)
        for removal in (
            delete(LabelEventRow).where(LabelEventRow.pair_id.in_(untouched)),
            delete(PairRow).where(its_pairs, ~by_others),
        ):
            session.execute(removal, execution_options=_IN_BULK)

        left = union(
            select(LabelEventRow.pair_id).where(its_events), select(PairRow.id).where(its_pairs)
        )
        shared = session.scalars(left).all()
        for start in range(0, len(shared), _CHUNK):
            with changing(session, "") as ledger:
                for history in ledger.of_ids(shared[start : start + _CHUNK]):
                    history.forget(number)
        session.delete(row)
    return Message(
        f"Import {number} ({row.file}) is undone.",
        f"取り込み {number}（{row.file}）を取り消しました。",
    )


def _pass_to_next_import(session: Session, number: int) -> None:
    repeats_event = (RepeatRow.pair_id == LabelEventRow.pair_id) & (
        RepeatRow.event_id == LabelEventRow.id
    )
    for table, repeats in (
        (PairRow, RepeatRow.pair_id == PairRow.id),
        (LabelEventRow, repeats_event),
    ):
        next_import = select(func.min(RepeatRow.import_id)).where(repeats).scalar_subquery()
        passing = update(table).where(table.import_id == number, next_import.is_not(None))
        session.execute(passing.values(import_id=next_import), execution_options=_IN_BULK)
