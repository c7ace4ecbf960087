"""Give a built model what Check needs: the weights of its second look, and its own thresholds.

    python -m pretrain.building.fit MODEL_FOLDER DATA [--work FOLDER] [--one-pass]

DATA holds pairs/train*.jsonl.xz and corpus/. Only the `train` split is learned from, and only the
`dev` split sets the thresholds. What `predict` answers is left as it is.
"""

import argparse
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
from connective.checker.fit.thresholds import MISSING_RATE, UNLIKELY_RATE, Thresholds
from connective.errors import TsunagiError
from connective.inference.encoders.templates import ModelInput
from connective.inference.predictor import Predictor
from connective.inference.versions.version import Version
from connective.pairs.pair import Pair
from pretrain.building.fit_pairs import FitPairs, exchanged, gather_fit_pairs
from pretrain.building.vector_cache import cached_vectors

_SENTENCE_TOKENS = 56  # as in the builder, whose vectors are then reused
_PENALTY_A_FEATURE = 0.3
_TAIL = 0.05


@dataclass(frozen=True)
class Fitter:
    predictor: Predictor
    work: Path  # vectors, from which an interrupted run resumes

    def fitted(self, pairs: FitPairs, second_look: bool = True) -> Version:
        lifts, fit = self._lifts(pairs.held_out), {}
        threshold = float(np.quantile(lifts, UNLIKELY_RATE))
        if second_look:
            fit = self._weighed(self._probe(pairs.train), pairs.held_out, threshold)
            threshold = self._after_second_look(fit, pairs.held_out, lifts, threshold)
        thresholds = Thresholds(round(threshold, 4), round(self._missing_above(pairs.bare), 4))
        version = self.predictor.version
        return replace(version, fit=fit, notes=version.notes | {"thresholds": thresholds._asdict()})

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
        own, swapped = map(list, zip(*exchanged(pairs), strict=True))
        own, swapped = (self._in_doubt(each, threshold) for each in (own, swapped))
        doubtful = own + swapped[: len(own)]
        if not own or not swapped:
            raise TsunagiError("Too few held-out pairs are in doubt to weigh a second look.")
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
            threshold = float(np.quantile(final, UNLIKELY_RATE))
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
        return cached_vectors(self.predictor.encoder, inputs, self.work, lambda _: None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path, help="a built model's folder, which is written to")
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("work"), help="the same command resumes")
    parser.add_argument("--one-pass", action="store_true", help="thresholds alone")
    options = parser.parse_args()
    try:
        Version.load(options.model)
        predictor = Predictor.load(options.model.resolve())
        pairs = gather_fit_pairs(options.data, predictor.version.inventory)
        version = Fitter(predictor, options.work).fitted(pairs, not options.one_pass)
    except TsunagiError as error:
        parser.exit(1, f"{error}\n")
    version.save(options.model)
    print(version.notes["thresholds"], "with" if version.fit else "without", "a second look")


if __name__ == "__main__":
    main()
