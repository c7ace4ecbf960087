"""Checking a writer's text."""

from collections.abc import Callable
from typing import NamedTuple

from connective.checker.checking import Finding, check, joints_of
from connective.formats.documents.manuscript import Manuscript
from workbench.bench import Workbench
from workbench.rights import Role, action


class Checked(NamedTuple):
    model: str
    joints: int
    findings: list[Finding]


@action(Role.ANNOTATOR)
def check_text(
    bench: Workbench, manuscript: Manuscript, on_progress: Callable[[int, int], None]
) -> Checked:
    predictor = bench.project.model.predictor()
    joints = sum(1 for _ in joints_of(manuscript, predictor.scorer().inventory))
    findings = list(check(predictor, manuscript, lambda more: on_progress(more, joints)))
    return Checked(predictor.name, joints, findings)
