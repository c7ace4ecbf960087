"""Remove a pair so that its text is gone from the history, the database's files and the models."""

from typing import NamedTuple

from sqlalchemy import Text, cast, delete, or_, select

from connective.errors import Message, TsunagiError, joined
from connective.formats.tables.rows import to_json
from connective.japanese.opening import bare
from connective.pairs.pair import Pair
from db.database import Database
from db.jobs import JobStore
from db.labels.ledger import history_of
from db.labels.store import LabelStore
from db.schema import LabelEventRow, PairRow


class Purge(NamedTuple):
    """What still holds the pair, or a part of it."""

    sharing: int  # other pairs that have one of its sentences as their own
    versions: list[str]
    runs: list[str]
    stopped_job: int | None  # one that may have read it

    @property
    def summary(self) -> Message:
        parts = [("Purged.", "消去しました。")]
        if self.sharing:
            parts.append(
                (
                    f"Other pairs that hold one of its sentences, and stay: {self.sharing:,}.",
                    f"同じ文を含むほかの組が{self.sharing:,}件残っています。",
                )
            )
        if self.versions:
            parts.append(
                (
                    "No version recalls it now, but these were trained on it and should be deleted "
                    f"after `tsunagi retrain --model default`: {', '.join(self.versions)}.",
                    f"どのバージョンもこの組を覚えていませんが、{'、'.join(self.versions)} は学習に"
                    "使っています。tsunagi retrain --model default の後に削除してください。",
                )
            )
        if self.runs:
            parts.append(
                (
                    f"These pretraining runs hold its text until deleted: {', '.join(self.runs)}.",
                    f"事前学習 {'、'.join(self.runs)} には、削除するまで文が残ります。",
                )
            )
        if self.stopped_job:
            parts.append(
                (
                    f"Job {self.stopped_job} had read it, and was cancelled.",
                    f"この組を読んでいたジョブ {self.stopped_job} は中止しました。",
                )
            )
        return joined(*parts)


def stored_id(store: LabelStore, pair: Pair) -> int:
    """The second sentence may still have its connective."""
    without = Pair(pair.first, bare(pair.second, store.inventory_file.current()))
    with store.database.reading() as session:
        keys = *reversed(pair.keys), *reversed(without.keys)  # the closest wording first
        for key in *keys, without.as_one_sentence().key:
            if pair_id := session.scalar(select(PairRow.id).where(PairRow.key == key)):
                return pair_id
    raise TsunagiError("No such pair is stored.", "その文の組は保存されていません。")


def purge(store: LabelStore, pair_id: int) -> Purge:
    from db.labels import traces  # which needs numpy

    database, inventory = store.database, store.inventory_file.current()
    settings = database.settings
    with database.writing() as session:
        history = history_of(session, pair_id)
        pair, labelled_at = history.pair, [s.recorded_at for s in history.events if s.label]
        session.execute(delete(LabelEventRow).where(LabelEventRow.pair_id == pair_id))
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
