"""A backup is one SQLite file, whichever database it is of. Both ways work while the app runs."""

import logging
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sqlalchemy import delete, select

from connective.errors import TsunagiError
from connective.formats.files import replacing, working_in
from connective.formats.tables.rows import to_json
from connective.inference.versions.registry import Registry
from connective.inventory import Connective, definition_of, parse_connective
from connective.inventory_file import InventoryFile
from connective.settings import DEFAULT_PROJECT, Settings
from db import backup_files
from db.database import Database, replace_tables, sqlite_file_of
from db.projects import create_project
from db.schema import CounterRow, OptionRow

_OWN_CONNECTIVES = "own_connectives"  # they live in a file, and travel in a backup's options
_PROJECT = "project"  # whose backup it is
# A running job goes on. Tokens end with the accounts that are replaced, so no revoked one returns.
_LEFT_ALONE = {"alembic_version", "jobs", "counters", "tokens"}
_log = logging.getLogger(__name__)


def back_up(database: Database, file: Path, others: Sequence[str] = ()) -> None:
    """One project, with a backup of each of the `others` inside it."""
    if file.exists():
        raise TsunagiError(f"{file} exists already. Give the backup a new name.")
    settings = database.settings
    own, files = _own_connectives(settings), Registry(settings).files()
    # A file of connectives that is too damaged to be read goes as it stands.
    files += [
        f
        for f in (
            [settings.own_connectives] * (own is None)
            + [settings.label_set] * (not settings.is_default_project)
        )
        if f.exists()
    ]
    definitions = {connective.word: definition_of(connective) for connective in own or ()}
    options = {_OWN_CONNECTIVES: definitions, _PROJECT: {"name": settings.project}}
    with replacing(file) as draft:
        database.copy_to(draft)
        try:
            with closing(sqlite3.connect(draft)) as copy, copy:
                copy.executemany(
                    "REPLACE INTO options VALUES (?, ?)",
                    [(name, to_json(v)) for name, v in options.items()],
                )
            backup_files.pack(draft, settings.folder, files)
            for name in others:
                with (
                    TemporaryDirectory(dir=file.parent) as folder,
                    closing(Database(settings.of_project(name))) as other,
                ):
                    (inner := Path(folder, "projects", f"{name}.db")).parent.mkdir()
                    back_up(other, inner)
                    backup_files.pack(draft, Path(folder), [inner])
        except sqlite3.Error as error:
            raise TsunagiError(f"Can't write {file}: {error}.") from error


def restore(settings: Settings, file: Path, only: str | None = None) -> list[Path]:
    """Put a backup's projects in place, or `only` one. Returns where their old contents went.

    A backup of one project other than the default takes the name `only`, if that is given.
    """
    if damage := _damage_in(file):
        raise TsunagiError(f"{file} is not a whole Tsunagi backup: {damage}.")
    settings.home.mkdir(parents=True, exist_ok=True)
    with working_in(settings.home / "restoring"), _emptied(settings.home / "restoring/new") as new:
        outer = _Unpacked.of(settings, file, new / "outer")
        found = {outer.project: outer}
        for inner in sorted(outer.folder.glob("projects/*.db")):
            if damage := _damage_in(inner):
                raise TsunagiError(f"The project {inner.stem} in {file} is damaged: {damage}.")
            found[inner.stem] = _Unpacked.of(settings, inner, new / f"project-{inner.stem}")
        if only and DEFAULT_PROJECT not in (only, outer.project):
            found = {only: outer}
        elif only and only not in found:
            raise TsunagiError(f"{file} holds no project {only}, but {', '.join(found)}.")
        kept = (
            _put_in_place(settings.of_project(name), found[name])
            for name in ([only] if only else found)
        )
        return list(filter(None, kept))


class _Unpacked(NamedTuple):
    """A backup's copy, brought up to today's schema, beside the files that it held."""

    project: str
    folder: Path
    has_files: bool

    @classmethod
    def of(cls, settings: Settings, file: Path, folder: Path) -> "_Unpacked":
        folder.mkdir()
        copy = Path(shutil.copyfile(file, folder / "backup.db"))
        has_files = backup_files.unpack(copy, folder)
        with (
            closing(Database(settings.of_project(DEFAULT_PROJECT), copy)) as backup,
            backup.reading() as session,
        ):
            row = session.get(OptionRow, _PROJECT)
            return cls(row.value["name"] if row else DEFAULT_PROJECT, folder, has_files)


def _put_in_place(settings: Settings, new: _Unpacked) -> Path | None:
    """The database changes in one transaction, and the model versions after it."""
    kept = None
    if settings.project in settings.project_names():
        kept = _set_aside(settings)
        if _own_connectives(settings) is None:
            settings.own_connectives.replace(kept.with_suffix(".connectives.csv"))
    else:
        create_project(settings)
    if (labels := new.folder / settings.label_set.name).exists():
        labels.replace(settings.label_set)
    elif not settings.is_default_project:
        settings.label_set.unlink(missing_ok=True)
    with (
        closing(Database(settings, new.folder / "backup.db")) as backup,
        closing(Database(settings)) as database,
    ):
        _replace_contents(backup, database)
    if new.has_files:
        Registry(settings).replace_with(new.folder / settings.models.name)
    if (damaged := new.folder / settings.own_connectives.name).exists():
        copy = (kept or settings.new_backup("restore")).with_suffix(".restored-connectives.csv")
        _log.warning("The backup's connectives can't be read. Mend them: %s", damaged.replace(copy))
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
        return InventoryFile(settings).current().own if settings.own_connectives.exists() else []
    except TsunagiError as error:
        _log.warning("%s That file is kept as it is.", error)
        return None


def _replace_contents(backup: Database, database: Database) -> None:
    with backup.reading() as source, database.writing() as target:
        replace_tables(source, target, but=_LEFT_ALONE)
        target.execute(delete(OptionRow).where(OptionRow.name.in_([_OWN_CONNECTIVES, _PROJECT])))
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
