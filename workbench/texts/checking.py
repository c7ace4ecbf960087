"""Checking a writer's text, or a project's files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from connective.checker.checking import Check, read_text
from connective.checker.configuration import Configuration
from connective.checker.judging.judge import Judge, Judges
from connective.checker.judging.verdicts import VerdictCache
from connective.checker.linter.linter import Choices, Linter, Outcome, Progress, Task
from connective.inference.encoders.turns import TURNS
from workbench.bench import Workbench
from workbench.rights import Role, action

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor


@action(Role.VISITOR)
def check_text(
    bench: Workbench,
    text: str,
    name: str = "",
    format: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """`findings`, `not_checked`, `sentences`, `joints` and `model`. Nothing is stored.

    `name` or `format` tells how the text is marked up. `settings` are those of tsunagi.toml.
    """
    configuration = Configuration.of(settings)
    # Reading and reporting are pure Python, so many at once would slow every other request.
    with TURNS.take():
        check = Check(read_text(text, name, format), configuration, bench.inventory)
    if judge := served_judge(bench, VerdictCache()) if check.asked else None:
        check.consult(judge)
    with TURNS.take():
        return check.report(judge).as_json(configuration.message_language or "en")


@action(Role.VISITOR)
def served_judge(bench: Workbench, verdicts: VerdictCache) -> Judge:
    predictor, registry = bench.project.model.predictor(), bench.project.registry
    return Judge(predictor.name, lambda: predictor, registry, bench.inventory, verdicts)


@action(Role.OPERATOR)
def open_judges(
    bench: Workbench,
    model: str | None,
    precision: str,
    load: Callable[[], "Predictor"],
    cache: Path | bool = True,
) -> Judges:
    """`cache` is a folder for the verdicts, or whether to keep them in the usual one."""
    project = bench.project
    folder = project.settings.home / "check-cache" if cache is True else cache or None
    return Judges(model, load, project.registry, project.inventory_file, folder, precision)


@action(Role.OPERATOR)
def lint_files(
    _bench: Workbench,
    choices: Choices,
    judges: Judges,
    paths: Sequence[Path],
    task: Task,
    stdin_name: Path | None,
    progress: Callable[[Path], Progress],
) -> Iterator[Outcome]:
    """Check the files or, as `task` says, fix them or write their baseline."""
    return Linter(choices, judges).run(paths, task, stdin_name, progress)
