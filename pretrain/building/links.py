"""Give a model its head for links inside a sentence. The encoder is left as it is.

    python -m pretrain.building.links MODEL_FOLDER CORPUS... [--work FOLDER]

Only the `train` split is learned from. The `dev` split chooses how far the head may stray from the
language model's own opinion, and its temperature.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from connective.errors import TsunagiError
from connective.inference.head import Head, untuned_head
from connective.inference.predictor import Predictor
from connective.inference.schemes.links import LinkScorer, link_lexicon
from connective.inference.scorer import Scorer
from connective.inference.versions.notes import Built
from connective.inference.versions.training_record import TrainingRecord
from connective.inference.versions.version import Version
from connective.inventories.links import link_inventory
from connective.japanese.links import can_join
from connective.pairs.pair import Pair, listed_words, read_pairs
from db.labels.label import Label
from pretrain.building.link_pairs import LinkPairs, gather_link_pairs
from pretrain.building.vector_cache import cached_vectors
from pretrain.training.head_fitting import cross_entropy, fit_head
from pretrain.training.targets import targets_of

EVERYDAY = Path(__file__).parents[1] / "data" / "everyday-links.csv"
_EVERYDAY_REPEATS = 3  # they are few, and are what people type
_PRIOR_STDS = 0.5, 1.0
_STEPS = 200
_LEAST_COUNT = 10.0  # added to each link's, since written sources hardly have the spoken ones
_TEMPERATURES = torch.arange(0.7, 1.6, 0.05).tolist()


@dataclass(frozen=True)
class LinkBuilder:
    model: Predictor
    work: Path  # vectors, from which an interrupted run resumes

    def built(self, mined: LinkPairs, everyday: list[Pair]) -> Version:
        training = [*mined.train, *everyday * _EVERYDAY_REPEATS]
        vectors, held_out = self.vectors(training), self.vectors(mined.held_out)
        start = self._start(vectors, mined.frequency)
        words = start.head.words
        # Everyday pairs are fitted under the prior that users see, and mined ones under their own.
        tempered = start.log_prior(start.inventory, "tempered").float()
        is_mined = torch.arange(len(training))[:, None] < len(mined.train)
        log_prior = torch.where(is_mined, _log_counts(mined.train, words), tempered)
        targets, log_prior = _targets(training, words), log_prior + _ruled_out(training, words)

        truth = _targets(mined.held_out, words)
        offset = _log_counts(mined.held_out, words) + _ruled_out(mined.held_out, words)
        lexical = start.lexicon.scores(held_out)

        def loss(head: Head) -> float:
            return float(cross_entropy(head.scores(held_out, lexical) + offset, truth))

        heads = (
            fit_head(start, vectors, targets, log_prior, prior_std=std, steps=_STEPS)
            for std in _PRIOR_STDS
        )
        head = min((each.at_temperature(t) for each in heads for t in _TEMPERATURES), key=loss)
        keys = {pair.key for pair in training}
        return Version(
            self.model.version.spec,
            start.inventory,
            head,
            notes=Built(training_pairs=len(keys)),
            training=TrainingRecord().with_pairs(keys),
        )

    def vectors(self, pairs: Sequence[Pair]) -> Tensor:
        inputs = [self._untuned.vectors.lay_out(pair) for pair in pairs]
        return cached_vectors(self.model.encoder, inputs, self.work, lambda _: None)

    @cached_property
    def _untuned(self) -> Predictor:
        return self.model.with_version("", Version(self.model.version.spec, link_inventory()))

    def _start(self, vectors: Tensor, counts: Counter[str]) -> Scorer:
        inventory = link_inventory()
        lexicon = link_lexicon(self.model.encoder, inventory.words)
        head = untuned_head(inventory.words, lexicon, vectors[::4])
        frequency = torch.tensor([counts[word] + _LEAST_COUNT for word in head.words])
        return LinkScorer(inventory, replace(head, frequency=frequency), lexicon)


def _targets(pairs: Sequence[Pair], words: list[str]) -> Tensor:
    labels = [Label(p, str(p.connective), listed_words(p.extra.get("also_fits"))) for p in pairs]
    return targets_of(labels, words)


def _log_counts(pairs: Sequence[Pair], words: list[str]) -> Tensor:
    counts = Counter(pair.connective for pair in pairs)
    return torch.tensor([counts[word] + 1.0 for word in words]).log()


def _ruled_out(pairs: Sequence[Pair], words: list[str]) -> Tensor:
    """[pairs, words]. The head needn't learn which links can follow an adjective."""
    return torch.tensor([[0.0 if can_join(p.first, w) else -9.0 for w in words] for p in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path, help="a built model's folder, which is written to")
    parser.add_argument("corpus", type=Path, nargs="+", help="a file for each source")
    parser.add_argument("--work", type=Path, default=Path("work"), help="the same command resumes")
    options = parser.parse_args()
    try:
        version = Version.load(options.model)
        builder = LinkBuilder(Predictor.load(options.model.resolve()), options.work)
        everyday = list(read_pairs(EVERYDAY, labelled=True))
        links = builder.built(gather_link_pairs(options.corpus), everyday)
    except TsunagiError as error:
        parser.exit(1, f"{error}\n")
    version.with_links(links).save(options.model)


if __name__ == "__main__":
    main()
