"""`project`: separate pools of pairs, each with its own labels, members and models."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from connective.errors import TsunagiError
from connective.runtime.settings import DEFAULT_PROJECT
from ui.commands.common.bench import open_bench
from ui.commands.common.terminal import note, show, table

commands = typer.Typer(help="Add, list and remove projects, and follow their teams.")

Name = Annotated[str, Argument(help="The project.")]


@commands.command()
def add(
    name: Name,
    labels: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="A list of its own labels, a file of labelled pairs, or pdtb, pdtb-top or kwdlc. "
            "Left out: connectives.",
        ),
    ] = None,
    columns: Annotated[str, Option(help="The file's own headers, as for import.")] = "",
) -> None:
    """Add a project."""
    from workbench.projects import add_project, offer_labels

    bench = open_bench(project=DEFAULT_PROJECT)
    if labels and Path(labels).is_file():
        fields = offer_labels(bench, Path(labels), columns)
        if len(fields) > 1:
            raise TsunagiError(
                f"Several fields could be the label ({', '.join(list(fields)[:10])}). "
                "Choose one with --columns label=NAME."
            )
        added = add_project(bench, name, *fields.values())
    else:
        added = add_project(bench, name, labels)
    kind = f"with {len(added)} labels" if added else "for connectives"
    print(f"Added the project {name}, {kind}.")
    if added:
        note(f"Its labels: {', '.join(added)}")
    note(f"Give it pairs with: tsunagi import FILE --project {name}")


@commands.command("list")
def list_() -> None:
    """Show the projects."""
    from workbench.projects import list_projects

    rows = table("Project", "Labels", "Labelled pairs", "Live model", "Members beside the admins")
    for name, labels, pairs, members, live in list_projects(open_bench(project=DEFAULT_PROJECT)):
        kind = f"{labels} of its own" if labels else "connectives"
        rows.add_row(
            name, kind, f"{pairs:,}", live, "everyone" if members is None else ", ".join(members)
        )
    show(rows)


@commands.command()
def remove(name: Name) -> None:
    """Remove a project. Its labels, versions and pretraining runs are kept in backups/."""
    from workbench.projects import remove_project

    kept, runs = remove_project(open_bench(project=name))
    if runs:
        note(f"Its pretraining runs are now in {runs}. Delete that folder to free their space.")
    print(f"Removed {name}. To bring it back: tsunagi restore {kept}")


@commands.command()
def members(
    name: Name,
    add: Annotated[list[str] | None, Option(metavar="USER", help="Let them annotate.")] = None,
    lead: Annotated[
        list[str] | None, Option(metavar="USER", help="Make them an admin of this project alone.")
    ] = None,
    remove: Annotated[list[str] | None, Option(metavar="USER", help="Their labels stay.")] = None,
) -> None:
    """Show or change who works on a project."""
    from workbench.projects import list_members, set_member

    bench = open_bench(project=name)
    for user in add or ():
        set_member(bench, user, "annotator")
    for user in lead or ():
        set_member(bench, user, "lead")
    for user in remove or ():
        set_member(bench, user, None)
    rows = table("Name", "Role")
    for user, membership in list_members(bench).items():
        if membership:
            rows.add_row(user, membership)
    show(rows)


@commands.command()
def questions(
    name: Name,
    file: Annotated[Path, Argument(help="Pairs with their known labels.")],
    columns: Annotated[str, Option(help="The file's own headers, as for import.")] = "",
) -> None:
    """Add check questions, which every annotator gets among the other pairs."""
    from workbench.labels.supervising import import_questions

    print(f"{import_questions(open_bench(project=name), file, columns):,} check questions set.")


@commands.command()
def progress(name: Annotated[str | None, Argument(help="The project.")] = None) -> None:
    """Show each person's labels by day, and their score on the check questions."""
    from workbench.labels.supervising import team_progress

    team = team_progress(open_bench(project=name))
    rows = table("Name", "Labels", "Check questions", *(f"{day:%m-%d}" for day in team.days))
    for user, total in team.totals.items():
        score = "{} of {}".format(*team.scores[user]) if user in team.scores else ""
        daily = (str(team.by_day.get(user, {}).get(day, "")) for day in team.days)
        rows.add_row(user or "(no name)", f"{total:,}", score, *daily)
    show(rows)
