"""The pretraining runs that the page starts, as background jobs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from connective.errors import Message, TsunagiError
from connective.inference.live import LOADING
from db.jobs import HOPELESS, PRETRAIN, JobStore
from pretrain.electra.recipe import PRESETS, Recipe
from pretrain.electra.record import Figures, stall
from pretrain.experiments.findings import finished_studies, read_findings
from pretrain.jobs import launching
from pretrain.jobs.runs import Runs, locate_start
from workbench.bench import Workbench
from workbench.models.recipes import STARTS
from workbench.models.retraining import Job, recent_jobs
from workbench.rights import Role, action

_JOBS_SEARCHED = 200
_HAND_OVER_SECONDS = 30


@dataclass(frozen=True)
class RunStatus:
    name: str
    recipe: Recipe
    is_finished: bool
    job: Job | None  # its latest pretraining
    history: list[Figures]

    @property
    def start(self) -> str | None:
        """The name of the model that it goes on from."""
        return Path(self.recipe.start).name if self.recipe.start else None

    @property
    def can_resume(self) -> bool:
        return not (self.job and self.job.state == HOPELESS)

    @property
    def warning(self) -> Message | None:
        return stall(self.history[-1], self.recipe) if self.history else None


@action(Role.ADMIN)
def list_runs(bench: Workbench) -> list[RunStatus]:
    launching.resume_waiting(bench.project.database)  # in case nobody was left to see a job die
    jobs, runs = recent_jobs(bench, _JOBS_SEARCHED), Runs(bench.project.settings)
    latest = {job.run: job for job in reversed(jobs) if job.kind == PRETRAIN}
    records = {name: runs.record(name) for name in runs.names()}
    return [
        RunStatus(name, record.recipe, record.is_finished, latest.get(name), record.history())
        for name, record in records.items()
    ]


@action(Role.ADMIN)
def recipe_for(bench: Workbench, start: str, objective: str) -> Recipe:
    """`start` is one of the shipped models, or a preset to pretrain from scratch."""
    if start in PRESETS:
        return replace(PRESETS[start], objective=objective)
    if start not in STARTS:
        raise TsunagiError(f"A run can't start from {start}.", f"{start} からは始められません。")
    with LOADING:
        from pretrain.electra.start import adaptation_of

        recipe = adaptation_of(locate_start(bench.project.settings, start))
    return replace(recipe, objective=objective)


@action(Role.ADMIN)
def estimate_seconds(bench: Workbench, recipe: Recipe) -> float:
    with LOADING:
        from pretrain.electra.estimate import estimated_seconds

        return estimated_seconds(recipe, bench.project.settings.device)


@action(Role.ADMIN)
def start_run(bench: Workbench, recipe: Recipe, files: Sequence[Path] | None) -> str:
    """On the files or, with None, on the stored sentences."""
    project, runs = bench.project, Runs(bench.project.settings)
    if bench.inventory.is_label_set:
        raise TsunagiError(
            "Pretraining ends by teaching connectives, and this project has labels of its own. "
            "Start it in a project for connectives.",
            "事前学習の最後には接続詞を学習しますが、このプロジェクトは独自のラベルを使っています。"
            "接続詞のプロジェクトで始めてください。",
        )
    name = (
        runs.from_store(project.store, recipe)
        if files is None
        else runs.from_files(files, project.store, recipe)
    )
    try:
        launching.start_pretraining(project.database, name, project.live)
    except TsunagiError:
        runs.delete(name)
        raise
    return name


@action(Role.ADMIN)
def next_job(bench: Workbench, name: str, after: int = 0) -> Job:
    """A run's latest job. A pretraining starts the next one as it ends, so that is waited for."""
    deadline = time.monotonic() + _HAND_OVER_SECONDS
    while time.monotonic() < deadline:
        for job in recent_jobs(bench):
            if job.run == name and job.id > after:
                return job
        time.sleep(0.1)
    raise TsunagiError(f"{name} has no further job.", f"{name} に続くジョブはありません。")


@action(Role.ADMIN)
def pause_run(bench: Workbench, name: str) -> None:
    JobStore(bench.project.database).pause(name)


@action(Role.ADMIN)
def resume_run(bench: Workbench, name: str) -> None:
    launching.start_pretraining(bench.project.database, name, bench.project.live)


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
