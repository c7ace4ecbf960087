"""What a form or a command offers for a pretraining run. It is quick to import, for --help."""

from pretrain.electra.recipe import (
    NOT_YET_RUN,
    OBJECTIVES,
    PRESETS,
    Architecture,
    Averaging,
    PresetName,
    Recipe,
    TokenizerKind,
)
from pretrain.electra.record import LOSSES, Figures, stall
from pretrain.training.stages import OnStage, Stage

__all__ = [
    "LOSSES",
    "NOT_YET_RUN",
    "OBJECTIVES",
    "PRESETS",
    "Architecture",
    "Averaging",
    "Figures",
    "OnStage",
    "PresetName",
    "Recipe",
    "Stage",
    "TokenizerKind",
    "stall",
]
