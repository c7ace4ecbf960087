"""Backing up and restoring."""

from pathlib import Path

from db import backups
from workbench.bench import Workbench
from workbench.rights import Role, action


@action(Role.OPERATOR)
def back_up(bench: Workbench, file: Path | None) -> Path:
    database = bench.project.database
    backups.back_up(database, file := file or database.settings.new_backup("backup"))
    return file


@action(Role.OPERATOR)
def restore(bench: Workbench, file: Path) -> Path:
    """Returns where the present contents went. The database may be too damaged to open."""
    return backups.restore(bench.project.settings, file)
