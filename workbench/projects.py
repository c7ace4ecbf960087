"""Making and removing projects, and choosing their members."""

import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from connective.errors import TsunagiError
from connective.formats.tables.rows import Row
from connective.inventories.label_editing import label_set_of
from connective.inventories.label_sets import PRESETS, read_label_set
from db import backups, projects
from db.accounts import Accounts
from db.projects import Membership
from db.transfer.label_rows import parse_columns
from db.transfer.offered_labels import offered_labels
from workbench.bench import Workbench
from workbench.labels.transfer import scratch_folder
from workbench.project import Project
from workbench.rights import Role, action, require_all_projects

_ADDING = threading.Lock()  # or two requests for one name would both find it free


class ProjectSummary(NamedTuple):
    name: str
    labels: int | None  # the size of its own label set; None for connectives
    labelled_pairs: int
    members: dict[str, Membership] | None
    live: str


@action(Role.ADMIN)
def add_project(
    bench: Workbench, name: str, labels: str | Sequence[Row] | None = None
) -> list[str]:
    """`labels` is a preset's name, or a row for each label. Returns the project's own labels."""
    require_all_projects(bench.user)
    settings, label_set = bench.project.settings.of_project(name), None
    if isinstance(labels, str):
        if labels.lower() not in PRESETS:
            raise TsunagiError(
                f"There is no file {labels}, nor such a preset: {', '.join(PRESETS)}."
            )
        label_set = read_label_set(PRESETS[labels.lower()])
    elif labels is not None:
        label_set = label_set_of(labels)
    with _ADDING:
        projects.create_project(settings, label_set)
    return label_set.words if label_set else []


@action(Role.ADMIN)
def offer_labels(bench: Workbench, file: Path, columns: str = "") -> dict[str, list[Row]]:
    """The rows for `add_project`, from each field of the file that could hold its labels."""
    require_all_projects(bench.user)
    return offered_labels(file, parse_columns(columns), scratch_folder(bench))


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
    return projects.memberships(bench.project.database, Accounts(bench.project.default.database))


@action(Role.ADMIN)
def set_member(bench: Workbench, name: str, membership: Membership | None) -> None:
    if name not in (names := list(list_members(bench))):
        raise TsunagiError(
            f"{name} has no annotator's account. Admins are in every project already.",
            f"{name} という作業者のアカウントはありません。管理者は全プロジェクトに参加済みです。",
        )
    if bench.user.is_lead and name == bench.user.name and membership != "lead":
        raise TsunagiError(
            "You can't give up your own lead. Ask an admin or another lead.",
            "自分をリーダーから外すことはできません。管理者かほかのリーダーに依頼してください。",
        )
    projects.set_membership(bench.project.database, name, membership, names)
