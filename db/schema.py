"""The tables. A change here needs a migration in migrations/versions; a test compares the two."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


def timestamp(moment: datetime | None = None) -> str:
    """UTC in ISO 8601 at a fixed width, so that text order is time order."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


class Table(DeclarativeBase):
    type_annotation_map = {str: Text, dict[str, Any]: JSON, list[Any]: JSON}  # noqa: RUF012


class PairRow(Table):
    """Two sentences, in the characters in which they were first stored."""

    __tablename__ = "pairs"

    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    first: Mapped[str]
    second: Mapped[str]
    split: Mapped[str]
    extra: Mapped[dict[str, Any]]
    # The event in force. It has no foreign key, since two that form a cycle hinder migrations.
    current_id: Mapped[int | None] = mapped_column(index=True)

    events: Mapped[list["EventRow"]] = relationship(back_populates="pair", order_by="EventRow.id")


class EventRow(Table):
    """One step in a pair's history. Rows are only ever added."""

    __tablename__ = "label_events"

    id: Mapped[int] = mapped_column(primary_key=True)
    pair_id: Mapped[int] = mapped_column(ForeignKey("pairs.id"), index=True)
    action: Mapped[str]  # label, import, edit, delete or undo
    actor: Mapped[str]  # who took this step, and when
    recorded_at: Mapped[str]
    replaces_id: Mapped[int | None]  # the event that was in force before

    connective: Mapped[str | None] = mapped_column(index=True)  # None: the pair has no label now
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

    pair: Mapped[PairRow] = relationship(back_populates="events")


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
