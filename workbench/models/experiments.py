"""The long runs of the command line: pretraining, the study, and building a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connective.errors import TsunagiError
from connective.inference.versions.version import Version
from connective.pairs import Pair
from pretrain.build.builder import Builder, spec_for
from pretrain.build.training_data import gather
from pretrain.electra.recipe import Recipe
from pretrain.electra.record import Figures
from pretrain.electra.run import pretrain
from pretrain.experiments.findings import write_findings
from pretrain.experiments.study import Design, run_study
from pretrain.experiments.supervised import Results, reproduce
from pretrain.experiments.tasks import Task, read_task
from pretrain.training.stages import OnStage, Stage
from workbench.bench import Workbench
from workbench.models.predicting import load_predictor
from workbench.rights import Role, action

__all__ = ["BuildPlan", "Design", "Results"]


@dataclass(frozen=True)
class BuildPlan:
    """The options of `tsunagi build`."""

    pairs: Sequence[Path]
    base: str
    epochs: int
    whole: bool
    teacher: str | None
    teacher_pairs: int
    corpus: Sequence[Path]
    dated: Sequence[str]
    scale: float
    start: Path | None
    everyday: Path | None
    work: Path

    def __post_init__(self) -> None:
        if (self.teacher or self.whole) and not self.epochs:
            raise TsunagiError("--teacher and --whole need --epochs 1 or more.")
        if (self.start or self.everyday) and self.epochs:
            raise TsunagiError("--start and --everyday need --epochs 0.")


@action(Role.OPERATOR)
def build_model(bench: Workbench, plan: BuildPlan, out: Path, on_stage: OnStage) -> int:
    """Returns the number of pairs that it was trained on."""
    base = bench.project.registry.full_name(plan.base)
    earlier = Version.load(plan.start) if plan.start else None
    if earlier and (earlier.adapter or earlier.spec.bundled):
        raise TsunagiError(f"{plan.start} has a tuned encoder. --start takes a head alone.")
    spec = (
        earlier.spec if earlier else None if plan.whole else spec_for(base, frozen=not plan.epochs)
    )
    on_stage(Stage.MINING, 0, 1)
    data = gather(plan.pairs, plan.corpus, plan.dated, plan.scale, plan.everyday)
    builder, soft_labels = Builder(data, plan.work, on_stage, bench.project.settings.device), None
    if plan.teacher:
        soft_labels = builder.ask(load_predictor(bench, plan.teacher), plan.teacher_pairs)
    if spec is None:
        version = builder.whole(base, plan.epochs, soft_labels)
    elif soft_labels:
        version = builder.distilled(builder.adapted(spec, plan.epochs), soft_labels)
    elif plan.epochs:
        version = builder.adapted(spec, plan.epochs)
    else:
        version = builder.frozen(spec, earlier.head if earlier else None)
    version.save(out)
    return len(data.train)


@action(Role.OPERATOR)
def run_supervised(bench: Workbench, model: str, pairs: Sequence[Pair], **options: Any) -> Results:
    """The paper's section 5.3. The options are those of `reproduce`."""
    untuned = load_predictor(bench, model)
    if untuned.version.head is not None:
        raise TsunagiError(f"{model} is tuned already. Give a plain masked language model.")
    return reproduce(untuned, pairs, **options)


@action(Role.OPERATOR)
def run_pretraining(
    bench: Workbench,
    text: Sequence[Path],
    recipe: Recipe,
    out: Path,
    on_stage: OnStage,
    on_figures: Callable[[Figures], None],
    checkpoint_seconds: float,
) -> bool:
    """Returns whether this process wrote the model, as only the first of several does."""
    run = pretrain(
        text, recipe, out, on_stage, on_figures, checkpoint_seconds, bench.project.settings.device
    )
    is_first: bool = run.processes.is_main_process
    run.processes.end_training()
    return is_first


@action(Role.OPERATOR)
def load_task(_bench: Workbench, train: Path, test: Path | None, most: int) -> Task:
    return read_task(train, test, most)


@action(Role.OPERATOR)
def study_objectives(
    bench: Workbench,
    text: Sequence[Path],
    tasks: Sequence[Task],
    design: Design,
    out: Path,
    on_stage: OnStage,
) -> dict[str, Any]:
    """The findings go to `out`, and to where the page finds them."""
    settings = bench.project.settings
    findings = run_study(text, tasks, design, out, on_stage, settings.device)
    for path in out / "results.json", settings.studies / f"{out.resolve().name}.json":
        write_findings(findings, path)
    return findings
