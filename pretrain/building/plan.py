"""`tsunagi build` from start to end: gather the pairs, train, and fit the model for Check."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from connective.errors import TsunagiError
from connective.inference.encoders.loading import load_encoder
from connective.inference.predictor import Predictor
from connective.inference.versions.version import Version
from connective.runtime.settings import Settings
from pretrain.building.builder import Builder
from pretrain.building.fit import Fitter
from pretrain.building.fit_pairs import gather_fit_pairs
from pretrain.building.training_data import gather
from pretrain.training.stages import OnStage, Stage


@dataclass(frozen=True, kw_only=True)
class BuildPlan:
    """The options of `tsunagi build`."""

    pairs: Sequence[Path]
    corpus: Sequence[Path]
    dated: Sequence[str]
    everyday: Sequence[Path]
    scale: float
    epochs: int
    whole: bool
    rate: float | None
    mask_rate: float
    teacher: str | None
    teacher_pairs: int
    work: Path
    out: Path

    def __post_init__(self) -> None:
        if (self.teacher or self.whole or self.rate) and not self.epochs:
            raise TsunagiError("--teacher, --whole and --rate need --epochs 1 or more.")
        if self.mask_rate and not self.whole:
            raise TsunagiError("--mask-rate needs --whole.")
        Version.check_room(self.out)


def build(
    plan: BuildPlan, origin: Version, settings: Settings, on_stage: OnStage
) -> tuple[int, str]:
    """Returns the number of training pairs, and a line that says what Check got."""
    on_stage(Stage.MINING, 0, 1)
    data = gather(plan.pairs, plan.corpus, plan.dated, plan.scale, plan.everyday)
    builder = Builder(data, plan.work, on_stage, settings.device)
    _trained(plan, builder, origin, settings).save(plan.out)
    return len(data.train), _fit_for_check(plan, settings, on_stage)


def _trained(plan: BuildPlan, builder: Builder, origin: Version, settings: Settings) -> Version:
    if not plan.epochs:
        return builder.frozen(origin)
    data, examples, further, distilled = builder.data, builder.labelled(), None, 0
    if plan.teacher:
        asked = data.for_teacher(plan.teacher_pairs) if plan.teacher_pairs else data.train
        answered = builder.ask(Predictor.load(plan.teacher, settings=settings), asked)
        examples, further = (examples, answered) if plan.teacher_pairs else (answered, None)
        distilled = len(asked)
    if plan.whole:
        examples = examples + further if further else examples
        version = builder.whole(origin, examples, plan.epochs, plan.rate, plan.mask_rate)
    else:
        version = builder.adapted(origin, examples, plan.epochs, plan.rate)
        if further:
            version = builder.adapted(version, further, 1, plan.rate)
    return version.noting(epochs=plan.epochs, distilled_pairs=distilled)


def _fit_for_check(plan: BuildPlan, settings: Settings, on_stage: OnStage) -> str:
    """The model is saved already, so stopping here loses no training."""
    version = Version.load(plan.out)
    pairs = gather_fit_pairs(plan.pairs, plan.corpus, plan.dated, version.inventory)
    if shortage := pairs.shortage:
        return f"Check will estimate its thresholds: {shortage}"
    encoder = load_encoder(version.spec, "auto", version.adapter, settings.device)
    fitted = Fitter(Predictor("", version, encoder, settings), plan.work, on_stage).fitted(pairs)
    fitted.save(plan.out)
    second_look = "with" if fitted.fit else "without"
    measured = f"Check's thresholds are from {len(pairs.held_out):,} held-out pairs"
    if not pairs.bare:
        measured += " (that for missing connectives is an estimate, for lack of --corpus text)"
    return f"{measured}, {second_look} a second look."
