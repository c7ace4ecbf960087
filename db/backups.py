"""A backup is one SQLite file, whichever database it is of. Both ways work while the app runs."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import delete, select

from connective.errors import TsunagiError
from connective.files import replacing
from connective.inventory import (
    definition_of,
    load_inventory,
    parse_connective,
    restore_connectives,
)
from connective.settings import Settings
from db.database import Database, replace_tables
from db.schema import CounterRow, OptionRow

_OWN_CONNECTIVES = "own_connectives"  # they live in a file, and travel in a backup's options
_LEFT_ALONE = {"alembic_version", "jobs", "counters"}  # a running job goes on


def back_up(database: Database, file: Path) -> None:
    if file.exists():
        raise TsunagiError(f"{file} exists already. Give the backup a new name.")
    own = {c.word: definition_of(c) for c in load_inventory(database.settings).own}
    with replacing(file) as draft:
        database.copy_to(draft)
        with closing(Database(database.settings, draft)) as copy, copy.writing() as session:
            session.merge(OptionRow(name=_OWN_CONNECTIVES, value=own))


def restore(settings: Settings, file: Path) -> Path:
    """Put a backup's contents in place, in one transaction. Returns where the old ones went."""
    if damage := _damage_in(file):
        raise TsunagiError(f"{file} is not a whole Tsunagi backup: {damage}.")
    settings.home.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=settings.home) as folder:
        # Opening it may migrate it, which the user's own file is spared.
        copy = Path(shutil.copyfile(file, Path(folder) / file.name))
        with closing(Database(settings, copy)) as backup:
            kept = _set_aside(settings)
            with closing(Database(settings)) as database:
                _replace_contents(backup, database)
    return kept


def _replace_contents(backup: Database, database: Database) -> None:
    with backup.reading() as source, database.writing() as target:
        replace_tables(source, target, but=_LEFT_ALONE)
        target.execute(delete(OptionRow).where(OptionRow.name == _OWN_CONNECTIVES))
        for counter in target.scalars(select(CounterRow)).all():
            counter.last = max(counter.last, source.get_one(CounterRow, counter.name).last)
        if (own := source.get(OptionRow, _OWN_CONNECTIVES)) and own.value:
            restore_connectives(database.settings, map(parse_connective, own.value.values()))


def _set_aside(settings: Settings) -> Path:
    """Back the present contents up or, if their file is too damaged for that, move it away."""
    kept, file = settings.new_backup("before-restore"), settings.database_file
    if not settings.database_url and file.exists() and _damage_in(file):
        for part in file.parent.glob(f"{file.name}*"):
            part.rename(str(kept) + part.name.removeprefix(file.name))
    else:
        with closing(Database(settings)) as database:
            back_up(database, kept)
    return kept


def _damage_in(file: Path) -> str | None:
    if not file.is_file():
        return "there is no such file"
    try:
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("SELECT version_num FROM alembic_version, label_events LIMIT 1")
            [verdict] = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error)
    return None if verdict == "ok" else " ".join(verdict.split())
