"""Get the model that a command answers with, and wait for a job that makes one."""

import time
from typing import TYPE_CHECKING, Any

from connective.errors import DownloadError, TsunagiError
from ui.commands.common.terminal import note, stages
from workbench.bench import Workbench
from workbench.models import predicting

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor
    from workbench.models.retraining import Job

_POLL_SECONDS = 0.1


def load_predictor(bench: Workbench, model: str | None, **options: Any) -> "Predictor":
    if model is None:
        leave_stand_in(bench)
    return predicting.load_predictor(bench, model, **options)


def leave_stand_in(bench: Workbench) -> None:
    if not (awaited := predicting.awaited_model(bench)):
        return
    from workbench.models import retraining

    try:
        job_id = retraining.leave_stand_in(bench, awaited)
    except DownloadError as error:
        note(f"{error}\nYour live version, which is built on the weaker compact, answers instead.")
        return
    if job_id:
        note(f"{awaited} is here now, so your labels are being retrained on it.")
        note(wait_for(bench, job_id).outcome.en)


def wait_for(bench: Workbench, job_id: int) -> "Job":
    """Ctrl-C cancels the job."""
    from workbench.models.retraining import cancel_job, job_status

    try:
        with stages() as on_stage:
            while (job := job_status(bench, job_id)).is_running:
                on_stage(job.stage, round(job.progress * 100), 100)
                time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt as interrupt:
        cancel_job(bench)
        raise TsunagiError(job_status(bench, job_id).outcome.en) from interrupt
    return job
