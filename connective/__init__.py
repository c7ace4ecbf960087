"""The language work: the inventory, text to pairs, prediction and evaluation.

It imports no other package of the project, and knows neither Gradio nor a database.
"""

from typing import TYPE_CHECKING, Any

from connective.errors import TsunagiError

if TYPE_CHECKING:
    from connective.checker.checking import check
    from connective.inference.predictor import Predictor

__all__ = ["Predictor", "TsunagiError", "check"]


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which import, export and --help should not pay.
    if name == "Predictor":
        from connective.inference.predictor import Predictor

        return Predictor
    if name == "check":
        from connective.checker.checking import check

        return check
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
