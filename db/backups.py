"""A backup is one SQLite file, whichever database it is of. Both ways work while the app runs."""

import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import delete, select

from connective.errors import TsunagiError
from connective.formats.files import replacing, working_in
from connective.formats.tables.rows import to_json
from connective.inference.versions.registry import Registry
from connective.inventory import Connective, definition_of, parse_connective
from connective.inventory_file import InventoryFile
from connective.settings import Settings
from db import backup_files
from db.database import Database, replace_tables, sqlite_file_of
from db.schema import CounterRow, OptionRow

_OWN_CONNECTIVES = "own_connectives"  # they live in a file, and travel in a backup's options
_LEFT_ALONE = {"alembic_version", "jobs", "counters"}  # a running job goes on
_log = logging.getLogger(__name__)


def back_up(database: Database, file: Path) -> None:
    if file.exists():
        raise TsunagiError(f"{file} exists already. Give the backup a new name.")
    own = _own_connectives(database.settings)
    with replacing(file) as draft:
        database.copy_to(draft)
        with closing(sqlite3.connect(draft)) as copy, copy:
            definitions = to_json({c.word: definition_of(c) for c in own or ()})
            copy.execute("REPLACE INTO options VALUES (?, ?)", (_OWN_CONNECTIVES, definitions))
        try:
            backup_files.pack(database.settings, draft, own_connectives=own is None)
        except sqlite3.Error as error:
            raise TsunagiError(f"Can't write {file}: {error}.") from error


def restore(settings: Settings, file: Path) -> Path:
    """Put a backup's contents in place. Returns where the old ones went.

    The database changes in one transaction, and the model versions after it.
    """
    if damage := _damage_in(file):
        raise TsunagiError(f"{file} is not a whole Tsunagi backup: {damage}.")
    settings.home.mkdir(parents=True, exist_ok=True)
    with working_in(settings.home / "restoring"), _emptied(settings.home / "restoring/new") as new:
        # Opening it may migrate it, which the user's own file is spared.
        copy = Path(shutil.copyfile(file, new / "backup.db"))
        has_files = backup_files.unpack(copy, new)
        with closing(Database(settings, copy)) as backup:
            kept = _set_aside(settings)
            if _own_connectives(settings) is None:
                settings.own_connectives.replace(kept.with_suffix(".connectives.csv"))
            with closing(Database(settings)) as database:
                _replace_contents(backup, database)
        if has_files:
            Registry(settings).replace_with(new / settings.models.name)
        if (damaged := new / settings.own_connectives.name).exists():
            damaged.replace(damaged_copy := kept.with_suffix(".restored-connectives.csv"))
            _log.warning("The backup's connectives can't be read. Mend them: %s", damaged_copy)
    return kept


@contextmanager
def _emptied(folder: Path) -> Iterator[Path]:
    """Before as well as after, since a restore that was killed leaves its copy."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def _own_connectives(settings: Settings) -> list[Connective] | None:
    """None if their file is damaged, which must not stand in the way of saving the labels."""
    try:
        return InventoryFile(settings).current().own
    except TsunagiError as error:
        _log.warning("%s That file is kept as it is.", error)
        return None


def _replace_contents(backup: Database, database: Database) -> None:
    with backup.reading() as source, database.writing() as target:
        replace_tables(source, target, but=_LEFT_ALONE)
        target.execute(delete(OptionRow).where(OptionRow.name == _OWN_CONNECTIVES))
        for counter in target.scalars(select(CounterRow)).all():
            counter.last = max(counter.last, source.get_one(CounterRow, counter.name).last)
        if (own := source.get(OptionRow, _OWN_CONNECTIVES)) and own.value:
            InventoryFile(database.settings).restore(map(parse_connective, own.value.values()))


def _set_aside(settings: Settings) -> Path:
    """Back the present contents up or, if their file is too damaged for that, move it away."""
    kept, file = settings.new_backup("before-restore"), sqlite_file_of(settings)
    if file and file.exists() and _damage_in(file):
        for suffix in "", "-wal", "-shm", "-journal":
            if (part := Path(f"{file}{suffix}")).exists():
                shutil.move(part, f"{kept}{suffix}")
        if settings.models.exists():
            shutil.copytree(settings.models, kept.with_suffix(".models"))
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
