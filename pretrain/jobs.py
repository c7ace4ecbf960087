"""Start Retrain in a process of its own. The page and the command line both start it here."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from connective.inventory import SOMETHING_ELSE
from connective.registry import Registry
from connective.settings import Settings
from db.database import Database
from db.jobs import JobEnded, JobStore
from db.store import LabelStore
from pretrain.readiness import check_enough

_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)


def start_retraining(database: Database, model: str | None = None, live: str | None = None) -> int:
    """Returns the job's number. It starts from `model`, and the gate compares with that.

    `live` is the model in use, where that isn't the registry's: a server's --model.
    """
    settings, jobs = database.settings, JobStore(database)
    check_enough(LabelStore(database).splits(without=SOMETHING_ELSE))
    registry = Registry(settings)
    settings.logs.mkdir(exist_ok=True)
    live = registry.full_name(live or registry.live())
    job_id = jobs.create("retrain", {"model": registry.full_name(model or live), "live": live})
    with log_file(settings, job_id).open("wb") as log:
        # -P, or a folder named db where the user stands would be imported in place of ours.
        worker = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "pretrain.worker", str(job_id)],
            env=_environment(settings),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    with suppress(JobEnded, psutil.NoSuchProcess):
        jobs.hand_over(job_id, worker.pid)
        psutil.Process(worker.pid).nice(max(_LOW_PRIORITY, psutil.Process().nice()))
    threading.Thread(target=worker.wait, daemon=True).start()
    return job_id


def log_file(settings: Settings, job_id: int) -> Path:
    return settings.logs / f"job-{job_id}.log"


def log_tail(settings: Settings, job_id: int, lines: int = 40) -> str:
    with suppress(FileNotFoundError):
        log = log_file(settings, job_id).read_text(encoding="utf-8", errors="replace")
        return "\n".join(log.splitlines()[-lines:])
    return ""


def _environment(settings: Settings) -> dict[str, str]:
    paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    return os.environ | {
        "TSUNAGI_HOME": str(settings.home),
        "TSUNAGI_DATABASE_URL": settings.database_url or "",
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "PYTHONIOENCODING": "utf-8",
        "OMP_WAIT_POLICY": "PASSIVE",  # an idle thread leaves its core to the page
    }
