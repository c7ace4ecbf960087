"""Get the model that a command answers with, and wait for a job that makes one."""

import time
from typing import TYPE_CHECKING, Any

from connective.errors import DownloadError, TsunagiError
from connective.inference.versions.registry import Registry
from connective.settings import Settings
from ui.commands.common.terminal import note, stages

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor
    from db.database import Database
    from db.schema import JobRow

_POLL_SECONDS = 0.1


def load_predictor(model: str | None, **options: Any) -> "Predictor":
    if model is None:
        leave_stand_in()
    from connective import Predictor

    return Predictor.load(model, **options)


def leave_stand_in() -> None:
    """If the live version was made while `compact` stood in, fetch the real model and retrain."""
    settings = Settings()
    registry = Registry(settings)
    if not (awaited := registry.awaited_by(registry.live())):
        return
    from connective.inference.encoders.download import download
    from db.database import Database
    from pretrain.jobs.launching import move_off_stand_in

    try:
        download(registry.base_of(awaited))
    except DownloadError as error:
        note(f"{error}\n{registry.live()}, which is built on the weaker compact, answers instead.")
        return
    database = Database(settings)
    if job_id := move_off_stand_in(database):
        note(f"{awaited} is here now, so your labels are being retrained on it.")
        note(wait_for(database, job_id).outcome_en)


def wait_for(database: "Database", job_id: int) -> "JobRow":
    """Ctrl-C cancels the job."""
    from db.jobs import RUNNING, JobStore
    from pretrain.jobs.launching import cancel_job

    jobs = JobStore(database)
    try:
        with stages() as on_stage:
            while (job := jobs.get(job_id)).state == RUNNING:
                on_stage(job.stage.capitalize(), round(job.progress * 100), 100)
                time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt as interrupt:
        cancel_job(database)
        raise TsunagiError(jobs.get(job_id).outcome_en) from interrupt
    return job
