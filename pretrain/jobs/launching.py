"""Start jobs, each in a process of its own. The page and the command line both start them here.

One job runs at a time. A pretraining gives way to the shorter kinds, and goes on after them.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from connective.errors import TsunagiError
from connective.inference.versions.registry import Registry
from connective.settings import Settings
from db.annotation.policy import read_policy
from db.database import Database
from db.jobs import PRETRAIN, RUNNING, JobEnded, JobStore
from db.labels.store import LabelStore
from pretrain.jobs.runs import Runs
from pretrain.retrain.training_labels import check_anything_new, training_events

_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)
# A process group, where there are any: in a session of its own, Linux would ignore the priority.
_OUT_OF_CTRL_C: dict[str, Any] = {"process_group": 0}
if sys.platform == "win32":
    _OUT_OF_CTRL_C = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | _LOW_PRIORITY}


def start_retraining(
    database: Database, model: str | None = None, live: str | None = None, stand_in: bool = False
) -> int:
    """Returns the job's number. It starts from `model`, and the gate compares with that.

    `live` is the model in use, where that isn't the registry's: a server's --model.
    `stand_in` has it start from `compact`, which is answering until `live` is downloaded.
    """
    registry, store = Registry(database.settings), LabelStore(database)
    live, last_event = registry.full_name(live or registry.live()), store.last_event()
    start = registry.full_name(model or live)
    is_same_root = start in (live, registry.root_of(live))
    learned = registry.notes(live).get("labels_digest") if is_same_root else None
    check_anything_new(training_events(store), live, learned)
    options = {"model": start, "live": live, "last_event": last_event}
    return _start(database, "retrain", options | {"named": bool(model), "stand_in": stand_in})


def move_off_stand_in(database: Database) -> int | None:
    """Retrain on the model that the live version stood in for, if that is here now."""
    registry = Registry(database.settings)
    if awaited := registry.awaited_by(registry.live()):
        from connective.inference.encoders.download import needs_download

        if needs_download(registry.base_of(awaited)):
            return None
        with suppress(TsunagiError):  # a job is running, or the labels are gone
            return start_retraining(database, awaited)
    return None


def retrain_if_due(database: Database, live: str, stand_in: bool = False) -> None:
    """Start a Retrain if the team asked for one every so many labels, and those have come."""
    if every := read_policy(database).retrain_every:
        last = JobStore(database).latest("retrain")
        since = last.options["last_event"] if last else 0
        if LabelStore(database).labelled_since(since, at_most=every) == every:
            with suppress(TsunagiError):  # nothing is new, or a job is running: try next time
                start_retraining(database, live=live, stand_in=stand_in)


def start_pretraining(database: Database, run: str, live: str | None = None) -> int:
    """From the run's last checkpoint, if it has one. It is then taught the connectives.

    `live` is the model to compare it with, where that isn't the registry's: a server's --model.
    """
    Runs(database.settings).record(run)
    registry = Registry(database.settings)
    served = None if live in (None, registry.live()) else registry.full_name(str(live))
    return _start(database, PRETRAIN, {"run": run, "served": served})


def start_fine_tuning(database: Database, run: str, live: str | None = None) -> int:
    if not Runs(database.settings).record(run).is_finished:
        raise TsunagiError(f"{run} hasn't finished.", f"{run} はまだ終わっていません。")
    registry = Registry(database.settings)
    live = registry.full_name(live or registry.live())
    return _start(database, "fine_tune", {"run": run, "live": live})


def cancel_job(database: Database) -> None:
    """Stop a Retrain or a fine-tuning. A pretraining is left alone."""
    if JobStore(database).cancel():
        resume_waiting(database)


def discard_run(database: Database, run: str) -> None:
    """Delete a run, stopping whatever job is working on it."""
    jobs = JobStore(database)
    jobs.pause(run)
    if any(job.state == RUNNING and job.options["run"] == run for job in jobs.recent(1)):
        cancel_job(database)
    Runs(database.settings).delete(run)


def resume_waiting(database: Database) -> None:
    """Go on with a pretraining that gave way, however the job that it gave way to has ended."""
    with suppress(TsunagiError):  # it has been deleted, or another job is running
        jobs = JobStore(database)
        if (paused := jobs.waiting()) and jobs.recent(1)[0].state != RUNNING:
            start_pretraining(database, paused.options["run"], paused.options.get("served"))


def _start(database: Database, kind: str, options: dict[str, Any]) -> int:
    settings, jobs = database.settings, JobStore(database)
    settings.logs.mkdir(exist_ok=True)
    job_id = jobs.create(kind, options)
    with log_file(settings, job_id).open("wb") as log:
        # -P, or a folder named db where the user stands would be imported in place of ours.
        worker = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "pretrain.jobs.worker", str(job_id)],
            env=_environment(settings),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **_OUT_OF_CTRL_C,
        )
    with suppress(JobEnded, psutil.NoSuchProcess):
        jobs.hand_over(job_id, worker.pid)
        psutil.Process(worker.pid).nice(max(_LOW_PRIORITY, psutil.Process().nice()))
    threading.Thread(target=_watch, args=(database, worker), daemon=True).start()
    return job_id


def _watch(database: Database, worker: subprocess.Popen[bytes]) -> None:
    """A worker that is killed can't hand the slot back itself."""
    if worker.wait():
        # Not a daemon, or a command that has just seen its job die would exit first.
        threading.Thread(target=resume_waiting, args=(database,), daemon=False).start()


def log_file(settings: Settings, job_id: int) -> Path:
    return settings.logs / f"job-{job_id}.log"


def log_tail(settings: Settings, job_id: int, lines: int = 40) -> str:
    with suppress(FileNotFoundError):
        log = log_file(settings, job_id).read_text(encoding="utf-8", errors="replace")
        return "\n".join(log.splitlines()[-lines:])
    return ""


def _environment(settings: Settings) -> dict[str, str]:
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    return (
        os.environ
        | settings.as_environment()
        | {
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "PYTHONIOENCODING": "utf-8",
            "OMP_WAIT_POLICY": "PASSIVE",  # an idle thread leaves its core to the page
        }
    )
