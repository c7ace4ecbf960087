"""`retrain`, and the commands that choose the live version."""

import time
from typing import Annotated

import typer

from connective.errors import TsunagiError
from connective.registry import BUILT_IN, Registry
from connective.settings import Settings
from ui.commands import options
from ui.commands.terminal import note, show, stages, table

commands = typer.Typer()

_POLL_SECONDS = 0.3


@commands.command()
def retrain(model: options.Model = None) -> None:
    """Train on the stored labels. The new version goes live if it passes the gate."""
    from db.database import Database
    from db.jobs import RUNNING, JobStore
    from pretrain.jobs import cancel_job, log_file, start_retraining

    database = Database(Settings())
    jobs, job_id = JobStore(database), start_retraining(database, model)
    note(f"Job {job_id} logs to {log_file(database.settings, job_id)}")
    try:
        with stages() as on_stage:
            while (job := jobs.get(job_id)).state == RUNNING:
                on_stage(job.stage.capitalize(), round(job.progress * 100), 100)
                time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        cancel_job(database)
        job = jobs.get(job_id)
    if job.state not in ("passed", "rejected"):
        raise TsunagiError(job.outcome_en)
    print(job.outcome_en)


@commands.command()
def versions() -> None:
    """List the model versions. A star marks the live one."""
    registry = Registry(Settings())
    rows = table("", "Version", "From", "Gate", "Labels", "Held-out accuracy", "Loss")
    for name in *BUILT_IN, *registry.stored():
        notes, cells = registry.notes(name), []
        if scores := notes.get("scores"):
            cells = [
                notes["parent"],
                "passed" if notes["passed"] else "rejected",
                "{labels:,.0f}".format_map(scores),
                "{live_accuracy:.0%} → {accuracy:.0%}".format_map(scores),
                "{live_loss:.2f} → {loss:.2f}".format_map(scores),
            ]
        rows.add_row("*" if name == registry.live() else "", name, *cells)
    show(rows)


@commands.command()
def activate(
    version: Annotated[str, typer.Argument(help="A name from `tsunagi versions`.")],
) -> None:
    """Make a version the live one, whatever the gate said."""
    registry = Registry(Settings())
    registry.check_known(version)
    from connective import Predictor

    Predictor.load(version)  # one that can't be loaded must not go live
    registry.activate(version)
    print(f"{version} is live.")


@commands.command()
def rollback() -> None:
    """Go back to the version that was live before."""
    print(f"{Registry(Settings()).roll_back()} is live.")
