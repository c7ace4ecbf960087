"""Every setting of a pretraining run, and the presets. Free of torch, so `--help` is quick."""

from dataclasses import dataclass, replace
from math import ceil, isfinite
from typing import Any, Literal

from connective.errors import TsunagiError

ObjectiveName = Literal["mlm", "rtd", "hybrid", "split", "corrective"]
Architecture = Literal["modernbert", "electra"]
TokenizerKind = Literal["mecab", "sentencepiece"]
Averaging = Literal["masked", "all"]
PresetName = Literal["tiny", "small", "base", "large"]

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
    objective: ObjectiveName = "hybrid"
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
        for name, (least, most) in _BOUNDS.items():
            value = getattr(self, name)
            if not (isfinite(value) and least <= value <= most):
                raise TsunagiError(f"{name} must be from {least:,} to {most:,}, not {value:,}.")
        if self.width % (HEAD_WIDTH if self.width > HEAD_WIDTH else 2):
            raise TsunagiError(f"width must be a multiple of {HEAD_WIDTH}, not {self.width}.")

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
        detection, restoration = generator + self.width**2, self.mask_rate * decoder
        heads = {
            "mlm": restoration,
            "rtd": detection,
            "hybrid": detection + self.remask_rate * decoder,
            "split": (detection + restoration) / 2,
            "corrective": detection + restoration,  # at most: not every sample is a replacement
        }
        per_token = body(self.layers, self.width) + heads[self.objective]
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
