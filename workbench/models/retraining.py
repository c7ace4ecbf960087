"""Starting a Retrain, and watching or cancelling any job."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from connective.errors import Message, NotFoundError
from connective.inference.encoders.download import needs_download
from connective.inference.versions.registry import BUILT_IN
from connective.inventories.links import LINK_MARK
from db.annotation.questions import answer_counts
from db.jobs import (
    FINE_TUNE,
    RETRAIN,
    RUNNING,
    JobOptions,
    JobStore,
    RetrainOptions,
    VersionOptions,
    options_of,
)
from db.labels.label import Label
from db.schema import JobRow
from pretrain.jobs import launching
from pretrain.retrain.training_labels import NothingNew
from pretrain.training.stages import Stage
from workbench.bench import Workbench
from workbench.rights import Role, action, require


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    state: str
    stage: Stage
    progress: float
    started_at: str
    losses: list[float]
    outcome: Message
    version: str | None  # the one that it made
    options: JobOptions

    @classmethod
    def of(cls, row: JobRow) -> "Job":
        return cls(
            row.id,
            row.kind,
            row.state,
            Stage(row.stage),
            row.progress,
            row.started_at,
            row.losses,
            Message(row.outcome_en, row.outcome_ja),
            row.version,
            options_of(row),
        )

    @property
    def is_running(self) -> bool:
        return self.state == RUNNING


@dataclass(frozen=True)
class Situation:
    """Marks of all that a message about training depends on. While they hold, it is still true."""

    job: str
    live: str
    labels: int


@action(Role.ADMIN)
def retrain(bench: Workbench, start: str | None = None) -> int | Message:
    """Returns the job's number or, if there is nothing new to learn, that news."""
    project = bench.project
    if start and start not in (*BUILT_IN, *project.registry.stored()):
        require(bench.user, Role.OPERATOR)  # it is a folder, or something to download
    try:
        return launching.start_retraining(project.database, start, project.live)
    except NothingNew as news:
        return news.message


@action(Role.ADMIN)
def is_retraining(bench: Workbench, start: str | None = None) -> bool:
    """Whether the job that `retrain` would start is running already."""
    running = JobStore(bench.project.database).running()
    options = running and options_of(running)
    return isinstance(options, RetrainOptions) and options.start == (start or bench.project.live)


@action(Role.ADMIN)
def situation(bench: Workbench) -> Situation:
    project = bench.project
    job = "".join(f"{job.id} {job.state}" for job in recent_jobs(bench, 1))
    return Situation(job, f"{project.live} {project.registry.stamp()}", project.store.last_event())


@action(Role.ADMIN)
def job_status(bench: Workbench, job_id: int) -> Job:
    try:
        return Job.of(JobStore(bench.project.database).get(job_id))
    except IndexError:
        raise NotFoundError(
            f"There is no job {job_id}.", f"ジョブ {job_id} はありません。"
        ) from None


@action(Role.ADMIN)
def recent_jobs(bench: Workbench, count: int = 10) -> list[Job]:
    return list(map(Job.of, JobStore(bench.project.database).recent(count)))


@action(Role.ADMIN)
def latest_training(bench: Workbench) -> Job | None:
    """The last job that makes a version, unless what it said is no longer true."""
    row = JobStore(bench.project.database).latest(RETRAIN, FINE_TUNE)
    return job if row and is_still_true(bench, job := Job.of(row)) else None


@action(Role.ADMIN)
def is_still_true(bench: Workbench, job: Job) -> bool:
    """Whether the outcome of a job that makes a version can be shown as it was written."""
    project, registry, options = bench.project, bench.project.registry, job.options
    if job.is_running or not isinstance(options, VersionOptions):
        return True
    if job.version:
        if job.state == "passed":
            return job.version == project.live
        has_gone_live = job.version == project.live or registry.has_been_live(job.version)
        return job.version in registry.stored() and not has_gone_live
    # It failed or was stopped, which matters no more once another model has been chosen.
    if options.stamp != registry.stamp():
        return False
    if job.state == "failed" and job.stage == Stage.DOWNLOADING:
        needed = options.start if isinstance(options, RetrainOptions) else options.live
        return registry.exists(needed) and needs_download(registry.base_of(needed))
    if job.state == "failed" and job.stage == Stage.MINING:  # it found too few pairs to train on
        return options.last_event == project.store.last_event()
    return True


@action(Role.ADMIN)
def job_log(bench: Workbench, job_id: int) -> tuple[Path, str]:
    """Its file, and its last lines."""
    settings = bench.project.settings
    return launching.log_file(settings, job_id), launching.log_tail(settings, job_id)


@action(Role.ADMIN)
def stop_job(bench: Workbench, job_id: int) -> Job:
    """Cancel it or, if it is a pretraining, pause it. One that has ended is left as it is."""
    launching.stop_job(bench.project.database, job_id)
    return job_status(bench, job_id)


@action(Role.ADMIN)
def missed_corrections(bench: Workbench, job: Job) -> list[Label]:
    pairs = job.options.not_leading if isinstance(job.options, RetrainOptions) else []
    return bench.project.store.of_pairs(pairs)


@action(Role.ADMIN)
def count_trainable(bench: Workbench) -> int:
    counts = Counter(bench.project.store.counts()) - answer_counts(bench.project.database)
    is_other = bench.inventory.means_something_else
    return sum(n for word, n in counts.items() if not is_other(word.removeprefix(LINK_MARK)))
