"""Every setting of a pretraining run, and the presets. Free of torch, so `--help` is quick."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil, isfinite
from typing import Any, Literal, NamedTuple

from pydantic.dataclasses import dataclass

from connective.errors import TsunagiError

Architecture = Literal["modernbert", "electra"]
TokenizerKind = Literal["mecab", "sentencepiece"]
Averaging = Literal["masked", "all"]
Optimiser = Literal["adamw", "muon"]
PresetName = Literal["tiny", "small", "base", "large"]


class Workload(NamedTuple):
    """What an objective asks of the discriminator, from which its heads and its cost follow."""

    detected: float  # the share of sequences that pass through the generator, for RTD
    restored: float  # the share of tokens whose original it must name


# A new objective is a module of its name in objectives/, and a line here.
OBJECTIVES: dict[str, Callable[["Recipe"], Workload]] = {
    "mlm": lambda recipe: Workload(0, recipe.mask_rate),
    "rtd": lambda recipe: Workload(1, 0),
    "hybrid": lambda recipe: Workload(1, recipe.remask_rate),
    "split": lambda recipe: Workload(0.5, recipe.mask_rate / 2),
    "corrective": lambda recipe: Workload(1, recipe.mask_rate),  # at most: some samples are right
}
HEAD_WIDTH = 64
_PASSES = 3
_TOKENS_A_CHARACTER = 0.65
_BOUNDS = {
    "vocabulary": (200, 65_000),  # the corpus is stored as 16-bit ids
    "layers": (1, 96),
    "width": (16, 8192),
    "length": (16, 8192),
    "batch": (2, 65_536),
    "steps": (1, 10**9),
    "rate": (1e-9, 1),
    "mask_rate": (0.01, 0.5),
    "remask_rate": (0.01, 0.5),
    "mask_fall": (1, 4),
    "rtd_weight": (0, 1000),
    "mlm_weight": (0, 1000),
    "generator_divisor": (1, 16),
}


@dataclass(frozen=True)
class Recipe:
    objective: str = "hybrid"
    encoder: Architecture = "modernbert"
    tokenizer: TokenizerKind = "mecab"
    vocabulary: int = 8000
    layers: int = 4
    width: int = 256
    generator_divisor: int = 4  # ELECTRA's generator is this much narrower, ModernBERT's shallower
    length: int = 128  # tokens in a sequence
    batch: int = 16  # sequences in a step, in each process
    steps: int = 5000
    rate: float = 1.5e-3
    optimiser: Optimiser = "adamw"
    mask_rate: float = 0.15
    remask_rate: float = 0.15
    mask_fall: float = 1.0  # both rates start this many times as high, and fall evenly
    rtd_weight: float = 50.0  # λ
    mlm_weight: float = 1.0  # μ
    mlm_average: Averaging = "masked"  # what the discriminator's MLM loss is a mean over
    seed: int = 0
    start: str | None = None  # the model to go on from, whose sizes those above then describe
    adapters: bool = False  # train those, and leave the start's own weights alone

    def __post_init__(self) -> None:
        if self.objective not in OBJECTIVES:
            raise TsunagiError(
                f"The objective is one of {', '.join(OBJECTIVES)}, not {self.objective!r}."
            )
        for name, (least, most) in _BOUNDS.items():
            value = getattr(self, name)
            if not (isfinite(value) and least <= value <= most):
                raise TsunagiError(f"{name} must be from {least:,} to {most:,}, not {value:,}.")
        if not self.start and self.width % (HEAD_WIDTH if self.width > HEAD_WIDTH else 2):
            raise TsunagiError(f"width must be a multiple of {HEAD_WIDTH}, not {self.width}.")

    def overridden(self, **changes: Any) -> "Recipe":
        """With those of `changes` that aren't None."""
        return replace(self, **{name: v for name, v in changes.items() if v is not None})

    def sized_for(self, characters: int) -> "Recipe":
        """With the steps that read a text of that length a few times, and no more than now."""
        tokens = _PASSES * characters * _TOKENS_A_CHARACTER
        return replace(self, steps=min(self.steps, 1 + int(tokens / self.length / self.batch)))

    def at(self, progress: float) -> "Recipe":
        """With the masking rates of that share of the way through the run."""
        factor = self.mask_fall + (1 - self.mask_fall) * progress
        mask, remask = (min(0.5, rate * factor) for rate in (self.mask_rate, self.remask_rate))
        return replace(self, mask_rate=mask, remask_rate=remask, mask_fall=1.0)

    @property
    def workload(self) -> Workload:
        return OBJECTIVES[self.objective](self)

    @property
    def generator_layers(self) -> int:
        if self.start:
            return 1
        is_shallower = self.encoder == "modernbert"
        return ceil(self.layers / self.generator_divisor) if is_shallower else self.layers

    @property
    def generator_width(self) -> int:
        if self.encoder == "modernbert" or self.start:
            return self.width
        narrow = self.width // self.generator_divisor
        return narrow - narrow % HEAD_WIDTH if narrow > HEAD_WIDTH else narrow

    def inner_width(self, width: int) -> int:
        """Of the feed-forward block. ModernBERT's is gated, so it has three matrices, not two."""
        return width * (2 if self.encoder == "modernbert" else 4)

    def _layer_weights(self, layers: int, width: int) -> int:
        matrices = 3 if self.encoder == "modernbert" else 2
        return layers * width * (4 * width + matrices * self.inner_width(width))

    @property
    def layer_weights(self) -> int:
        """The discriminator's, less its embeddings and heads."""
        return self._layer_weights(self.layers, self.width)

    @property
    def disk_bytes(self) -> int:
        """Two checkpoints with the optimiser's state, and the model with its copies."""
        generator = self._layer_weights(self.generator_layers, self.generator_width)
        whole = self.layer_weights + self.vocabulary * self.width
        return 4 * (2 * 3 + 3) * (generator + (whole // 50 if self.adapters else whole))

    @property
    def operations_per_step(self) -> float:
        """Floating-point operations in one process's matrix products, forward and backward."""

        def body(layers: int, width: int) -> int:
            return self._layer_weights(layers, width) + layers * width * 2 * self.length

        decoder = self.width * (self.width + self.vocabulary)
        generator = body(self.generator_layers, self.generator_width) + self.mask_rate * decoder
        detected, restored = self.workload
        heads = detected * (generator + self.width**2) + restored * decoder
        # Frozen weights take no gradient, and the lowest third needs no backward pass at all.
        per_token = body(self.layers, self.width) * (5 / 9 if self.adapters else 1) + heads
        return 6.0 * per_token * self.length * self.batch

    def at_equal_compute(self, **changes: Any) -> "Recipe":
        """The changed recipe, with as many steps as cost what this one's do."""
        other = replace(self, **changes)
        steps = self.steps * self.operations_per_step / other.operations_per_step
        return replace(other, steps=max(1, round(steps)))


_BASE = Recipe(
    encoder="electra",
    tokenizer="sentencepiece",
    vocabulary=24_000,
    layers=12,
    width=768,
    generator_divisor=3,
    length=512,
    batch=32,
    steps=100_000,
    rate=2e-4,
)
PRESETS: dict[str, Recipe] = {
    "tiny": Recipe(
        layers=2,
        width=128,
        length=64,
        batch=32,
        steps=1000,
        rate=9e-3,
        optimiser="muon",
        mask_fall=2,
    ),
    "small": Recipe(),
    "base": _BASE,
    "large": replace(_BASE, layers=24, width=1024, generator_divisor=4, mask_rate=0.25, batch=16),
}
# At the paper's λ, a detector that starts from nothing would undo what the model knows.
ADAPTATION = Recipe(steps=2000, rate=2e-4, rtd_weight=2.0)
NOT_YET_RUN = ("base", "large")
