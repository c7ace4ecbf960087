"""Give a built model what Check needs: the weights of its second look, and its own thresholds.

Only the `train` split is learned from, and only the `dev` split sets the thresholds. What `predict`
answers is left as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression, Ridge
from torch import Tensor

from connective.checker.fit.evidence import (
    REACH,
    Evidence,
    Floats,
    factors,
    in_place,
    is_in_doubt,
    states_at_word,
)
from connective.checker.fit.thresholds import MISSING_RATE, UNLIKELY_RATE
from connective.inference.encoders.templates import ModelInput
from connective.inference.predictor import Predictor
from connective.inference.versions.version import Version
from connective.pairs.pair import Pair
from pretrain.building.fit_pairs import FitPairs, exchanged
from pretrain.building.vector_cache import cached_vectors
from pretrain.training.stages import OnStage, Stage

_SENTENCE_TOKENS = 56  # as in the builder, whose vectors are then reused
_PENALTY_A_FEATURE = 0.3
_TAIL = 0.05


def _unlikely_below(lifts: Floats) -> float:
    """At most 1. On pairs that are easy for the model, nearly every lift is infinite."""
    return float(np.quantile(np.minimum(lifts, 1), UNLIKELY_RATE))


@dataclass(frozen=True)
class Fitter:
    predictor: Predictor
    work: Path  # vectors, from which an interrupted run resumes
    on_stage: OnStage

    def fitted(self, pairs: FitPairs) -> Version:
        """The second look is kept only if it helps on the held-out pairs."""
        lifts, fit = self._lifts(pairs.held_out), {}
        threshold = _unlikely_below(lifts)
        if pairs.train:
            fit = self._weighed(self._probe(pairs.train), pairs.held_out, threshold)
            threshold = self._after_second_look(fit, pairs.held_out, lifts, threshold)
        thresholds = {"unlikely_below": round(threshold, 4)}
        if pairs.bare:
            thresholds["missing_above"] = round(self._missing_above(pairs.bare), 4)
        return replace(self.predictor.version, fit=fit).noting(thresholds=thresholds)

    def _probe(self, examples: Sequence[tuple[Pair, Pair]]) -> dict[str, Tensor]:
        """A linear probe that tells the author's word from another by the states at that word."""
        states = self._states([pair for both in examples for pair in both])
        centre, spread = states.mean(0), states.std(0).clamp(min=1e-6)
        ridge = Ridge(_PENALTY_A_FEATURE * states.shape[1], fit_intercept=False)
        ridge.fit(((states - centre) / spread).numpy(), np.resize([1.0, -1.0], len(states)))
        weight = torch.from_numpy(ridge.coef_).float() / spread
        return {"weight": weight, "bias": -(centre @ weight)}

    def _weighed(
        self, probe: dict[str, Tensor], pairs: Sequence[Pair], threshold: float
    ) -> dict[str, Tensor]:
        """The probe in units of log lift, as far as it helps on held-out joints in doubt."""
        if not (both := list(exchanged(pairs))):
            return {}
        own, swapped = (self._in_doubt(each, threshold) for each in zip(*both, strict=True))
        doubtful = own + swapped[: len(own)]
        if not own or not swapped:
            return {}
        said = (self._states(doubtful) @ probe["weight"] + probe["bias"]).numpy()
        evidence = np.column_stack([np.log(self._lifts(doubtful)), said])
        is_own = np.arange(len(doubtful)) < len(own)
        [(by_lift, by_probe)] = LogisticRegression().fit(evidence, is_own).coef_
        if min(by_lift, by_probe) <= 0:
            return {}
        scale, middle = float(by_probe / by_lift), float(np.median(said))
        return {"weight": probe["weight"] * scale, "bias": (probe["bias"] - middle) * scale}

    def _after_second_look(
        self, fit: dict[str, Tensor], pairs: Sequence[Pair], lifts: Floats, threshold: float
    ) -> float:
        """Only the pairs that could end up under the threshold are read again."""
        final, is_read = lifts.copy(), np.zeros(len(pairs), bool)
        while fit and len(rows := np.flatnonzero((lifts < threshold * REACH) & ~is_read)):
            final[rows] *= factors(fit, self._states([pairs[row] for row in rows.tolist()]))
            is_read[rows] = True
            threshold = _unlikely_below(final)
        return threshold

    def _missing_above(self, bare: Sequence[Pair]) -> float:
        """So few joints pass it that it is read off an exponential tail of the log odds."""
        vectors, scorer = self._masked(bare), self.predictor.scorer()
        wants = Evidence(scorer).wants(self._probabilities(vectors), scorer.no_connective(vectors))
        odds = torch.from_numpy(wants).logit(1e-9)
        start = odds.quantile(1 - _TAIL)
        excess = (odds[odds >= start] - start).mean()
        return float((start + excess * np.log(_TAIL / MISSING_RATE)).sigmoid()) if any(wants) else 1

    def _in_doubt(self, pairs: Sequence[Pair], threshold: float) -> list[Pair]:
        lifts = zip(pairs, self._lifts(pairs), strict=True)
        return [pair for pair, lift in lifts if is_in_doubt(lift, threshold)]

    def _lifts(self, pairs: Sequence[Pair]) -> Floats:
        scorer = self.predictor.scorer()
        columns = [scorer.inventory.words.index(str(pair.connective)) for pair in pairs]
        lifts = Evidence(scorer).lifts(self._probabilities(self._masked(pairs)))
        return lifts[np.arange(len(pairs)), columns]

    def _probabilities(self, vectors: Tensor) -> Floats:
        scorer = self.predictor.scorer()
        return scorer.probabilities(vectors, scorer.inventory, "natural").numpy()

    def _masked(self, pairs: Sequence[Pair]) -> Tensor:
        lay_out = self.predictor.encoder.layout.lay_out
        return self._vectors([lay_out(p.first, p.second, _SENTENCE_TOKENS) for p in pairs])

    def _states(self, pairs: Sequence[Pair]) -> Tensor:
        layout = self.predictor.encoder.layout
        vectors = self._vectors([in_place(layout, pair, _SENTENCE_TOKENS) for pair in pairs])
        return states_at_word(self.predictor.version.spec, vectors)

    def _vectors(self, inputs: Sequence[ModelInput]) -> Tensor:
        done = 0

        def on_progress(more: int) -> None:
            nonlocal done
            done += more
            self.on_stage(Stage.ENCODING, done, len(inputs), "for Check")

        return cached_vectors(self.predictor.encoder, inputs, self.work, on_progress)
