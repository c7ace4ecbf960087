"""Most joints are bare and rightly so. `compact` sets those aside before a large model is asked."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from connective.inference.versions.registry import COMPACT, SHIPPED
from connective.pairs.pair import Pair

if TYPE_CHECKING:
    from connective.inference.encoders.base import Encoder
    from connective.inference.predictor import Predictor
    from connective.inference.scorer import Scorer

# `compact`'s chance of any connective. It was set on held-out training text.
_PASSES_ABOVE = 0.1
_SMALL_WIDTH = 512  # a model no wider than this costs little more than the screen


def worth_asking(predictor: "Predictor", pairs: Sequence[Pair]) -> list[bool]:
    """True of a written connective, of a pair that a label may decide, and of what passes."""
    if predictor.encoder.width <= _SMALL_WIDTH:
        return [True] * len(pairs)
    memory = predictor.version.memory
    is_asked = [bool(pair.connective or (memory and memory.may_recall(pair))) for pair in pairs]
    if rows := [row for row in range(len(pairs)) if not is_asked[row]]:
        encoder, scorer = _screen()
        inputs = [encoder.layout.lay_out(pairs[row].first, pairs[row].second) for row in rows]
        for row, none in zip(rows, scorer.no_connective(encoder.vectors(inputs)), strict=True):
            is_asked[row] = none is None or 1 - none > _PASSES_ABOVE
    return is_asked


@cache
def _screen() -> tuple["Encoder", "Scorer"]:
    """As shipped and on the CPU, so that it passes the same joints for every user."""
    from connective.inference.encoders.compact_encoder import CompactEncoder
    from connective.inference.lexicon import Lexicon
    from connective.inference.scorer import Scorer
    from connective.inference.versions.version import Version

    version = Version.load(SHIPPED[COMPACT])
    encoder, head = CompactEncoder(version.spec), version.head
    assert head is not None
    return encoder, Scorer(version.inventory, head, Lexicon(encoder, head.words))
