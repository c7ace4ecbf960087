"""Making and removing projects, and choosing their members."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from connective.errors import TsunagiError
from connective.inventories.label_sets import PRESETS, read_label_set
from db import backups, projects
from db.accounts import Accounts
from db.projects import Membership
from workbench.bench import Workbench
from workbench.project import Project
from workbench.rights import Role, action


class ProjectSummary(NamedTuple):
    name: str
    labels: int | None  # the size of its own label set; None for connectives
    labelled_pairs: int
    members: dict[str, Membership] | None
    live: str


@action(Role.OPERATOR)
def add_project(bench: Workbench, name: str, labels: str | None) -> int | None:
    """`labels` is a file or a preset's name. Returns how many labels that holds."""
    settings, label_set = bench.project.settings.of_project(name), None
    if labels is not None:
        if not Path(labels).is_file() and labels.lower() not in PRESETS:
            raise TsunagiError(
                f"There is no file {labels}, nor such a preset: {', '.join(PRESETS)}."
            )
        label_set = read_label_set(
            Path(labels) if Path(labels).is_file() else PRESETS[labels.lower()]
        )
    projects.create_project(settings, label_set)
    return len(label_set) if label_set else None


@action(Role.OPERATOR)
def list_projects(bench: Workbench) -> list[ProjectSummary]:
    summaries = []
    for name in bench.project.settings.project_names():
        project = Project(bench.project.settings.of_project(name))
        inventory = project.inventory_file.current()
        with closing(project.database) as database:
            size, pairs = (
                len(inventory.own_labels) or None,
                sum(project.store.counts().values()),
            )
            summaries.append(
                ProjectSummary(name, size, pairs, projects.members_of(database), project.live)
            )
    return summaries


@action(Role.OPERATOR)
def remove_project(bench: Workbench) -> tuple[Path, Path | None]:
    """Returns the backup that is made first, and where any pretraining runs went."""
    if (settings := bench.project.settings).is_default_project:
        raise TsunagiError("The default project holds the accounts, and can't be removed.")
    runs = backups.runs_beside(kept := backups.back_up_and_delete(settings))
    return kept, runs if runs.exists() else None


@action(Role.ADMIN)
def list_members(bench: Workbench) -> dict[str, Membership | None]:
    """Every account but the admins', who lead all projects. None: not a member."""
    members = projects.members_of(bench.project.database)
    return {
        name: "annotator" if members is None else members.get(name) for name in _annotators(bench)
    }


@action(Role.ADMIN)
def set_member(bench: Workbench, name: str, membership: Membership | None) -> None:
    if name not in (names := _annotators(bench)):
        raise TsunagiError(
            f"{name} has no annotator's account. Admins are in every project already.",
            f"{name} という作業者のアカウントはありません。管理者は全プロジェクトに参加済みです。",
        )
    projects.set_membership(bench.project.database, name, membership, names)


def _annotators(bench: Workbench) -> list[str]:
    return [
        name for name, is_admin in Accounts(bench.project.default.database).all() if not is_admin
    ]
