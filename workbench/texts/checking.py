"""Checking a writer's text."""

from collections.abc import Mapping
from typing import Any

from connective.checker.checking import Check, read_text
from connective.checker.configuration import Configuration
from connective.checker.judging.judge import Judge
from connective.checker.judging.verdicts import VerdictCache
from connective.inference.encoders.turns import TURNS
from workbench.bench import Workbench
from workbench.rights import Role, action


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
    if judge := answering_judge(bench, VerdictCache()) if check.asked else None:
        check.consult(judge)
    with TURNS.take():
        return check.report(judge).as_json(configuration.message_language or "en")


@action(Role.VISITOR)
def answering_judge(bench: Workbench, verdicts: VerdictCache) -> Judge:
    predictor, registry = bench.project.model.predictor(), bench.project.registry
    return Judge(predictor.name, lambda: predictor, registry, bench.inventory, verdicts)
