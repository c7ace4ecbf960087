"""The state of background jobs. It lives in the database, so any process can show or cancel one."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

import psutil
from pydantic import AliasChoices, BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from connective.errors import BusyError, Message
from db.database import Database
from db.schema import JobRow, timestamp

RUNNING = "running"  # then: passed, rejected, finished, paused, failed, cancelled, interrupted
HOPELESS = "hopeless"  # or this: it failed, and would fail again
RETRAIN, FINE_TUNE = "retrain", "fine_tune"
PRETRAIN = "pretrain"  # the one kind that can be paused

_INTERRUPTED = Message(
    "The job's process ended before it finished. Your labels are unchanged.",
    "処理が途中で終了しました。ラベルは変わっていません。",
)
_CANCELLED = Message(
    "Cancelled. The live model is unchanged.", "中止しました。使用中のモデルは変わりません。"
)
_PAUSED = Message("Paused.", "一時停止しています。")
_GAVE_WAY = Message(
    "Paused for a shorter job. It goes on after that.",
    "別の学習を先に行うため、一時停止しています。終わると再開します。",
)


class JobOptions(BaseModel):
    """What a job was asked to do. The aliases and defaults read the jobs of earlier releases."""

    kind: ClassVar[str]
    run: str | None = None  # the pretraining run that it works on
    displaced: str | None = None  # the run that was paused for it


class VersionOptions(JobOptions):
    """Of a job that makes a version."""

    live: str = ""  # the model that the version would replace
    stamp: tuple[int, int] | None = None  # the registry's, when the job was asked for
    last_event: int = 0  # in the history of labels, at that same time


class RetrainOptions(VersionOptions):
    kind = RETRAIN
    start: str = Field("", validation_alias=AliasChoices("start", "model"))
    # Set as it ends: the pairs whose corrections didn't reach the top. They are kept by number,
    # so that a purged pair's text is not left in a job.
    not_leading: list[int] = []


class FineTuneOptions(VersionOptions):
    kind = FINE_TUNE
    run: str


class PretrainOptions(JobOptions):
    kind = PRETRAIN
    run: str
    # A server's --model, which the result is compared with unless an activation has ended it.
    override: str | None = Field(None, validation_alias=AliasChoices("override", "served"))
    last_activation: str = ""


_OPTIONS: dict[str, type[JobOptions]] = {
    RETRAIN: RetrainOptions,
    FINE_TUNE: FineTuneOptions,
    PRETRAIN: PretrainOptions,
}


def options_of(job: JobRow) -> JobOptions:
    return _OPTIONS[job.kind].model_validate(job.options)


class JobEnded(Exception):
    """Raised in a job's process once the job has been cancelled."""


class JobStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def create(self, options: JobOptions) -> int:
        """Claim the one slot. The job belongs to this process until `hand_over`.

        A pretraining is paused for any other kind, whose options then name it as `displaced`.
        """
        with self.database.writing() as session:
            running = _still_running(session)
            if running and running.kind == PRETRAIN != options.kind:
                finish(running, "paused", _GAVE_WAY)
                options = options.model_copy(update={"displaced": options_of(running).run})
            elif running:
                raise BusyError(
                    f"Job {running.id} is still running. Wait, or cancel it on the Train tab.",
                    f"ジョブ {running.id} を実行中です。終了を待つか、中止してください。",
                )
            job = JobRow(kind=options.kind, options=options.model_dump(mode="json"))
            job.state, job.started_at = RUNNING, timestamp()
            job.stage, job.progress, job.losses = "starting", 0.0, []
            job.outcome_en = job.outcome_ja = ""
            _assign(job, os.getpid())
            session.add(job)
        if running:
            _kill(running)
        return job.id

    def hand_over(self, job_id: int, pid: int) -> None:
        with self.changing(job_id) as job:
            _assign(job, pid)

    @contextmanager
    def changing(self, job_id: int) -> Iterator[JobRow]:
        """A running job's row. No cancel can come between the check and the block's end."""
        with self.database.writing() as session:
            job = session.get_one(JobRow, job_id)
            if job.state != RUNNING:
                raise JobEnded
            yield job

    def stop(self, job_id: int) -> int | None:
        """Cancel that job or, if it is a pretraining, pause it. None if it isn't running."""
        return self._stop(lambda job: job.id == job_id)

    def cancel(self) -> int | None:
        """Stop the running job, unless it is a pretraining, and return its number."""
        return self._stop(lambda job: job.kind != PRETRAIN)

    def pause(self, run: str) -> int | None:
        """Stop that run's pretraining. A new job can go on from its last checkpoint."""
        return self._stop(lambda job: job.kind == PRETRAIN and options_of(job).run == run)

    def _stop(self, is_meant: Callable[[JobRow], bool]) -> int | None:
        with self.database.writing() as session:
            job = _still_running(session)
            if job is None or not is_meant(job):
                return None
            if job.kind == PRETRAIN:
                finish(job, "paused", _PAUSED)
            else:
                finish(job, "cancelled", _CANCELLED)
        _kill(job)
        return job.id

    def get(self, job_id: int) -> JobRow:
        return self._truthful(select(JobRow).where(JobRow.id == job_id))[0]

    def recent(self, count: int = 10) -> list[JobRow]:
        return self._truthful(select(JobRow).order_by(JobRow.id.desc()).limit(count))

    def running(self) -> JobRow | None:
        return next((job for job in self.recent(1) if job.state == RUNNING), None)

    def latest(self, *kinds: str) -> JobRow | None:
        query = select(JobRow).where(JobRow.kind.in_(kinds)).order_by(JobRow.id.desc()).limit(1)
        return next(iter(self._truthful(query)), None)

    def latest_by_run(self, kind: str) -> dict[str | None, JobRow]:
        jobs = self._truthful(select(JobRow).where(JobRow.kind == kind).order_by(JobRow.id))
        return {options_of(job).run: job for job in jobs}

    def waiting(self) -> PretrainOptions | None:
        """The pretraining that gave way to another job, if it has not gone on since."""
        paused = self.latest(PRETRAIN)
        if paused is None or paused.state != "paused":
            return None
        following = select(JobRow).where(JobRow.id > paused.id).order_by(JobRow.id).limit(1)
        gave_way = any(options_of(job).displaced for job in self._truthful(following))
        return PretrainOptions.model_validate(paused.options) if gave_way else None

    def _truthful(self, query: Any) -> list[JobRow]:
        with self.database.reading() as session:
            jobs = list(session.scalars(query))
        if not any(job.state == RUNNING and _process_of(job) is None for job in jobs):
            return jobs
        with self.database.writing() as session:
            _still_running(session)
            return list(session.scalars(query))


def finish(job: JobRow, state: str, outcome: Message) -> None:
    job.state, job.finished_at = state, timestamp()
    job.outcome_en, job.outcome_ja = outcome


def _still_running(session: Session) -> JobRow | None:
    """The running job. One whose process is gone is marked as interrupted instead."""
    job = session.scalar(select(JobRow).where(JobRow.state == RUNNING))
    if job is not None and _process_of(job) is None:
        finish(job, "interrupted", _INTERRUPTED)
        return None
    return job


def _kill(job: JobRow) -> None:
    # Until its stage moves on, the job may still belong to the server that is starting it.
    if job.stage != "starting" and (process := _process_of(job)):
        with suppress(psutil.NoSuchProcess):
            # On Windows a virtual environment's Python is a launcher, and its child does the work.
            for each in *process.children(recursive=True), process:
                each.kill()
        while _process_of(job):  # its files may be deleted next
            time.sleep(0.01)


def _assign(job: JobRow, pid: int) -> None:
    job.pid, job.process_started = pid, psutil.Process(pid).create_time()


def _process_of(job: JobRow) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(job.pid)
        is_ours = abs(process.create_time() - job.process_started) < 2  # the clock may be adjusted
        if is_ours and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
