"""`retrain`, and the commands that choose the live version."""

from typing import Annotated

import typer

from connective.errors import TsunagiError
from connective.inference.versions.registry import BUILT_IN, DEFAULT, Registry
from connective.settings import Settings
from ui.commands.common import options
from ui.commands.common.models import leave_stand_in, wait_for
from ui.commands.common.terminal import note, show, table

commands = typer.Typer()


@commands.command()
def retrain(model: options.Model = None, _device: options.Device = None) -> None:
    """Learn from the stored labels, and make the new version live."""
    from db.database import Database
    from db.labels.store import LabelStore
    from pretrain.jobs.launching import log_file, start_retraining
    from pretrain.retrain.training_labels import NothingNew
    from ui.page.phrases import offer_to_move

    database, registry = Database(Settings()), Registry(Settings())
    if model is None:
        leave_stand_in()
    try:
        job_id = start_retraining(database, model)
    except NothingNew as news:
        print(news)
    else:
        note(f"Job {job_id} logs to {log_file(database.settings, job_id)}")
        job = wait_for(database, job_id)
        if job.state not in ("passed", "rejected"):
            raise TsunagiError(job.outcome_en)
        print(job.outcome_en)
        for label in LabelStore(database).of_pairs(job.options.get("not_leading", [])):
            show(f"Doesn't lead: {label.pair.first}〔{label.connective}〕{label.pair.second}")
    if model is None and registry.could_move_to_default(live := registry.live()):
        print(f"{offer_to_move(live).en} To move them: tsunagi retrain --model {DEFAULT}")


@commands.command()
def versions(
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="A version to delete.")] = None,
) -> None:
    """List the model versions, or delete one. A star marks the live one."""
    from ui.page.phrases import version_summary

    registry = Registry(Settings())
    if delete:
        registry.delete(delete)
        print(f"Deleted {delete}.")
        return
    rows = table("", "", "")
    for name in *BUILT_IN, *registry.stored():
        summary = version_summary(name, registry.notes(name))
        rows.add_row("*" if name == registry.live() else "", name, summary.en)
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
    registry = Registry(Settings())
    for earlier in registry.history()[-2:-1]:
        if earlier in registry.stored():
            from connective.inference.versions.version import Version

            Version.load(Settings().models / earlier)  # one that is damaged must not go live
    print(f"{registry.roll_back()} is live.")
