from dataclasses import replace
from functools import cache
from importlib import import_module

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from pretrain.electra.networks import Networks
from pretrain.electra.objectives import hybrid
from pretrain.electra.objectives.corruption import corrupt, sample
from pretrain.electra.objectives.loss import Objective
from pretrain.electra.recipe import OBJECTIVES, PRESETS, Recipe
from pretrain.electra.tokenizer import CLS, FIRST_WORD, MASK, PAD, SEP, UNK

VOCABULARY = 9  # so small that a sample often equals the original
RECIPE = Recipe(layers=1, width=16, length=40)


@cache
def networks_for(objective, encoder="modernbert"):
    recipe = replace(RECIPE, objective=objective, encoder=encoder)
    return Networks(recipe, torch.zeros(VOCABULARY)).eval()


@st.composite
def batches(draw):
    """Padded sequences with special tokens among their words. Drawing one also seeds torch."""
    tokens = st.sampled_from([UNK, SEP, *range(FIRST_WORD, VOCABULARY)])
    rows = draw(st.lists(st.lists(tokens, max_size=30), min_size=2, max_size=5))
    torch.manual_seed(draw(st.integers(0, 1000)))
    return torch.tensor([[CLS, *row, SEP, *[PAD] * (30 - len(row))] for row in rows])


def words(rows=8):
    torch.manual_seed(0)
    return torch.randint(FIRST_WORD, VOCABULARY, (rows, 40))


def set_task(objective, ids, **settings):
    """The task, and what the generator was shown."""
    networks, seen = networks_for(objective), []
    body = getattr(networks, "generator", networks.discriminator).base_model
    with body.register_forward_pre_hook(
        lambda _, __, named: seen.append(named["input_ids"]), with_kwargs=True
    ):
        task = import_module(f"pretrain.electra.objectives.{objective}").make_batch(
            networks, ids, replace(RECIPE, **settings)
        )
    return task, seen[0] if seen else None


@pytest.mark.parametrize("objective", OBJECTIVES)
@settings(max_examples=25)
@given(ids=batches())
def test_special_tokens_and_padding_are_never_changed_or_scored(objective, ids):
    task, for_generator = set_task(objective, ids)
    special = ids < FIRST_WORD
    assert task.shown[special].equal(ids[special])
    assert ((task.shown >= FIRST_WORD) | (task.shown == MASK))[~special].all()
    assert not any(at[special].any() for at in (task.detect, task.restore) if at is not None)
    if for_generator is not None:
        assert not ((for_generator == MASK) & special[: len(for_generator)]).any()
    assert Objective(networks_for(objective), replace(RECIPE, objective=objective))(ids)[
        "loss"
    ].isfinite()


@given(ids=batches(), rate=st.floats(0.05, 0.5))
def test_hybrid_masks_again_elsewhere_and_gives_each_word_one_task(ids, rate):
    task, for_generator = set_task("hybrid", ids, remask_rate=rate)
    assert task.restore.equal(task.shown == MASK)
    assert not (task.restore & (for_generator == MASK)).any()
    assert (task.detect ^ task.restore).equal(ids >= FIRST_WORD)


@given(ids=batches())
def test_split_shows_rtd_no_masks_and_mlm_no_replacements(ids):
    task, for_generator = set_task("split", ids)
    assert not (task.shown == MASK)[task.detect.any(1)].any()
    assert task.shown.where(~task.restore, ids)[task.restore.any(1)].equal(ids[task.restore.any(1)])
    assert (len(task.shown), len(for_generator)) == (len(ids), len(ids) // 2)


@pytest.mark.parametrize("objective", ["rtd", "corrective"])
@given(ids=batches())
def test_only_what_the_generator_filled_is_replaced_and_every_word_is_asked(objective, ids):
    task, for_generator = set_task(objective, ids)
    assert not (task.shown == MASK).any()
    assert not ((task.shown != ids) & (for_generator != MASK)).any()
    assert task.detect.equal(ids >= FIRST_WORD)
    assert task.restore is None if objective == "rtd" else task.restore.equal(task.shown != ids)


def test_the_rates_are_shares_of_the_words():
    task, for_generator = set_task("hybrid", words(), mask_rate=0.25, remask_rate=0.1)
    assert ((for_generator == MASK).sum(1) == 10).all()
    assert (task.restore.sum(1) == 4).all()
    task, _ = set_task("mlm", words(400))
    assert (task.restore.sum(1) == 6).all()
    assert (task.shown == MASK).sum() / task.restore.sum() == pytest.approx(0.8, abs=0.03)


def test_a_falling_rate_starts_high_and_ends_at_its_own():
    recipe = replace(RECIPE, mask_rate=0.1, remask_rate=0.3, mask_fall=2)
    rates = [(recipe.at(share).mask_rate, recipe.at(share).remask_rate) for share in (0, 1)]
    assert rates == [(0.2, 0.5), (0.1, 0.3)]


def test_samples_follow_the_softmax_of_the_logits():
    """Taking probabilities for logits would give these about 0.39, 0.21, 0.2 and 0.19."""
    shares = torch.tensor([0.75, 0.15, 0.1, 0.0])
    logits = torch.cat([torch.full((FIRST_WORD,), 9.0), shares.log()]).bfloat16()
    torch.manual_seed(0)
    counts = sample(logits.expand(20_000, -1)).bincount(minlength=VOCABULARY) / 20_000
    assert counts.tolist() == pytest.approx([0] * FIRST_WORD + shares.tolist(), abs=0.01)


def test_a_confident_generator_gets_its_way():
    bias = torch.zeros(VOCABULARY).index_fill(0, torch.tensor(FIRST_WORD), 30)
    corrupted, masked, _ = corrupt(Networks(RECIPE, bias), words(), 0.5)
    assert (corrupted[masked] == FIRST_WORD).all()


@pytest.mark.parametrize("average", ["masked", "all"])
@pytest.mark.parametrize("encoder", ["modernbert", "electra"])
def test_the_loss_is_the_papers_formula_on_the_stock_heads(encoder, average):
    networks, recipe = (
        networks_for("hybrid", encoder),
        replace(RECIPE, mlm_weight=3, mlm_average=average),
    )
    task = hybrid.make_batch(networks, ids := words(), recipe)
    figures = Objective(networks, recipe)(words())

    replaced = (task.shown != ids)[task.detect]
    assert 0 < replaced.sum() < 6 * len(ids)  # the lucky samples count as original
    detected = networks.detect(networks.read(task.shown))[task.detect]
    rtd = binary_cross_entropy_with_logits(detected, replaced.float())
    mlm = cross_entropy(networks.discriminator(task.shown).logits[task.restore], ids[task.restore])
    expected = task.generator_loss + 50 * rtd + 3 * mlm * (1 if average == "masked" else 0.15)
    assert figures["loss"].item() == pytest.approx(expected.item(), rel=1e-5)


@pytest.mark.parametrize("encoder", ["modernbert", "electra"])
def test_only_the_embeddings_link_the_generator_to_the_rtd_loss(encoder):
    networks = networks_for("rtd", encoder)
    loss = Objective(networks, replace(RECIPE, objective="rtd"))(words())["rtd"]
    names, parameters = zip(*networks.generator.named_parameters(), strict=True)
    gradients = torch.autograd.grad(loss, parameters, allow_unused=True)
    reached = {
        name for name, gradient in zip(names, gradients, strict=True) if gradient is not None
    }
    assert reached == {name for name in names if ".embeddings." in name}


def test_the_papers_generators_are_a_third_and_a_quarter_as_wide():
    sizes = [(PRESETS[n].generator_width, PRESETS[n].mask_rate) for n in ("base", "large")]
    assert sizes == [(256, 0.15), (256, 0.25)]


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_the_counted_operations_are_those_that_run(objective):
    from torch.utils.flop_counter import FlopCounterMode

    recipe = Recipe(objective=objective, layers=2, width=64, vocabulary=2000, length=40, batch=4)
    networks = Networks(recipe, torch.zeros(2000))
    for model in filter(None, (networks.discriminator, getattr(networks, "generator", None))):
        model.set_attn_implementation("eager")  # the counter can't see into the fused kernel
    with FlopCounterMode(display=False) as counter:
        Objective(networks, recipe)(torch.randint(FIRST_WORD, 2000, (4, 40)))["loss"].backward()
    assert counter.get_total_flops() == pytest.approx(recipe.operations_per_step, rel=0.02)
