"""The pretraining runs that the page starts, as background jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connective.errors import Message, TsunagiError
from db.jobs import PRETRAIN, JobStore
from pretrain.electra.recipe import Recipe
from pretrain.electra.record import Figures, stall
from pretrain.experiments.findings import finished_studies, read_findings
from pretrain.jobs import launching
from pretrain.jobs.runs import Runs
from workbench.bench import Workbench
from workbench.models.retraining import Job, recent_jobs
from workbench.rights import Role, action

_JOBS_SEARCHED = 200


@dataclass(frozen=True)
class RunStatus:
    name: str
    recipe: Recipe
    is_finished: bool
    job: Job | None  # its latest pretraining
    history: list[Figures]

    @property
    def warning(self) -> Message | None:
        return stall(self.history[-1], self.recipe) if self.history else None


@action(Role.ADMIN)
def list_runs(bench: Workbench) -> list[RunStatus]:
    jobs, runs = recent_jobs(bench, _JOBS_SEARCHED), Runs(bench.project.settings)
    latest = {job.run: job for job in reversed(jobs) if job.kind == PRETRAIN}
    records = {name: runs.record(name) for name in runs.names()}
    return [
        RunStatus(name, record.recipe, record.is_finished, latest.get(name), record.history())
        for name, record in records.items()
    ]


@action(Role.ADMIN)
def estimate_seconds(bench: Workbench, recipe: Recipe) -> float:
    from pretrain.electra.estimate import estimated_seconds  # which needs torch

    return estimated_seconds(recipe, bench.project.settings.device)


@action(Role.ADMIN)
def start_run(bench: Workbench, recipe: Recipe, files: Sequence[Path] | None) -> str:
    """On the files or, with None, on the stored sentences."""
    project, runs = bench.project, Runs(bench.project.settings)
    name = (
        runs.from_store(project.store, recipe) if files is None else runs.from_files(files, recipe)
    )
    try:
        launching.start_pretraining(project.database, name)
    except TsunagiError:
        runs.delete(name)
        raise
    return name


@action(Role.ADMIN)
def pause_run(bench: Workbench, name: str) -> None:
    JobStore(bench.project.database).pause(name)


@action(Role.ADMIN)
def resume_run(bench: Workbench, name: str) -> None:
    launching.start_pretraining(bench.project.database, name)


@action(Role.ADMIN)
def delete_run(bench: Workbench, name: str) -> None:
    launching.discard_run(bench.project.database, name)


@action(Role.ADMIN)
def fine_tune_run(bench: Workbench, name: str) -> None:
    launching.start_fine_tuning(bench.project.database, name, bench.project.live)


@action(Role.ADMIN)
def read_study(
    bench: Workbench, wanted: str
) -> tuple[list[str], str | None, dict[str, Any] | None]:
    """The studies' names, and the name and findings of the `wanted` one, or else of the newest."""
    studies = finished_studies(bench.project.settings)
    name = wanted if wanted in studies else next(iter(studies), None)
    return list(studies), name, read_findings(studies[name]) if name else None
