"""`retrain`, and the commands that choose the live version."""

from pathlib import Path
from typing import Annotated

import typer

from connective.errors import TsunagiError
from connective.inference.versions.registry import DEFAULT
from ui.commands.common import options
from ui.commands.common.bench import open_bench
from ui.commands.common.models import wait_for
from ui.commands.common.terminal import note, show, table

commands = typer.Typer()
version_commands = typer.Typer()
commands.add_typer(version_commands, name="versions")


@commands.command()
def retrain(
    model: options.Model = None, device: options.Device = None, project: options.Project = None
) -> None:
    """Learn from the stored labels, and make the new version live."""
    from ui.page.phrases import offer_to_move
    from workbench.models import retraining
    from workbench.models.versions import list_versions

    bench = open_bench(device, project)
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


@version_commands.callback(invoke_without_command=True)
def versions(
    context: typer.Context,
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="A version to delete.")] = None,
    project: options.Project = None,
) -> None:
    """List the model versions, with a star on the live one. Or delete, export or import one."""
    from workbench.models.versions import delete_version, list_versions

    if context.invoked_subcommand:
        if delete or project:
            raise TsunagiError(f"Put any option after {context.invoked_subcommand}.")
        return
    if delete:
        delete_version(open_bench(project=project), delete)
        print(f"Deleted {delete}.")
        return
    rows, listed = table("", "", ""), list_versions(open_bench(project=project))
    for name, summary in listed.summaries.items():
        rows.add_row("*" if name == listed.live else "", name, summary.en)
    show(rows)


@version_commands.command("export")
def export_version(
    name: Annotated[str, typer.Argument(help="A name from `tsunagi versions`.")],
    file: Annotated[Path, typer.Argument(help="The file to write, such as model.zip.")],
    with_memory: Annotated[
        bool,
        typer.Option(
            "--with-memory",
            help="Add the labelled pairs that it recalls. Their wording can be partly recovered.",
        ),
    ] = False,
    project: options.Project = None,
) -> None:
    """Write a version as one file, with a model card, to use on another machine."""
    from workbench.models import sharing

    recalled = sharing.export_version(open_bench(project=project), name, file, with_memory)
    print(f"{name} written to {file} ({file.stat().st_size / 1e6:,.1f} MB).")
    if recalled and with_memory:
        print(f"It holds the {recalled:,} labelled pairs that it recalls, as hashes and vectors.")
    elif recalled:
        print(
            f"The {recalled:,} labelled pairs that it recalls are left out, so it may answer those "
            "and their light edits otherwise. --with-memory adds them."
        )


@version_commands.command("import")
def import_version(
    file: Annotated[Path, typer.Argument(help="What `tsunagi versions export` wrote.")],
    new_project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Make a project with the model's labels.")
    ] = None,
    project: options.Project = None,
) -> None:
    """Add a shared model as a new version. No code in the file is run."""
    from workbench.models import sharing

    if new_project and project:
        raise TsunagiError("Give --project or --new-project, not both.")
    name, added = sharing.import_version(open_bench(project=project), file, new_project)
    if added:
        print(f"Added to your own connectives: {', '.join(added)}.")
    where = f" --project {new_project or project}" * bool(new_project or project)
    print(f"Imported as {name}. To make it live: tsunagi activate {name}{where}")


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
