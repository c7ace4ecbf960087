from dataclasses import replace

import torch

from pretrain.building.calibration import calibrate
from tests.toys import toy_pairs


def test_calibration_recovers_the_temperature_and_frequencies_behind_the_labels(predictor):
    scorer, pairs = predictor.scorer(), toy_pairs(100)
    paper = scorer.inventory.select("paper")
    vectors = predictor.vectors.of(pairs).repeat(40, 1)
    scorer = replace(
        scorer, head=replace(scorer.head, frequency=torch.ones(len(scorer.head.words)))
    )
    frequency = scorer.head.frequency.index_fill(0, scorer.head.indices(["だが"]), 5)
    world = replace(scorer, head=replace(scorer.head.at_temperature(1.5), frequency=frequency))
    truth = world.probabilities(vectors, paper, "natural")
    drawn = truth.multinomial(1, generator=torch.Generator().manual_seed(0))
    labelled = [replace(pairs[0], connective=paper.words[word]) for word in drawn]

    head, temperature = calibrate(scorer, vectors, labelled)

    def distance(candidate):
        return (candidate.probabilities(vectors, paper, "natural") - truth).abs().sum(1).mean()

    assert distance(replace(scorer, head=head)) < distance(scorer) / 2
    assert 1.2 < temperature < 1.8
    assert torch.isclose(head.frequency.sum(), scorer.head.frequency.sum())
