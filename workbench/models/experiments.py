"""Building a model at the command line."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connective.errors import TsunagiError
from connective.inference.versions.version import Version
from connective.pairs.pair import Pair
from pretrain.building.builder import Builder
from pretrain.building.training_data import gather
from pretrain.electra.start import load_start
from pretrain.experiments.supervised import Results, reproduce
from pretrain.jobs.runs import locate_start
from pretrain.training.stages import OnStage, Stage
from workbench.bench import Workbench
from workbench.models.predicting import load_predictor
from workbench.rights import Role, action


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
def run_supervised(bench: Workbench, model: str, pairs: Sequence[Pair], **options: Any) -> Results:
    """The paper's section 5.3. The options are those of `reproduce`."""
    untuned = load_predictor(bench, model)
    if untuned.version.head is not None:
        raise TsunagiError(f"{model} is tuned already. Give a plain masked language model.")
    return reproduce(untuned, pairs, **options)
