"""`retrain`, and the commands that choose the live version."""

from typing import Annotated

import typer

from connective.errors import TsunagiError
from connective.inference.versions.registry import DEFAULT
from ui.commands.common import options
from ui.commands.common.bench import open_bench
from ui.commands.common.models import leave_stand_in, wait_for
from ui.commands.common.terminal import note, show, table

commands = typer.Typer()


@commands.command()
def retrain(
    model: options.Model = None, device: options.Device = None, project: options.Project = None
) -> None:
    """Learn from the stored labels, and make the new version live."""
    from ui.page.phrases import offer_to_move
    from workbench.models import retraining
    from workbench.models.versions import list_versions

    bench = open_bench(device, project)
    if model is None:
        leave_stand_in(bench)
    if isinstance(started := retraining.retrain(bench, model), int):
        note(f"Job {started} logs to {retraining.job_log(bench, started)[0]}")
        job = wait_for(bench, started)
        if job.state not in ("passed", "rejected"):
            raise TsunagiError(job.outcome.en)
        print(job.outcome.en)
        for label in retraining.missed_corrections(bench, job):
            show(f"Doesn't lead: {label.pair.first}〔{label.connective}〕{label.pair.second}")
    else:
        print(started.en)
    if model is None and (listed := list_versions(bench)).can_move:
        print(f"{offer_to_move(listed.live).en} To move them: tsunagi retrain --model {DEFAULT}")


@commands.command()
def versions(
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="A version to delete.")] = None,
    project: options.Project = None,
) -> None:
    """List the model versions, or delete one. A star marks the live one."""
    from workbench.models.versions import delete_version, list_versions

    if delete:
        delete_version(open_bench(project=project), delete)
        print(f"Deleted {delete}.")
        return
    rows, listed = table("", "", ""), list_versions(open_bench(project=project))
    for name, summary in listed.summaries.items():
        rows.add_row("*" if name == listed.live else "", name, summary.en)
    show(rows)


@commands.command()
def activate(
    version: Annotated[str, typer.Argument(help="A name from `tsunagi versions`.")],
    project: options.Project = None,
) -> None:
    """Make a version the live one, whatever the gate said."""
    from workbench.models import versions

    versions.activate(open_bench(project=project), version)
    print(f"{version} is live.")


@commands.command()
def rollback(project: options.Project = None) -> None:
    """Go back to the version that was live before."""
    from workbench.models.versions import roll_back

    print(f"{roll_back(open_bench(project=project))} is live.")
