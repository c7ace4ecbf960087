"""What a form or a command offers for a pretraining run. It is quick to import, for --help."""

from connective.inference.versions.registry import COMPACT, DEFAULT
from pretrain.electra.recipe import (
    NOT_YET_RUN,
    OBJECTIVES,
    PRESETS,
    Architecture,
    Averaging,
    Optimiser,
    PresetName,
    Recipe,
    TokenizerKind,
)
from pretrain.electra.record import LOSSES, Figures, stall
from pretrain.experiments.findings import conclusion
from pretrain.training.stages import OnStage, Stage

STARTS = (COMPACT, "fast", DEFAULT)  # what the page offers to go on from

__all__ = [
    "LOSSES",
    "NOT_YET_RUN",
    "OBJECTIVES",
    "PRESETS",
    "STARTS",
    "Architecture",
    "Averaging",
    "Figures",
    "OnStage",
    "Optimiser",
    "PresetName",
    "Recipe",
    "Stage",
    "TokenizerKind",
    "conclusion",
    "stall",
]
