"""Give a model its relation probe, which label sets with a null label start from.

    python -m pretrain.building.relations MODEL_FOLDER CORPUS_FOLDER [--work FOLDER]

Only the `train` split is learned from. The `dev` split sets the threshold for the null label.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from connective.errors import TsunagiError
from connective.inference.predictor import Predictor
from connective.inference.schemes.relation_probe import (
    CUE_BUCKETS,
    RELATIONS,
    probe_features,
    probe_scores,
)
from connective.inference.versions.version import Version
from connective.inventories.label_sets import discourse_relations
from connective.japanese.opening import bare
from connective.pairs.pair import Pair
from pretrain.building.relation_pairs import corpus_pairs, written_pairs
from pretrain.building.vector_cache import cached_vectors
from pretrain.training.loop import train
from pretrain.training.threshold import best_threshold

# How far each part may move a score, in nats: the standard deviation of its Gaussian prior.
_ENCODER_STD = 1.5  # the encoder's whole vector
_CUE_STD = 0.7
_OWN_STD = 0.7  # times those, for the part that differs where the first clause goes on
_STEPS = 300


def relation_probe(model: Predictor, pairs: Sequence[Pair], work: Path) -> dict[str, Tensor]:
    """`work` keeps the vectors, from which an interrupted run resumes."""
    inventory, labels = model.version.inventory, discourse_relations()

    def examples(split: str) -> tuple[Tensor, Tensor, Tensor]:
        chosen = [pair for pair in pairs if pair.split == split]
        inputs = [model.encoder.layout.lay_out(p.first, bare(p.second, inventory)) for p in chosen]
        encoded = cached_vectors(model.encoder, inputs, work, lambda _: None)
        truth = torch.tensor([labels.words.index(str(pair.connective)) for pair in chosen])
        return *probe_features(encoded, chosen, inventory), truth

    probe, null = _fitted(*examples("train")), labels.words.index(str(labels.null_label))
    features, goes_on, truth = examples("dev")
    probe["bias"][:, null] += best_threshold(probe_scores(probe, features, goes_on), truth, null)
    return probe


def _fitted(features: Tensor, goes_on: Tensor, truth: Tensor) -> dict[str, Tensor]:
    encoded = features.shape[1] - CUE_BUCKETS
    centre, scale = features.mean(0), _ENCODER_STD * encoded**-0.5 / features.std(0).clamp(min=1e-6)
    scale[encoded:] = _CUE_STD
    scaled = (features - centre) * scale
    shared, own, bias = (
        torch.zeros(shape, requires_grad=True)
        for shape in ((RELATIONS, len(scale)), (2, RELATIONS, len(scale)), (2, RELATIONS))
    )

    def loss_at(_step: int) -> Tensor:
        scores = probe_scores({"weight": shared + _OWN_STD * own, "bias": bias}, scaled, goes_on)
        penalty = (shared.square().sum() + own.square().sum()) / 2
        return cross_entropy(scores, truth) + penalty / len(truth)

    train([{"params": [shared, own, bias], "lr": 0.1}], loss_at, _STEPS)
    weight = (shared + _OWN_STD * own).detach() * scale
    return {"weight": weight, "bias": bias.detach() - weight @ centre}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", type=Path, help="a built model's folder, which is written to")
    parser.add_argument("corpus", type=Path, help="a folder with a file for each source")
    parser.add_argument("--work", type=Path, default=Path("work"), help="the same command resumes")
    options = parser.parse_args()
    try:
        version, model = Version.load(options.model), Predictor.load(options.model.resolve())
        pairs = [*corpus_pairs(options.corpus), *written_pairs()]
        probe = relation_probe(model, pairs, options.work)
    except TsunagiError as error:
        parser.exit(1, f"{error}\n")
    replace(version, relations=probe).save(options.model)


if __name__ == "__main__":
    main()
