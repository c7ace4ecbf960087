"""Finding damage in a backup that has no checksum, by all that its contents must agree with.

Each function raises whatever error the damage causes.
"""

import json
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter
from sqlalchemy import JSON, select, text
from sqlalchemy.orm import Session, aliased

from connective.inventories.label_sets import read_label_set
from connective.pairs.pair import Pair
from db.annotation.policy import read_policy
from db.database import Database
from db.projects import Membership, members_of
from db.schema import CounterRow, ImportRow, LabelEventRow, PairRow, Table, searchable

_READ_TOGETHER = 2000


def check_tables(backup: Database) -> None:
    with backup.reading() as session:
        if broken := session.execute(text("PRAGMA foreign_key_check")).first():
            raise ValueError(f"a row of {broken[0]} belongs to nothing")
        _check_types(session)
        _check_pairs(session)
        _check_labels(session)
        for table in PairRow, LabelEventRow, ImportRow:
            if session.get(CounterRow, table.__tablename__) is None:
                raise ValueError(f"the count of its {table.__tablename__} is missing")
    read_policy(backup)
    TypeAdapter(dict[str, Membership] | None).validate_python(members_of(backup))


def check_files(folder: Path) -> None:
    """Those that `folder` was unpacked into."""
    if (labels := folder / "labels.csv").exists():
        read_label_set(labels)
    for file in folder.glob("models/**/*.json"):
        try:
            json.loads(file.read_bytes())
        except ValueError as error:
            raise ValueError(f"{file} can't be read") from error
    for version in folder.glob("models/v*"):
        from connective.inference.versions.portable_encoder import check_weights
        from connective.inference.versions.version import Version  # which needs torch

        if (spec := Version.load(version).spec).bundled:
            check_weights(Path(spec.base))


def _check_types(session: Session) -> None:
    """SQLite lets any column hold any value. Reading a row also decodes its text and its JSON."""
    for table in Table.metadata.sorted_tables:
        for column in table.columns:
            allowed = (dict, list) if isinstance(column.type, JSON) else column.type.python_type
            values = select(column).where(column.is_not(None))
            for value in session.scalars(values.execution_options(yield_per=_READ_TOGETHER)):
                if not isinstance(value, allowed):
                    raise ValueError(f"{column} holds {value!r:.40}")


def _check_pairs(session: Session) -> None:
    """A pair's key is a hash of its sentences, and its label is a copy of one in its history."""
    current = aliased(LabelEventRow)
    pairs = (
        select(PairRow, current.connective, current.searched)
        .outerjoin(current, current.id == PairRow.current_id)
        .execution_options(yield_per=_READ_TOGETHER)
    )
    for pair, connective, searched in session.execute(pairs):
        if (
            pair.key not in Pair(pair.first, pair.second, extra=pair.extra).keys
            or pair.connective != connective
            or (searched or "") not in pair.searched_labels
        ):
            raise ValueError(f"pair {pair.id} isn't as it was stored")


def _check_labels(session: Session) -> None:
    """A label's word, note and annotator are stored a second time, for searching."""
    labels = select(LabelEventRow).where(LabelEventRow.connective.is_not(None))
    for label in session.scalars(labels.execution_options(yield_per=_READ_TOGETHER)):
        datetime.fromisoformat(label.recorded_at)
        if label.searched != searchable(str(label.connective), label.note, label.annotator):
            raise ValueError(f"a label of pair {label.pair_id} isn't as it was stored")
