"""What a model says about a joint, as numbers that a threshold can be put on."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from connective.inference.encoders.templates import Layout, ModelInput
from connective.inference.result import Prediction
from connective.inventories.asking import USUAL
from connective.inventories.usage import synonyms_of
from connective.pairs.pair import Pair

if TYPE_CHECKING:
    from torch import Tensor

    from connective.inference.encoders.spec import EncoderSpec
    from connective.inference.predictor import Predictor
    from connective.inference.scorer import Scorer

Floats = NDArray[np.float64]

# The second look multiplies or divides a lift by at most this, so most joints can do without it.
REACH = 3.0
TURNS = ("逆接", "対比", "補足")  # the relations that lead away from what was just said


@dataclass(frozen=True)
class Evidence:
    """Reads `probabilities`, [pairs, words]: under the natural prior, in the inventory's order."""

    scorer: "Scorer"

    def row_of(self, prediction: Prediction) -> Floats:
        return np.array([[prediction.probabilities[word] for word in self.scorer.inventory.words]])

    def lifts(self, probabilities: Floats) -> Floats:
        """[pairs, words]: how much likelier each word is here than anywhere.

        Its plain probability would flag a rare word wherever it stood. Both chances are under the
        tempered prior, which keeps the few commonest words from setting the scale alone.
        It is the geometric mean of the word's own lift, its synonyms' and its relation's, so that
        a vague word such as そして isn't spared for being possible nearly everywhere.
        A word whose relation outweighs all the others is at worst out of style, and gets infinity.
        """
        tempered = probabilities / self._natural * self._tempered
        tempered /= tempered.sum(1, keepdims=True)
        circles = np.eye(len(self._tempered)), self._synonymous, self._same_relation
        each = [tempered @ circle / (self._tempered @ circle) for circle in circles]
        lifts = np.prod(each, axis=0) ** (1 / len(circles))
        return np.where(probabilities @ self._same_relation > 0.5, np.inf, lifts)

    def softened(self, probabilities: Floats, temperature: float) -> Floats:
        """The same answers held less firmly, with each word's frequency left as it is."""
        weights = (probabilities / self._natural) ** (1 / temperature) * self._natural
        return np.asarray(weights / weights.sum(1, keepdims=True))

    def wants(self, probabilities: Floats, no_connective: list[float | None]) -> Floats:
        """[pairs]: the chance that a writer puts a word of the likeliest relation here."""
        of_any = np.array([0.0 if none is None else 1 - none for none in no_connective])
        wants: Floats = of_any * (probabilities @ self._same_relation).max(1)
        return wants

    def turn(self, prediction: Prediction) -> float:
        """The chance that a writer puts a word here such as しかし, 一方 or ただし."""
        words = (c.word for c in self.scorer.inventory if c.relation in TURNS)
        of_any = 0.0 if prediction.no_connective is None else 1 - prediction.no_connective
        return of_any * sum(prediction.probabilities[word] for word in words)

    @cached_property
    def _tempered(self) -> Floats:
        return self.scorer.log_prior(self.scorer.inventory, USUAL.prior).softmax(0).numpy()

    @cached_property
    def _natural(self) -> Floats:
        return self.scorer.log_prior(self.scorer.inventory, "natural").softmax(0).numpy()

    @cached_property
    def _synonymous(self) -> Floats:
        headwords = [connective.headword for connective in self.scorer.inventory]
        return np.array([np.isin(headwords, synonyms_of(word)) for word in headwords], float)

    @cached_property
    def _same_relation(self) -> Floats:
        relations = np.array([connective.relation for connective in self.scorer.inventory])
        return np.equal.outer(relations, relations).astype(float)


def in_place(layout: Layout, pair: Pair, sentence_tokens: int | None = None) -> ModelInput:
    """The pair with its connective written where the mask was, to be read at its last piece."""
    masked = layout.lay_out(pair.first, pair.second, sentence_tokens)
    pieces = layout.pieces(str(pair.connective))
    # A long word makes the first sentence give way, since the model may have no room to spare.
    before, after = masked.ids[: masked.slot], masked.ids[masked.slot + 1 :]
    over = max(0, len(before) + len(pieces) - 2 - layout.sentence_tokens)
    ids = (before[0], *before[1 + over :], *pieces, *after)
    slot = len(ids) - len(after) - 1
    is_one_segment = masked.second_segment == len(masked.ids)
    return ModelInput(ids, slot, len(ids) if is_one_segment else slot + 1 - len(pieces), False)


def states_at_word(spec: "EncoderSpec", vectors: "Tensor") -> "Tensor":
    """Without the means over the whole input, which one word hardly moves."""
    width = vectors.shape[1] // (1 + len(spec.mask_layers) + len(spec.mean_layers))
    return vectors[:, : width * (1 + len(spec.mask_layers))]


def factors(fit: dict[str, "Tensor"], states: "Tensor") -> Floats:
    """[pairs]: what the second look multiplies each lift by."""
    return (states @ fit["weight"] + fit["bias"]).double().exp().clamp(1 / REACH, REACH).numpy()


def is_in_doubt(lift: float, threshold: float) -> bool:
    return threshold / REACH <= lift < threshold * REACH


def second_look(predictor: "Predictor", pair: Pair) -> float:
    """One more pass, in which the model reads the written word and shows whether it jars."""
    vectors = predictor.encoder.vectors([in_place(predictor.encoder.layout, pair)])
    states = states_at_word(predictor.version.spec, vectors)
    return float(factors(predictor.version.fit, states)[0])
