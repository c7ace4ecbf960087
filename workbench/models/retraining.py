"""Starting a Retrain, and watching or cancelling any job."""

from dataclasses import dataclass
from pathlib import Path

from connective.errors import Message, NotFoundError
from connective.inference.versions.registry import BUILT_IN
from db.jobs import PRETRAIN, RUNNING, JobStore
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
    run: str | None  # the pretraining run that it works on
    not_leading: list[int]  # the pairs whose corrections didn't reach the top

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
            row.options["run"],
            row.options["not_leading"],
        )

    @property
    def is_running(self) -> bool:
        return self.state == RUNNING


@action(Role.ADMIN)
def retrain(bench: Workbench, start: str | None = None) -> int | Message:
    """Returns the job's number or, if there is nothing new to learn, that news."""
    project = bench.project
    if start and start not in (*BUILT_IN, *project.registry.stored()):
        require(bench.user, Role.OPERATOR)  # it is a folder, or something to download
    try:
        return launching.start_retraining(
            project.database, start, project.live, project.has_stand_in and not start
        )
    except NothingNew as news:
        return news.message


@action(Role.OPERATOR)
def leave_stand_in(bench: Workbench, awaited: str) -> int | None:
    """Fetch the model that `compact` stood in for, and start retraining the labels on it."""
    from connective.inference.encoders.download import download

    download(bench.project.registry.base_of(awaited))
    return launching.move_off_stand_in(bench.project.database)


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
    """The last job that makes a version, unless what it said of that version is no longer true."""
    job, project = (
        next((job for job in recent_jobs(bench) if job.kind != PRETRAIN), None),
        bench.project,
    )
    if job and job.version:
        is_live, went_live = job.version == project.live, job.state == "passed"
        return job if job.version in project.registry.stored() and is_live == went_live else None
    return job


@action(Role.ADMIN)
def job_log(bench: Workbench, job_id: int) -> tuple[Path, str]:
    """Its file, and its last lines."""
    settings = bench.project.settings
    return launching.log_file(settings, job_id), launching.log_tail(settings, job_id)


@action(Role.ADMIN)
def cancel_job(bench: Workbench) -> None:
    launching.cancel_job(bench.project.database)


@action(Role.ADMIN)
def stop_job(bench: Workbench, job_id: int) -> Job:
    """Cancel it or, if it is a pretraining, pause it. One that has ended is left as it is."""
    if (job := job_status(bench, job_id)).is_running:
        if job.kind == PRETRAIN:
            JobStore(bench.project.database).pause(str(job.run))
        else:
            cancel_job(bench)
    return job_status(bench, job_id)


@action(Role.ADMIN)
def missed_corrections(bench: Workbench, job: Job) -> list[Label]:
    return bench.project.store.of_pairs(job.not_leading)


@action(Role.ADMIN)
def count_trainable(bench: Workbench) -> int:
    counts = bench.project.store.counts()
    return sum(n for word, n in counts.items() if not bench.inventory.means_something_else(word))
