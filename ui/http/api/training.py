"""`/jobs` and `/versions`: retrain, watch the job, and choose the live version."""

from typing import Annotated, Self

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from connective.errors import BusyError, NotFoundError
from ui.http.api.common import Bench, InProject, Number, Project
from workbench.bench import Workbench
from workbench.models import retraining, versions

MAX_JOBS = 100

router = APIRouter()


class Job(BaseModel):
    id: int
    kind: str = Field(description="retrain, fine_tune or pretrain")
    state: str = Field(
        description="running, then passed, rejected, finished, paused, failed, cancelled or "
        "interrupted"
    )
    stage: str
    progress: float = Field(description="From 0 to 1.")
    started_at: str
    outcome: dict[str, str] = Field(description="The verdict, under `en` and `ja`.")
    version: str | None = Field(description="The one that it made.")

    @classmethod
    def of(cls, job: retraining.Job) -> Self:
        return cls.model_validate(vars(job) | {"outcome": job.outcome._asdict()})


class NewJob(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str | None = Field(
        None, description="The version to start from. Left out: the live one."
    )


class RollBack(InProject):
    to: str | None = Field(
        None, description="The `previous` that you saw. With it, a repeat goes no further back."
    )


class Newest(InProject):
    count: int = Field(10, ge=1, le=MAX_JOBS)


class Version(BaseModel):
    name: str
    is_stored: bool = Field(description="It was trained or imported here, and can be deleted.")
    summary: dict[str, str] = Field(description="Under `en` and `ja`.")


class Versions(BaseModel):
    live: str
    set_aside: str | None = Field(description="The version whose place `--model` has taken.")
    previous: str | None = Field(description="What rolling back would make live.")
    versions: list[Version]


@router.get("/jobs", tags=["jobs"])
def list_jobs(bench: Bench, newest: Annotated[Newest, Query()]) -> list[Job]:
    """The newest first."""
    return list(map(Job.of, retraining.recent_jobs(bench, newest.count)))


@router.post("/jobs", status_code=202, tags=["jobs"])
def retrain(bench: Bench, _: Project, new: NewJob | None = None) -> Job:
    """Start a Retrain. The status is 409 if a job is running, or there is nothing new to learn."""
    start = _known(bench, new.model) if new and new.model else None
    if not isinstance(job_or_news := retraining.retrain(bench, start), int):
        raise BusyError(*job_or_news)
    return Job.of(retraining.job_status(bench, job_or_news))


@router.get("/jobs/{job_id}", tags=["jobs"])
def show_job(bench: Bench, _: Project, job_id: Number) -> Job:
    return Job.of(retraining.job_status(bench, job_id))


@router.post("/jobs/{job_id}/cancel", tags=["jobs"])
def cancel_job(bench: Bench, _: Project, job_id: Number) -> Job:
    """A pretraining is paused instead. A job that has ended is left as it is."""
    return Job.of(retraining.stop_job(bench, job_id))


@router.get("/versions", tags=["versions"])
def list_versions(bench: Bench, _: Project) -> Versions:
    return _versions(bench)


@router.post("/versions/{name}/activate", tags=["versions"])
def activate(bench: Bench, _: Project, name: str) -> Versions:
    """It answers once the version has loaded. One that can't be loaded doesn't go live."""
    versions.activate(bench, _known(bench, name))
    return _versions(bench)


@router.post("/versions/roll-back", tags=["versions"])
def roll_back(bench: Bench, back: Annotated[RollBack, Query()]) -> Versions:
    versions.roll_back(bench, back.to)
    return _versions(bench)


@router.delete("/versions/{name}", status_code=204, tags=["versions"])
def delete_version(bench: Bench, _: Project, name: str) -> None:
    versions.delete_version(bench, _known(bench, name))


def _versions(bench: Workbench) -> Versions:
    listed = versions.list_versions(bench)
    each = [
        Version(name=name, is_stored=name in listed.stored, summary=summary._asdict())
        for name, summary in listed.summaries.items()
    ]
    return Versions(
        live=listed.live, set_aside=listed.set_aside, previous=listed.previous, versions=each
    )


def _known(bench: Workbench, name: str) -> str:
    if name not in (names := versions.list_versions(bench).summaries):
        raise NotFoundError(
            f"There is no model version {name[:40]!r}. There are: {', '.join(names)}.",
            f"モデル {name[:40]!r} はありません。あるのは {', '.join(names)} です。",
        )
    return name
