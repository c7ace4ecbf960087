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
_BOUNDS = {
    "vocabulary": (200, 65_536),  # the corpus is stored as 16-bit ids
    "layers": (1, 96),
    "width": (16, 8192),
    "length": (16, 8192),
    "batch": (2, 65_536),
    "steps": (1, 10**9),
    "rate": (1e-9, 1),
    "mask_rate": (0.01, 0.5),
    "remask_rate": (0.01, 0.5),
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
    mask_rate: float = 0.15
    remask_rate: float = 0.15
    rtd_weight: float = 50.0  # λ
    mlm_weight: float = 1.0  # μ
    mlm_average: Averaging = "masked"  # what the discriminator's MLM loss is a mean over
    seed: int = 0

    def __post_init__(self) -> None:
        if self.objective not in OBJECTIVES:
            raise TsunagiError(
                f"The objective is one of {', '.join(OBJECTIVES)}, not {self.objective!r}."
            )
        for name, (least, most) in _BOUNDS.items():
            value = getattr(self, name)
            if not (isfinite(value) and least <= value <= most):
                raise TsunagiError(f"{name} must be from {least:,} to {most:,}, not {value:,}.")
        if self.width % (HEAD_WIDTH if self.width > HEAD_WIDTH else 2):
            raise TsunagiError(f"width must be a multiple of {HEAD_WIDTH}, not {self.width}.")

    def overridden(self, **changes: Any) -> "Recipe":
        """With those of `changes` that aren't None."""
        return replace(self, **{name: v for name, v in changes.items() if v is not None})

    @property
    def workload(self) -> Workload:
        return OBJECTIVES[self.objective](self)

    @property
    def generator_layers(self) -> int:
        is_shallower = self.encoder == "modernbert"
        return ceil(self.layers / self.generator_divisor) if is_shallower else self.layers

    @property
    def generator_width(self) -> int:
        if self.encoder == "modernbert":
            return self.width
        narrow = self.width // self.generator_divisor
        return narrow - narrow % HEAD_WIDTH if narrow > HEAD_WIDTH else narrow

    def inner_width(self, width: int) -> int:
        """Of the feed-forward block. ModernBERT's is gated, so it has three matrices, not two."""
        return width * (2 if self.encoder == "modernbert" else 4)

    @property
    def operations_per_step(self) -> float:
        """Floating-point operations in one process's matrix products, forward and backward."""

        def body(layers: int, width: int) -> int:
            matrices = 3 if self.encoder == "modernbert" else 2
            return (
                layers * width * (4 * width + matrices * self.inner_width(width) + 2 * self.length)
            )

        decoder = self.width * (self.width + self.vocabulary)
        generator = body(self.generator_layers, self.generator_width) + self.mask_rate * decoder
        detected, restored = self.workload
        heads = detected * (generator + self.width**2) + restored * decoder
        per_token = body(self.layers, self.width) + heads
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
    "tiny": Recipe(layers=2, width=128, length=64, batch=32, steps=1000, rate=3e-3),
    "small": Recipe(),
    "base": _BASE,
    "large": replace(_BASE, layers=24, width=1024, generator_divisor=4, mask_rate=0.25, batch=16),
}
NOT_YET_RUN = ("base", "large")
