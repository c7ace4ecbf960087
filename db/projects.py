"""Projects. Each has a folder and a database of its own, so no query can reach another's pairs."""

import shutil
import uuid
from contextlib import closing
from typing import Literal

from sqlalchemy.schema import DropSchema

from connective.errors import TsunagiError
from connective.label_sets import LabelSet
from connective.settings import Settings
from db.database import Database, postgresql_schema_of
from db.jobs import JobStore
from db.schema import OptionRow

Membership = Literal["annotator", "lead"]
_MEMBERS = "members"


def create_project(settings: Settings, labels: LabelSet | None = None) -> None:
    # Some file systems don't tell Pilot from pilot.
    for name in settings.project_names():
        if name.casefold() == settings.project.casefold():
            raise TsunagiError(f"There is a project {name} already.")
    settings.folder.mkdir(parents=True, exist_ok=True)
    settings.label_set.unlink(missing_ok=True)  # of a creation that was cut off
    if labels:
        labels.write(settings.label_set)
    Database(settings).close()
    settings.project_mark.write_text(uuid.uuid4().hex)


def delete_project(settings: Settings) -> None:
    """With its labels, versions and runs. A job that is working on it is stopped."""
    with closing(Database(settings)) as database:
        jobs = JobStore(database)
        for job in jobs.recent(1):
            jobs.cancel() or jobs.pause(job.options["run"])
        if not database.is_sqlite:
            with database.writing() as session:
                session.execute(DropSchema(str(postgresql_schema_of(settings)), cascade=True))
    # Renamed first, so that a kill leaves nothing for a new project of this name to find.
    shutil.rmtree(settings.folder.rename(settings.folder.with_name(f".{uuid.uuid4().hex}")))


def members_of(database: Database) -> dict[str, Membership] | None:
    """None: every account, which is how the default project starts."""
    with database.reading() as session:
        row = session.get(OptionRow, _MEMBERS)
    return dict(row.value) if row else None if database.settings.is_default_project else {}


def set_membership(
    database: Database, name: str, membership: Membership | None, everyone: list[str]
) -> None:
    """None takes them out. A project that was open to `everyone` keeps the others."""
    with database.writing() as session:
        row = session.get(OptionRow, _MEMBERS)
        usual = dict.fromkeys(everyone, "annotator") if database.settings.is_default_project else {}
        members = (row.value if row else usual) | {name: membership}
        session.merge(OptionRow(name=_MEMBERS, value={n: m for n, m in members.items() if m}))
