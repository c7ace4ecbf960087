"""Projects. Each has a folder and a database of its own, so no query can reach another's pairs."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Literal

from sqlalchemy.schema import DropSchema

from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.inventories.label_sets import LabelSet
from connective.runtime.settings import DEFAULT_PROJECT, Settings
from db.accounts import Accounts
from db.database import Database, postgresql_schema_of, sqlite_file_of
from db.jobs import JobStore
from db.schema import OptionRow

Membership = Literal["annotator", "lead"]
_MEMBERS = "members"
_REMOVED = "removed"  # the name that a project's mark takes, until its folder is gone


def check_name_is_free(name: str, taken: Iterable[str]) -> None:
    # Some file systems don't tell Pilot from pilot.
    for other in taken:
        if other.casefold() == name.casefold():
            raise TsunagiError(
                f"There is a project {other} already.", f"プロジェクト {other} はすでにあります。"
            )


def create_project(settings: Settings, labels: LabelSet | None = None) -> None:
    with creating_project(settings):
        if labels:
            labels.write(settings.label_set)


@contextmanager
def creating_project(settings: Settings) -> Iterator[Database]:
    """Nobody else can open the project until the block has filled it."""
    check_name_is_free(settings.project, settings.project_names())
    if (settings.folder / _REMOVED).exists():  # by a removal that was cut off
        _erase(settings)
    settings.folder.mkdir(parents=True, exist_ok=True)
    settings.label_set.unlink(missing_ok=True)  # of a creation that was cut off
    with closing(Database(settings, is_new_project=True)) as database:
        yield database
    with replacing(settings.project_mark) as draft:
        draft.write_text(uuid.uuid4().hex)


@contextmanager
def deleting_project(settings: Settings) -> Iterator[Database]:
    """The block saves what is to be kept. Writers wait for it, and then find the project gone.

    A job that is working on the project is stopped first.
    """
    with closing(Database(settings)) as database:
        jobs = JobStore(database)
        if job := jobs.running():
            jobs.stop(job.id)
        with database.writing():
            yield database
            settings.project_mark.replace(settings.folder / _REMOVED)
    _erase(settings)


def _erase(settings: Settings) -> None:
    if sqlite_file_of(settings) is None:
        schema = str(postgresql_schema_of(settings))
        with (
            closing(Database(settings.of_project(DEFAULT_PROJECT))) as database,
            database.writing() as session,
        ):
            session.execute(DropSchema(schema, cascade=True, if_exists=True))
    # Renamed first, so that a kill leaves nothing for a new project of this name to find.
    shutil.rmtree(settings.folder.rename(settings.folder.with_name(f".{uuid.uuid4().hex}")))


def members_of(database: Database) -> dict[str, Membership] | None:
    """None: every account, which is how the default project starts."""
    with database.reading() as session:
        row = session.get(OptionRow, _MEMBERS)
    return dict(row.value) if row else None if database.settings.is_default_project else {}


def memberships(database: Database, accounts: Accounts) -> dict[str, Membership | None]:
    """Of every account but the admins', who lead all projects. None: not a member."""
    members = members_of(database)
    names = (name for name, is_admin in accounts.all() if not is_admin)
    return {name: "annotator" if members is None else members.get(name) for name in names}


def set_membership(
    database: Database, name: str, membership: Membership | None, everyone: list[str]
) -> None:
    """None takes them out. A project that was open to `everyone` keeps the others."""
    with database.writing() as session:
        row = session.get(OptionRow, _MEMBERS)
        usual = dict.fromkeys(everyone, "annotator") if database.settings.is_default_project else {}
        members = (row.value if row else usual) | {name: membership}
        session.merge(OptionRow(name=_MEMBERS, value={n: m for n, m in members.items() if m}))
