"""The long runs of the command line: pretraining, the study, and building a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connective.errors import TsunagiError
from connective.formats.outputs import STUDY_RESULTS, check_output
from connective.inference.versions.version import Version
from connective.pairs.pair import Pair
from pretrain.building.builder import Builder
from pretrain.building.training_data import gather
from pretrain.electra.own_text import count_characters
from pretrain.electra.recipe import PRESETS, Recipe
from pretrain.electra.record import Figures, Record
from pretrain.electra.run import pretrain
from pretrain.electra.start import adaptation_of, load_start
from pretrain.experiments.arms import Design
from pretrain.experiments.findings import write_findings
from pretrain.experiments.study import run_study
from pretrain.experiments.supervised import Results, reproduce
from pretrain.experiments.tasks import Task, read_task
from pretrain.jobs.runs import locate_start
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
    start: str | None
    everyday: Sequence[Path]
    work: Path
    rate: float | None = None
    mask_rate: float = 0.0

    def __post_init__(self) -> None:
        if (self.teacher or self.whole or self.rate) and not self.epochs:
            raise TsunagiError("--teacher, --whole and --rate need --epochs 1 or more.")
        if self.mask_rate and not self.whole:
            raise TsunagiError("--mask-rate needs --whole.")


@action(Role.OPERATOR)
def build_model(bench: Workbench, plan: BuildPlan, out: Path, on_stage: OnStage) -> int:
    """Returns the number of pairs that it was trained on."""
    Version.check_room(out)
    origin = load_start(locate_start(bench.project.settings, plan.start or plan.base))
    if plan.start and origin.head is None:
        raise TsunagiError(f"{plan.start} isn't a built model. Give a plain one as --base.")
    on_stage(Stage.MINING, 0, 1)
    data = gather(plan.pairs, plan.corpus, plan.dated, plan.scale, plan.everyday)
    builder = Builder(data, plan.work, on_stage, bench.project.settings.device)
    examples, further, distilled = builder.labelled(), None, 0
    if plan.teacher:
        asked = data.for_teacher(plan.teacher_pairs) if plan.teacher_pairs else data.train
        answered, distilled = builder.ask(load_predictor(bench, plan.teacher), asked), len(asked)
        examples, further = (examples, answered) if plan.teacher_pairs else (answered, None)
    if plan.whole:
        examples = examples + further if further else examples
        version = builder.whole(origin, examples, plan.epochs, plan.rate, plan.mask_rate)
    elif plan.epochs:
        version = builder.adapted(origin, examples, plan.epochs, plan.rate)
        if further:
            version = builder.adapted(version, further, 1, plan.rate)
    else:
        version = builder.frozen(origin)
    version.notes.update(
        {"epochs": plan.epochs, "distilled_pairs": distilled} if plan.epochs else {}
    )
    version.save(out)
    return len(data.train)


@action(Role.OPERATOR)
def recipe_from_scratch(_bench: Workbench, preset: str, out: Path | None, **changes: Any) -> Recipe:
    """`out` may hold the run already."""
    recipe = Record(out).as_begun(PRESETS[preset]) if out else PRESETS[preset]
    return recipe.overridden(**changes)


@action(Role.OPERATOR)
def recipe_from(
    bench: Workbench, start: str, text: Sequence[Path], out: Path | None, **changes: Any
) -> Recipe:
    """For going on from a model. Unless `changes` say, the text's length decides the steps."""
    located = locate_start(bench.project.settings, start)
    if out and (begun := Record(out)).has_begun and begun.recipe.start == located:
        return begun.recipe.overridden(**changes)  # an upgrade may have changed that model since
    recipe = adaptation_of(located, changes.get("length"), changes.get("adapters"))
    recipe = recipe.overridden(**changes)
    return recipe if changes.get("steps") else recipe.sized_for(count_characters(text))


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
    check_output(out / "results.json", STUDY_RESULTS)
    findings = run_study(text, tasks, design, out, on_stage, settings.device)
    for path in out / "results.json", settings.studies / f"{out.resolve().name}.json":
        write_findings(findings, path)
    return findings
