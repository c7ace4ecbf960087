"""The pretraining runs that the page starts, as background jobs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from connective.errors import BusyError, Message, TsunagiError, joined
from connective.inference.live import LOADING
from connective.inference.versions.registry import COMPACT, DEFAULT
from db.jobs import FINE_TUNE, HOPELESS, PRETRAIN, JobStore, options_of
from pretrain.electra.recipe import NOT_YET_RUN, OBJECTIVES, PRESETS, Recipe
from pretrain.electra.record import Figures, stall
from pretrain.experiments.findings import conclusion, finished_studies, read_findings
from pretrain.jobs import launching
from pretrain.jobs.runs import Runs, locate_start
from pretrain.retrain.verdict import on_gain, went_live
from workbench.bench import Workbench
from workbench.models.retraining import Job, is_still_true, recent_jobs
from workbench.rights import Role, action

__all__ = ["NOT_YET_RUN", "OBJECTIVES", "PRESETS", "conclusion"]  # the page shows them

STARTS = (COMPACT, "fast", DEFAULT)  # what the page offers to go on from
_HAND_OVER_SECONDS = 30


@dataclass(frozen=True)
class RunStatus:
    name: str
    recipe: Recipe
    is_finished: bool
    job: Job | None  # its latest pretraining
    history: list[Figures]
    fine_tuning: Job | None = None  # its latest
    verdict: Message | None = None  # that job's outcome, as far as it is still true
    offered: str | None = None  # the version that it made, if the user may yet choose that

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
    project, runs = bench.project, Runs(bench.project.settings)
    pretrainings, fine_tunings = (
        {run: Job.of(row) for run, row in JobStore(project.database).latest_by_run(kind).items()}
        for kind in (PRETRAIN, FINE_TUNE)
    )
    statuses = []
    for name in runs.names():
        record, job, tuning = runs.record(name), pretrainings.get(name), fine_tunings.get(name)
        status = RunStatus(name, record.recipe, record.is_finished, job, record.history(), tuning)
        if tuning and not tuning.is_running:
            is_open = tuning.state == "rejected" and is_still_true(bench, tuning)
            offered = tuning.version if is_open else None
            status = replace(status, verdict=_verdict(bench, tuning), offered=offered)
        statuses.append(status)
    return statuses


def _verdict(bench: Workbench, fine_tuning: Job) -> Message | None:
    """What was measured stays true, whichever version has gone live since."""
    name, registry = fine_tuning.version, bench.project.registry
    if is_still_true(bench, fine_tuning):
        return fine_tuning.outcome
    if name is None:
        return None
    if name not in registry.stored():
        return Message(
            f"Its version, {name}, has been deleted.", f"できた {name} は削除されました。"
        )
    replaced = Message(f"{name} is no longer live.", f"{name} は現在は使われていません。")
    gain = on_gain(registry.notes(name).scores)
    return joined(went_live(name) if name == bench.project.live else replaced, gain)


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
    """On the files or, with None, on the stored sentences. Returns the run's name.

    If the same run is under way already, that is the one.
    """
    project, runs = bench.project, Runs(bench.project.settings)
    if not bench.inventory.is_in_text:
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
        busy_with = _run_under_way(bench)
        is_repeat = busy_with is not None and runs.are_alike(name, busy_with)
        runs.withdraw(name)
        if busy_with and is_repeat:
            return busy_with
        raise
    return name


@action(Role.ADMIN)
def next_job(bench: Workbench, name: str, after: int = 0) -> Job:
    """A run's latest job. A pretraining starts the next one as it ends, so that is waited for."""
    deadline = time.monotonic() + _HAND_OVER_SECONDS
    while time.monotonic() < deadline:
        for job in recent_jobs(bench):
            if job.options.run == name and job.id > after:
                return job
        time.sleep(0.1)
    raise TsunagiError(f"{name} has no further job.", f"{name} に続くジョブはありません。")


@action(Role.ADMIN)
def pause_run(bench: Workbench, name: str) -> None:
    JobStore(bench.project.database).pause(name)


@action(Role.ADMIN)
def resume_run(bench: Workbench, name: str) -> None:
    """A run that is going on, or has finished meanwhile, is left as it is."""
    if Runs(bench.project.settings).record(name).is_finished:
        return
    try:
        launching.start_pretraining(bench.project.database, name, bench.project.live)
    except BusyError:
        if _run_under_way(bench) != name:
            raise


@action(Role.ADMIN)
def delete_run(bench: Workbench, name: str) -> None:
    if name in Runs(bench.project.settings).names():
        launching.discard_run(bench.project.database, name)


@action(Role.ADMIN)
def fine_tune_run(bench: Workbench, name: str, shown: int) -> None:
    """`shown` is the run's fine-tuning that the user saw, or 0. After a newer one, none starts."""
    database = bench.project.database
    latest = JobStore(database).latest_by_run(FINE_TUNE).get(name)
    if latest is None or latest.id <= shown:
        launching.start_fine_tuning(database, name, bench.project.live)


def _run_under_way(bench: Workbench) -> str | None:
    job = JobStore(bench.project.database).running()
    return options_of(job).run if job else None


@action(Role.ADMIN)
def read_study(bench: Workbench, name: str) -> tuple[list[str], str | None, dict[str, Any] | None]:
    """The studies' names, and the name and findings of that one, or else of the newest."""
    studies = finished_studies(bench.project.settings)
    found = name if name in studies else next(iter(studies), None)
    return list(studies), found, read_findings(studies[found]) if found else None
