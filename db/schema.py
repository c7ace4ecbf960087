"""The tables. A change here needs a migration in migrations/versions; a test compares the two."""

from datetime import UTC, datetime
from typing import Any
from unicodedata import normalize

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, Text, false, text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


def timestamp(moment: datetime | None = None) -> str:
    """UTC in ISO 8601 at a fixed width, so that text order is time order."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


def searchable(*texts: str) -> str:
    """Without width and case. It is stored, as no SQL does this alike on both databases."""
    return normalize("NFKC", " ".join(texts)).casefold()


def _to_a_pair() -> ForeignKey:
    return ForeignKey("pairs.id", ondelete="CASCADE")


def _index_where_set(table: str, column: str) -> Index:
    is_set = text(f"{column} IS NOT NULL")
    return Index(f"ix_{table}_{column}", column, "id", sqlite_where=is_set, postgresql_where=is_set)


class Table(DeclarativeBase):
    type_annotation_map = {str: Text, float: Double, dict[str, Any]: JSON, list[Any]: JSON}  # noqa: RUF012


class PairRow(Table):
    """Two sentences, in the characters in which they were first stored."""

    __tablename__ = "pairs"
    __table_args__ = (
        Index("ix_pairs_label", "connective", "origin", "split"),
        Index("ix_pairs_queue", "queue_level", "id"),
        _index_where_set("pairs", "agreement"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    first: Mapped[str]
    second: Mapped[str]
    split: Mapped[str]
    extra: Mapped[dict[str, Any]]
    import_id: Mapped[int | None]
    searched_text: Mapped[str] = mapped_column(server_default="")  # both sentences, `searchable`

    # The rest sums up the pair's history (see history.py), so that a million are quick to count.
    current_id: Mapped[int | None]  # no foreign key: two that form a cycle hinder migrations
    connective: Mapped[str | None]
    origin: Mapped[str | None]
    queue_level: Mapped[int | None]  # how many people have labelled it; None: not for the queue
    agreement: Mapped[str | None]  # with two votes or more: agreed, disputed or adjudicated
    searched_labels: Mapped[str] = mapped_column(server_default="")  # every one that stands


class LabelEventRow(Table):
    """One event in a pair's history. Only a purge, or undoing an import, takes one away."""

    __tablename__ = "label_events"
    # `retired_by` is nearly always NULL. Put first, it would tempt SQLite into a scan.
    __table_args__ = (
        Index("ix_label_events_standing", "annotator", "retired_by", "origin", "adjudicated"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    pair_id: Mapped[int] = mapped_column(ForeignKey("pairs.id"), index=True)
    action: Mapped[str]  # label, import, edit, delete or undo
    actor: Mapped[str]  # who made this change, and when
    recorded_at: Mapped[str]
    retired_by: Mapped[int | None]  # the event that took its place; itself, if it never stood
    import_id: Mapped[int | None]

    connective: Mapped[str | None]  # None: this change took labels away and gave none
    also_fits: Mapped[list[Any]]
    note: Mapped[str]
    annotator: Mapped[str]  # whose judgement this is, and when they gave it
    labelled_at: Mapped[str]
    origin: Mapped[str]
    typed: Mapped[str]
    model: Mapped[str]
    model_said: Mapped[str]
    model_probability: Mapped[float | None]
    definitions: Mapped[list[Any]]  # of the user's own connectives that the label names
    blind: Mapped[bool] = mapped_column(server_default=false())
    adjudicated: Mapped[bool] = mapped_column(server_default=false())
    searched: Mapped[str] = mapped_column(server_default="")  # see `Label.searched`


STANDS = LabelEventRow.retired_by.is_(None) & LabelEventRow.connective.is_not(None)


class ImportRow(Table):
    __tablename__ = "imports"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    file: Mapped[str]
    actor: Mapped[str]
    imported_at: Mapped[str]
    added: Mapped[int]


class RepeatRow(Table):
    """An import held a pair, or a label, that was there already. It inherits them on an undo."""

    __tablename__ = "repeats"

    pair_id: Mapped[int] = mapped_column(_to_a_pair(), primary_key=True)
    import_id: Mapped[int] = mapped_column(primary_key=True)
    event_id: Mapped[int] = mapped_column(primary_key=True)  # 0: the pair alone


class ShortlistRow(Table):
    """A pair that is scored and ready to be handed out."""

    __tablename__ = "shortlist"

    pair_id: Mapped[int] = mapped_column(_to_a_pair(), primary_key=True)
    model: Mapped[str]
    priority: Mapped[float]
    bars: Mapped[dict[str, Any]]


class HandoutRow(Table):
    __tablename__ = "handouts"

    pair_id: Mapped[int] = mapped_column(_to_a_pair(), primary_key=True)
    annotator: Mapped[str] = mapped_column(primary_key=True)
    held_until: Mapped[float | None] = mapped_column(index=True)  # 0: let go; None: skipped
    saw_answers: Mapped[bool]


class QuestionRow(Table):
    """A check question: a pair that every annotator gets, and whose ruling is the known answer."""

    __tablename__ = "questions"

    pair_id: Mapped[int] = mapped_column(_to_a_pair(), primary_key=True)


class UserRow(Table):
    __tablename__ = "users"

    name: Mapped[str] = mapped_column(primary_key=True)
    password_hash: Mapped[str]
    is_admin: Mapped[bool]


class TokenRow(Table):
    __tablename__ = "tokens"

    id: Mapped[str] = mapped_column(primary_key=True)
    account: Mapped[str] = mapped_column(ForeignKey("users.name", ondelete="CASCADE"))
    secret_hash: Mapped[str]
    note: Mapped[str]
    made_by: Mapped[str]
    made_at: Mapped[str]


class SuggestionRow(Table):
    """A correction by a demo's visitor. It is no label until an admin accepts it."""

    __tablename__ = "suggestions"

    id: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)
    visitor: Mapped[str]  # a random mark of one visit to the page
    pair_key: Mapped[str]
    first: Mapped[str]
    second: Mapped[str]
    connective: Mapped[str]
    also_fits: Mapped[list[Any]]
    note: Mapped[str]
    made_at: Mapped[str]


class OptionRow(Table):
    __tablename__ = "options"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[dict[str, Any]]


class CounterRow(Table):
    """A table's last number. None is used twice, so an old page can't label the wrong pair."""

    __tablename__ = "counters"

    name: Mapped[str] = mapped_column(primary_key=True)
    last: Mapped[int]


class JobRow(Table):
    __tablename__ = "jobs"

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    options: Mapped[dict[str, Any]]
    state: Mapped[str] = mapped_column(index=True)
    started_at: Mapped[str]
    finished_at: Mapped[str | None]
    # A process number is reused in time; with its start time it names one process.
    pid: Mapped[int]
    process_started: Mapped[float]
    stage: Mapped[str]
    progress: Mapped[float]
    losses: Mapped[list[Any]]
    version: Mapped[str | None]
    outcome_en: Mapped[str]
    outcome_ja: Mapped[str]
