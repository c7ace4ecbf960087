"""How good a model is on labelled pairs: `measuring` asks it, and the others do the sums.

It may import `inference`, and needs no torch until a model is given.
"""

from connective.evaluation.figures import FIGURE_NAMES, Evaluation
from connective.evaluation.measuring import evaluate

__all__ = ["FIGURE_NAMES", "Evaluation", "evaluate"]
