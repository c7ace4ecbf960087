"""Backing up."""

from pathlib import Path

from connective.formats.outputs import check_outside_the_store
from db import backups
from workbench.bench import Workbench
from workbench.rights import Role, action


@action(Role.OPERATOR)
def back_up(bench: Workbench, file: Path | None, everything: bool) -> Path:
    """This project or, with `everything`, the default one with all the others inside."""
    if file:
        check_outside_the_store(file)
    project = bench.project.default if everything else bench.project
    others = project.settings.project_names()[1:] if everything else []
    backups.back_up(project.database, file := file or project.settings.new_backup("backup"), others)
    return file
