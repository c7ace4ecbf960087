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
from connective.runtime.settings import Settings
from db.annotation.policy import read_policy
from db.database import Database
from db.jobs import (
    RETRAIN,
    FineTuneOptions,
    JobEnded,
    JobOptions,
    JobStore,
    PretrainOptions,
    RetrainOptions,
    options_of,
)
from db.labels.store import LabelStore
from pretrain.jobs.runs import Runs
from pretrain.retrain.training_labels import check_anything_new

_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)
# A process group, where there are any: in a session of its own, Linux would ignore the priority.
_OUT_OF_CTRL_C: dict[str, Any] = {"process_group": 0}
if sys.platform == "win32":
    _OUT_OF_CTRL_C = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | _LOW_PRIORITY}


def start_retraining(database: Database, start: str | None = None, live: str | None = None) -> int:
    """Returns the job's number. It trains `start`, by default the live model, on the labels.

    Here and below, `live` is needed only where a server's --model overrides the registry.
    """
    registry, store = Registry(database.settings), LabelStore(database)
    stamp, last_event = registry.stamp(), store.last_event()
    live = registry.full_name(live or registry.live())
    start = registry.full_name(start or live)
    is_same_root = start in (live, registry.root_of(live))
    learned = registry.notes(live).labels_digest if is_same_root else ""
    check_anything_new(store, live, learned)
    options = RetrainOptions(start=start, live=live, stamp=stamp, last_event=last_event)
    return _start(database, options)


def retrain_if_due(database: Database, live: str) -> None:
    """Start a Retrain if the team asked for one every so many labels, and those have come."""
    if every := read_policy(database).retrain_every:
        last = JobStore(database).latest(RETRAIN)
        since = RetrainOptions.model_validate(last.options).last_event if last else 0
        if LabelStore(database).labelled_since(since, at_most=every) == every:
            with suppress(TsunagiError):  # nothing is new, or a job is running: try next time
                start_retraining(database, live=live)


def start_pretraining(database: Database, run: str, live: str | None = None) -> int:
    """From the run's last checkpoint, if it has one. It is then taught the connectives."""
    Runs(database.settings).record(run)
    registry = Registry(database.settings)
    override = registry.full_name(live) if live and live != registry.live() else None
    options = PretrainOptions(
        run=run, override=override, last_activation=registry.last_activation()
    )
    return _start(database, options)


def live_after(database: Database, pretraining: PretrainOptions) -> str:
    """What is live by now. Hours may have passed, in which an activation ended the override."""
    registry = Registry(database.settings)
    is_in_force = registry.last_activation() == pretraining.last_activation
    return pretraining.override if pretraining.override and is_in_force else registry.live()


def start_fine_tuning(database: Database, run: str, live: str | None = None) -> int:
    if not Runs(database.settings).record(run).is_finished:
        raise TsunagiError(f"{run} hasn't finished.", f"{run} はまだ終わっていません。")
    registry = Registry(database.settings)
    stamp, live = registry.stamp(), registry.full_name(live or registry.live())
    last_event = LabelStore(database).last_event()
    return _start(database, FineTuneOptions(run=run, live=live, stamp=stamp, last_event=last_event))


def stop_job(database: Database, job_id: int) -> None:
    """Cancel it or, if it is a pretraining, pause it. One that has ended is left as it is."""
    if JobStore(database).stop(job_id):
        resume_waiting(database)


def discard_run(database: Database, run: str) -> None:
    """Delete a run, stopping whatever job is working on it."""
    jobs = JobStore(database)
    jobs.pause(run)  # first, as a pretraining that ends starts its fine-tuning
    if (job := jobs.running()) and options_of(job).run == run:
        stop_job(database, job.id)
    Runs(database.settings).delete(run)


def resume_waiting(database: Database) -> None:
    """Go on with a pretraining that gave way, however the job that it gave way to has ended."""
    with suppress(TsunagiError):  # it has been deleted, or another job is running
        jobs = JobStore(database)
        if (paused := jobs.waiting()) and not jobs.running():
            start_pretraining(database, paused.run, live_after(database, paused))


def _start(database: Database, options: JobOptions) -> int:
    settings, jobs = database.settings, JobStore(database)
    settings.logs.mkdir(exist_ok=True)
    job_id = jobs.create(options)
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
