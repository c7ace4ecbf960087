"""Remove a pair so that its text is gone from the history, the database's files and the models."""

from typing import NamedTuple

from sqlalchemy import Text, cast, delete, or_, select

from connective.errors import TsunagiError
from connective.formats.tables.rows import to_json
from connective.inventory import load_inventory
from connective.japanese.opening import bare
from connective.pairs import Pair
from db.database import Database
from db.jobs import JobStore
from db.labels.ledger import history_of
from db.schema import EventRow, PairRow


class Purge(NamedTuple):
    """What still holds the pair, or a part of it."""

    sharing: int  # other pairs that have one of its sentences as their own
    versions: list[str]
    runs: list[str]
    stopped_job: int | None  # one that may have read it


def stored_id(database: Database, pair: Pair) -> int:
    """The second sentence may still have its connective."""
    without = Pair(pair.first, bare(pair.second, load_inventory(database.settings)))
    with database.reading() as session:
        for key in pair.key, without.key:
            if pair_id := session.scalar(select(PairRow.id).where(PairRow.key == key)):
                return pair_id
    raise TsunagiError("No such pair is stored.", "その文の組は保存されていません。")


def purge(database: Database, pair_id: int) -> Purge:
    from db.labels import traces  # which needs numpy

    settings, inventory = database.settings, load_inventory(database.settings)
    with database.writing() as session:
        history = history_of(session, pair_id)
        pair, labelled_at = history.pair, [s.recorded_at for s in history.steps if s.label]
        session.execute(delete(EventRow).where(EventRow.pair_id == pair_id))
        session.execute(delete(PairRow).where(PairRow.id == pair_id))

        sentences, sharing = (bare(pair.first, inventory).strip(), pair.second.strip()), 0
        texts = PairRow.first, PairRow.second, cast(PairRow.extra, Text)
        spellings = {*sentences, *(to_json(sentence)[1:-1] for sentence in sentences)}
        mentions = or_(*(text.contains(s, autoescape=True) for text in texts for s in spellings))
        for row in session.scalars(select(PairRow).where(mentions)):
            sharing += any(text.endswith(sentences) for text in (row.first, row.second))
            row.extra = {  # a mined neighbour keeps them as its context
                key: value
                for key, value in row.extra.items()
                if key not in ("before", "after") or not str(value).endswith(sentences)
            }
    stopped_job = JobStore(database).cancel()
    traces.erase_vectors(settings, pair)
    runs = traces.runs_holding(settings, pair)
    since = min(labelled_at) if labelled_at and history.split == "train" else None
    versions = traces.forget_in_versions(settings, pair, since, runs)
    _rewrite_files(database)
    return Purge(sharing, versions, runs, stopped_job)


def _rewrite_files(database: Database) -> None:
    """A deleted row's bytes stay in free pages, and in the log, until those are written anew."""
    if not database.is_sqlite:
        database.outside_a_transaction("VACUUM FULL ANALYZE pairs, label_events")
        return
    database.outside_a_transaction("VACUUM")
    is_busy, *_ = database.outside_a_transaction("PRAGMA wal_checkpoint(TRUNCATE)")
    if is_busy:
        raise TsunagiError(
            "The pair is removed, but a reader keeps its text in the log until Tsunagi stops.",
            "文の組は削除しましたが、読み出し中の処理があるため、終了するまでログに文が残ります。",
        )
