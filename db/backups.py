"""A backup is one SQLite file, whichever database it is of. Both ways work while the app runs."""

import logging
import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pydantic import ValidationError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from connective.errors import TsunagiError, first_problem
from connective.formats.files import working_in
from connective.formats.tables.rows import to_json
from connective.inference.versions.registry import Registry
from connective.inventories.inventory import Connective, definition_of, parse_connective
from connective.inventories.inventory_file import InventoryFile
from connective.runtime.settings import DEFAULT_PROJECT, Settings
from db import backup_checks, backup_files, sqlite_files
from db.database import Database, replace_tables, sqlite_file_of
from db.projects import check_name_is_free, creating_project, deleting_project
from db.schema import CounterRow, OptionRow, PairRow

_OWN_CONNECTIVES = "own_connectives"  # they live in a file, and travel in a backup's options
_COPY = "backup.db"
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

    def add_to(draft: Path) -> None:
        with closing(sqlite3.connect(draft)) as copy, copy:
            copy.executemany(
                "REPLACE INTO options VALUES (?, ?)",
                [(name, to_json(v)) for name, v in options.items()],
            )
        backup_files.start(draft)
        backup_files.pack(draft, settings.folder, files)
        for name in others:
            with (
                TemporaryDirectory(dir=file.parent) as folder,
                closing(Database(settings.of_project(name))) as other,
            ):
                (inner := Path(folder, "projects", f"{name}.db")).parent.mkdir()
                back_up(other, inner)
                backup_files.pack(draft, Path(folder), [inner])

    database.copy_to(file, add_to)


def back_up_and_delete(settings: Settings) -> Path:
    """Remove a project, and return its backup. Its pretraining runs move beside that."""
    with deleting_project(settings) as database:
        back_up(database, kept := settings.new_backup("removed"))
        if any(settings.pretraining.glob("*/*")):
            shutil.move(settings.pretraining, runs_beside(kept))
    return kept


def runs_beside(backup: Path) -> Path:
    """Runs can be of any size, so they don't go inside it."""
    return backup.with_suffix(".pretraining")


def restore(settings: Settings, file: Path, only: str | None = None) -> list[Path]:
    """Put a backup's projects in place, or `only` one. Returns where their old contents went.

    A backup of one project other than the default takes the name `only`, if that is given.
    Nothing changes until the whole backup, and each place that it goes to, has been checked.
    """
    settings.home.mkdir(parents=True, exist_ok=True)
    with working_in(settings.home / "restoring"), _emptied(settings.home / "restoring/new") as new:
        chosen = _choose(_unpack_all(settings, file, new), only, file)
        for name in chosen:
            _check_place(settings.of_project(name), others=set(chosen) - {name})
        kept: dict[str, Path | None] = {}
        # The default project goes last, so that a failure leaves the accounts as they are.
        for name in sorted(chosen, key=lambda name: name == DEFAULT_PROJECT):
            try:
                kept[name] = _put_in_place(settings.of_project(name), chosen[name])
            except (TsunagiError, OSError) as error:
                if not kept:
                    raise
                raise TsunagiError(
                    f"Only {', '.join(kept)} could be restored, and what was there before is in "
                    f"{settings.backups}. {name} failed: {error}"
                ) from error
        return list(filter(None, kept.values()))


class _Unpacked(NamedTuple):
    """A backup's copy, checked and brought up to today's schema, beside the files that it held."""

    project: str
    folder: Path
    has_files: bool
    own_connectives: list[Connective]
    runs: Path

    @classmethod
    def of(cls, settings: Settings, file: Path, folder: Path) -> "_Unpacked":
        folder.mkdir()
        sqlite_files.copy_read_only(file, copy := folder / _COPY)
        if damage := sqlite_files.damage_in(copy):
            raise ValueError(damage)
        if (is_as_written := sqlite_files.matches_checksum(copy)) is False:
            raise ValueError("it has been damaged or edited since it was written")
        has_files = backup_files.unpack(copy, folder)
        with closing(Database(settings.of_project(DEFAULT_PROJECT), copy)) as backup:
            if not is_as_written:
                backup_checks.check_tables(backup)
                backup_checks.check_files(folder)
            with backup.reading() as session:
                options = {row.name: row.value for row in session.scalars(select(OptionRow))}
        name = options[_PROJECT]["name"] if _PROJECT in options else DEFAULT_PROJECT
        own = list(map(parse_connective, options.get(_OWN_CONNECTIVES, {}).values()))
        return cls(settings.of_project(name).project, folder, has_files, own, runs_beside(file))


def _unpack_all(settings: Settings, file: Path, folder: Path) -> list[_Unpacked]:
    """The backup's own project, and then those inside it."""
    if not file.is_file():
        raise TsunagiError(f"There is no file {file}.")
    place, where = folder / "outer", ""
    try:
        found = [_Unpacked.of(settings, file, place)]
        for inner in sorted(place.glob("projects/*.db")):
            place, where = folder / f"project-{inner.stem}", f"in the project {inner.stem}, "
            found.append(_Unpacked.of(settings, inner, place))
            if found[-1].project != inner.stem or inner.stem == found[0].project:
                raise ValueError("the name is wrong")
    except Exception as error:  # an edited file can fail in any library's way
        cause = first_problem(error) if isinstance(error, ValidationError) else str(error)
        cause = cause.replace(str(place / _COPY), file.name).replace(f"{place}{os.sep}", "")
        cause = cause.partition("\n")[0][:300].rstrip(".")
        raise TsunagiError(f"Nothing was restored from {file}: {where}{cause}.") from error
    return found


def _choose(found: list[_Unpacked], only: str | None, file: Path) -> dict[str, _Unpacked]:
    """By the name that each is restored under."""
    by_name = {each.project: each for each in found}
    if not only:
        return by_name
    if DEFAULT_PROJECT not in (only, found[0].project):
        return {only: found[0]}
    if only not in by_name:
        raise TsunagiError(f"{file} holds no project {only}, but {', '.join(by_name)}.")
    return {only: by_name[only]}


def _check_place(settings: Settings, others: set[str]) -> None:
    if settings.project not in (present := settings.project_names()):
        try:
            check_name_is_free(settings.project, [*present, *others])
        except TsunagiError as error:
            raise TsunagiError(
                f"Nothing was restored, as the backup holds {settings.project}. {error}"
            ) from error
    elif not _damaged_database(settings):
        with closing(Database(settings)) as database, database.writing():
            pass  # it may be read-only, out of reach, or from a newer release


def _put_in_place(settings: Settings, new: _Unpacked) -> Path | None:
    """Writers wait from before the present contents are backed up until the new ones are in."""
    kept, exists = None, settings.project in settings.project_names()
    if exists and (damaged := _damaged_database(settings)):
        kept = _move_away(damaged, settings)
    with (
        closing(Database(settings, new.folder / _COPY)) as backup,
        closing(Database(settings)) if exists else creating_project(settings) as database,
        backup.reading() as source,
        ExitStack() as until_committed,
        database.writing() as target,
    ):
        # On a server, a project's tables can outlast its folder.
        if not kept and (exists or target.scalar(select(PairRow.id).limit(1))):
            back_up(database, kept := settings.new_backup("before-restore"))
        _replace_rows(source, target)
        if kept:
            until_committed.enter_context(_telling_what_is_left(settings, kept))
        _replace_files(settings, new, kept or settings.new_backup("restore"))
    return kept


@contextmanager
def _telling_what_is_left(settings: Settings, kept: Path) -> Iterator[None]:
    """A failure takes the rows back, but not the files."""
    try:
        yield
    except (TsunagiError, OSError) as error:
        raise TsunagiError(
            f"{str(error).rstrip('.')}. The labels of {settings.project} were not restored, but "
            f"its versions and other files may have been. What was there before is in {kept}"
        ) from error


def _replace_rows(source: Session, target: Session) -> None:
    replace_tables(source, target, but=_LEFT_ALONE)
    target.execute(delete(OptionRow).where(OptionRow.name.in_([_OWN_CONNECTIVES, _PROJECT])))
    for counter in target.scalars(select(CounterRow)).all():
        counter.last = max(counter.last, source.get_one(CounterRow, counter.name).last)
    target.flush()


def _replace_files(settings: Settings, new: _Unpacked, kept: Path) -> None:
    """A file of connectives that can't be read goes beside `kept`."""
    if _own_connectives(settings) is None:
        settings.own_connectives.replace(kept.with_suffix(".connectives.csv"))
    if (labels := new.folder / settings.label_set.name).exists():
        labels.replace(settings.label_set)
    elif not settings.is_default_project:
        settings.label_set.unlink(missing_ok=True)
    if new.own_connectives:
        InventoryFile(settings).restore(new.own_connectives)
    if new.has_files:
        Registry(settings).replace_with(new.folder / settings.models.name)
    if new.runs.is_dir() and not settings.pretraining.exists():
        shutil.move(new.runs, settings.pretraining)
    if (damaged := new.folder / settings.own_connectives.name).exists():
        copy = kept.with_suffix(".restored-connectives.csv")
        _log.warning("The backup's connectives can't be read. Mend them: %s", damaged.replace(copy))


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


def _damaged_database(settings: Settings) -> Path | None:
    """The project's SQLite file, if it is too damaged to be backed up."""
    file = sqlite_file_of(settings)
    return file if file and file.exists() and sqlite_files.damage_in(file) else None


def _move_away(database: Path, settings: Settings) -> Path:
    kept = settings.new_backup("before-restore")
    for suffix in "", "-wal", "-shm", "-journal":
        if (part := Path(f"{database}{suffix}")).exists():
            shutil.move(part, f"{kept}{suffix}")
    if settings.models.exists():
        shutil.copytree(settings.models, kept.with_suffix(".models"))
    if not settings.is_default_project and settings.label_set.exists():
        shutil.copyfile(settings.label_set, kept.with_suffix(".labels.csv"))
    return kept
