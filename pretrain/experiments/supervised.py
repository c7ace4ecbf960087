"""The paper's section 5.3: one linear layer on [CLS] over the 8 groups, against using no labels."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from connective.errors import TsunagiError
from connective.inference.encoders.base import Encoder, batches_by_length, fastest_dtype
from connective.inference.encoders.templates import ModelInput
from connective.inference.encoders.transformers_encoder import TransformersEncoder
from connective.inference.predictor import Predictor
from connective.inventories.inventory import shipped_inventory
from connective.pairs.pair import Pair
from pretrain.building.selection import in_hash_order
from pretrain.training.loop import train
from pretrain.training.stages import OnStage, Stage
from pretrain.training.tuning import shuffled_batches

_PAPER = shipped_inventory().select("paper")
_SENTENCE_TOKENS = 56
_FROZEN_BATCH = 32
_FROZEN_RATE = 1e-3
_TUNED_BATCH_TOKENS = 1024
_TUNED_RATE = 2e-5
_SMALLEST_SIZE = 100


@dataclass(frozen=True)
class Results:
    """Group accuracy on the test half."""

    training_pairs: int
    test_pairs: int
    majority: float
    unsupervised: float  # by the paper's rule, the top connective's group
    frozen: list[float]  # after each epoch
    fine_tuned: list[float]
    sizes: list[int]  # of the training set, for the two curves
    curve_cls: list[float]
    curve_mask: list[float]


class _OutOfTimeError(Exception):
    pass


def balanced(pairs: Sequence[Pair]) -> list[Pair]:
    """The paper's connectives in turn, so that any beginning of the list is as even as can be."""
    buckets: dict[str | None, list[Pair]] = {word: [] for word in _PAPER.words}
    for pair in in_hash_order({pair.key: pair for pair in pairs}.values()):
        buckets.get(pair.connective, []).append(pair)
    return [pair for turn in zip_longest(*buckets.values()) for pair in turn if pair]


def reproduce(
    untuned: Predictor,
    pairs: Sequence[Pair],
    *,
    size: int,
    curve_to: int,
    epochs: int,
    minutes: float,
    on_stage: OnStage,
) -> Results:
    """Half of `size` pairs train and half test. The curves go on to `curve_to` training pairs."""
    pool = balanced(pairs)
    if len(pool) < size:
        raise TsunagiError(
            f"The file has {len(pool):,} pairs of the paper's 21; {size:,} are needed."
        )
    chosen = sorted(pool[:size], key=lambda pair: str(pair.connective))
    test, half = chosen[1::2], len(chosen[::2])
    training = [*balanced(chosen[::2]), *pool[size:]][: max(curve_to, half)]
    groups = torch.tensor([_group_of(str(pair.connective)) for pair in chain(test, training)])
    truth, labels = groups[: len(test)], groups[len(test) :]

    cls_encoder = TransformersEncoder(replace(untuned.encoder.spec, template="plain"), "fp32")
    cls_inputs = _inputs(cls_encoder, [*test, *training])
    at_mask = _encode(untuned.encoder, _inputs(untuned.encoder, [*test, *training]), on_stage)
    at_cls = _encode(cls_encoder, cls_inputs, on_stage)
    top = untuned.scorer().probabilities(at_mask[: len(test)], _PAPER, "natural").argmax(1)
    unsupervised = torch.tensor([_group_of(_PAPER.words[word]) for word in top])

    sizes = [n for n in (len(training) >> k for k in range(9, -1, -1)) if n >= _SMALLEST_SIZE]
    curve_cls, curve_mask = (
        [_ridge_accuracy(vectors[len(test) :][:n], labels[:n], vectors, truth) for n in sizes]
        for vectors in (at_cls, at_mask)
    )
    return Results(
        half,
        len(test),
        majority=int(truth.bincount().max()) / len(test),
        unsupervised=float((unsupervised == truth).float().mean()),
        frozen=_frozen(at_cls[len(test) :][:half], labels[:half], at_cls, truth, epochs),
        fine_tuned=_fine_tuned(
            cls_encoder,
            cls_inputs[: len(test) + half],
            groups,
            len(test),
            epochs,
            minutes,
            on_stage,
        ),
        sizes=sizes,
        curve_cls=curve_cls,
        curve_mask=curve_mask,
    )


def _group_of(word: str) -> int:
    return _PAPER.groups.index(_PAPER.group_of(word))


def _inputs(encoder: Encoder, pairs: Sequence[Pair]) -> list[ModelInput]:
    return [encoder.layout.lay_out(pair.first, pair.second, _SENTENCE_TOKENS) for pair in pairs]


def _slot_states(encoder: TransformersEncoder, batch: Sequence[ModelInput]) -> Tensor:
    """The last layer at [CLS], without the masked language model's own head."""
    # The weights and the residual stream stay in fp32: [CLS] varies too little for bf16.
    with torch.autocast("cpu", torch.bfloat16, enabled=fastest_dtype() == torch.bfloat16):
        return encoder.model.base_model(**encoder.collate(batch)).last_hidden_state[:, 0].float()


def _encode(encoder: Encoder, inputs: Sequence[ModelInput], on_stage: OnStage) -> Tensor:
    rows: dict[int, Tensor] = {}
    plain = (
        encoder
        if isinstance(encoder, TransformersEncoder) and encoder.spec.template == "plain"
        else None
    )
    for batch in batches_by_length(inputs, _TUNED_BATCH_TOKENS):
        items = [inputs[i] for i in batch]
        with torch.no_grad():
            vectors = _slot_states(plain, items) if plain else encoder.vectors(items)
        rows.update(zip(batch, vectors, strict=True))
        on_stage(Stage.ENCODING, len(rows), len(inputs), "at [CLS]" if plain else "at the mask")
    return torch.stack([rows[i] for i in range(len(inputs))])


def _accuracy(logits: Tensor, truth: Tensor) -> float:
    """The test pairs are the first rows."""
    return float((logits[: len(truth)].argmax(1) == truth).float().mean())


def _frozen(seen: Tensor, labels: Tensor, every: Tensor, truth: Tensor, epochs: int) -> list[float]:
    torch.manual_seed(0)
    # Standardising is folded into the same one linear map; [CLS] hardly varies without it.
    centre, spread = seen.mean(0), seen.std(0) + 1e-6
    layer = nn.Linear(seen.shape[1], len(_PAPER.groups))
    batches = [b for _ in range(epochs) for b in torch.randperm(len(seen)).split(_FROZEN_BATCH)]
    accuracies: list[float] = []

    def loss_at(step: int) -> Tensor:
        return cross_entropy(layer((seen[batches[step]] - centre) / spread), labels[batches[step]])

    def on_step(done: int, steps: int, _loss: float) -> None:
        if done % (steps // epochs) == 0:
            accuracies.append(_accuracy(layer((every[: len(truth)] - centre) / spread), truth))

    train([{"params": layer.parameters(), "lr": _FROZEN_RATE}], loss_at, len(batches), on_step)
    return accuracies


def _ridge_accuracy(seen: Tensor, labels: Tensor, every: Tensor, truth: Tensor) -> float:
    """A linear layer whose penalty is chosen by leave-one-out, so that sizes compare fairly."""
    from sklearn.linear_model import RidgeClassifierCV

    centre, spread = seen.mean(0), seen.std(0) + 1e-6
    ridge = RidgeClassifierCV(alphas=[10 ** (n / 2) for n in range(10)])
    ridge.fit(((seen - centre) / spread).numpy(), labels.numpy())
    return float(ridge.score(((every[: len(truth)] - centre) / spread).numpy(), truth.numpy()))


def _fine_tuned(
    encoder: TransformersEncoder,
    inputs: Sequence[ModelInput],
    groups: Tensor,
    tested: int,
    epochs: int,
    minutes: float,
    on_stage: OnStage,
) -> list[float]:
    """Every weight but the embeddings learns. No epoch starts that would end past `minutes`."""
    torch.manual_seed(0)
    body, training, labels = encoder.model.base_model, inputs[tested:], groups[tested:]
    body.requires_grad_(True).get_input_embeddings().requires_grad_(False)
    layer = nn.Linear(encoder.model.config.hidden_size, len(_PAPER.groups))
    batches = shuffled_batches(training, _TUNED_BATCH_TOKENS, epochs)
    per_epoch = len(batches) // epochs
    accuracies: list[float] = []
    started = time.monotonic()

    def loss_at(step: int) -> Tensor:
        body.train()
        states = _slot_states(encoder, [training[i] for i in batches[step]])
        return cross_entropy(layer(states), labels[batches[step]])

    def on_step(done: int, steps: int, _loss: float) -> None:
        on_stage(Stage.TRAINING, done, steps)
        if done % per_epoch == 0:
            body.eval()
            states = _encode(encoder, inputs[:tested], lambda *_: None)
            accuracies.append(_accuracy(layer(states), groups[:tested]))
            if (time.monotonic() - started) * (1 + 1 / len(accuracies)) > minutes * 60:
                raise _OutOfTimeError

    parameter_groups = [
        {"params": [p for p in body.parameters() if p.requires_grad], "lr": _TUNED_RATE},
        {"params": layer.parameters(), "lr": _FROZEN_RATE},
    ]
    with suppress(_OutOfTimeError):
        train(
            parameter_groups, loss_at, len(batches), on_step, warm_up=per_epoch // 2, anneal=False
        )
    return accuracies
