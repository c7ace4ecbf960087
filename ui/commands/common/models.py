"""Get the model that a command answers with, and wait for a job that makes one."""

import time
from typing import TYPE_CHECKING, Any

from connective.errors import DownloadError, Message, TsunagiError, joined
from ui.commands.common.terminal import stages
from workbench.bench import Workbench
from workbench.models import predicting

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor
    from workbench.models.retraining import Job

_POLL_SECONDS = 0.1
_DO_WITHOUT = Message(
    "(The weaker --model compact needs no download.)",
    "（精度は下がりますが、--model compact ならダウンロードは不要です。）",
)


def load_predictor(bench: Workbench, model: str | None, **options: Any) -> "Predictor":
    """`model`, or else the live version. A check or a figure from any other would mislead."""
    from workbench.models.versions import live_version

    try:
        return predicting.load_predictor(bench, model or live_version(bench), **options)
    except DownloadError as error:
        raise DownloadError(*joined(error.message, _DO_WITHOUT)) from error


def wait_for(bench: Workbench, job_id: int) -> "Job":
    """Ctrl-C stops the job."""
    from workbench.models.retraining import job_status, stop_job

    try:
        with stages() as on_stage:
            while (job := job_status(bench, job_id)).is_running:
                on_stage(job.stage, round(job.progress * 100), 100)
                time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt as interrupt:
        raise TsunagiError(stop_job(bench, job_id).outcome.en) from interrupt
    return job
