"""Train an encoder's unfrozen weights together with its head."""

import hashlib
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from peft.helpers import disable_input_dtype_casting
from torch import Tensor

from connective.inference.encoders.base import batches_by_length
from connective.inference.encoders.templates import ModelInput
from connective.inference.encoders.transformers_encoder import TransformersEncoder
from pretrain.training.attention import has_bf16, use_quickest_attention
from pretrain.training.head_fitting import (
    HeadChange,
    cross_entropy,
    group_cross_entropy,
    group_membership,
)
from pretrain.training.loop import OnStep, train
from pretrain.training.memory import keep_freed_memory
from pretrain.training.muon import split_parameters

_BATCH_TOKENS = 1536
_MOST_STEPS_PER_EPOCH = 1200  # beyond it, more pairs make the batches larger
_HEAD_PRIOR_STD = 1.0

# From a batch to its vectors, and any further loss on the way.
Reading = Callable[[TransformersEncoder, Sequence[ModelInput]], tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class TuningPlan:
    inputs: Sequence[ModelInput]
    targets: Tensor  # [inputs, words]
    log_prior: Tensor  # [inputs, words]
    rate: float
    epochs: int = 1
    group_weight: float = 0.0
    head_rate: float = 5e-3
    muon: bool = False
    reading: Reading | None = None


def tune(
    encoder: TransformersEncoder, change: HeadChange, plan: TuningPlan, work: Path, on_step: OnStep
) -> None:
    device = encoder.model.device
    use_quickest_attention(encoder.model, device)
    keep_freed_memory()
    tokens = sum(len(item.ids) for item in plan.inputs)
    batch_tokens = max(_BATCH_TOKENS, tokens // _MOST_STEPS_PER_EPOCH)
    batches = shuffled_batches(plan.inputs, batch_tokens, plan.epochs)
    membership = group_membership(change.start.head.words, change.start.inventory)

    def loss_at(step: int) -> Tensor:
        batch = batches[step]
        torch.manual_seed(step)  # so that a resumed run draws the same
        with (
            torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device)),
            disable_input_dtype_casting(encoder.model),
        ):
            vectors, further = (plan.reading or _plainly)(encoder, [plan.inputs[i] for i in batch])
        logits, targets = change(vectors) + plan.log_prior[batch], plan.targets[batch]
        return (
            cross_entropy(logits, targets)
            + plan.group_weight * group_cross_entropy(logits, targets, membership)
            + change.penalty(_HEAD_PRIOR_STD) / len(plan.inputs)
            + further
        )

    for_muon, rest = split_parameters(encoder.model, plan.muon)
    groups = [
        {"params": rest, "lr": plan.rate},
        {"params": change.parameters(), "lr": plan.head_rate},
        *([{"params": for_muon, "lr": plan.rate, "muon": True}] if for_muon else []),
    ]
    checkpoint = work / f"tuning-{_fingerprint(encoder, change, plan)}.pt"
    train(groups, loss_at, len(batches), on_step, checkpoint=checkpoint)


def _plainly(encoder: TransformersEncoder, batch: Sequence[ModelInput]) -> tuple[Tensor, Tensor]:
    return encoder.forward(batch), torch.zeros(())


def _fingerprint(encoder: TransformersEncoder, change: HeadChange, plan: TuningPlan) -> str:
    """Of all that shapes a run, so that only the same run resumes from its checkpoint."""
    is_copy = encoder.spec.bundled  # made anew at each start, so its files' times say nothing
    whole = hashlib.sha256(f"{encoder.spec} {is_copy or encoder.identity} {plan}".encode())
    weights = (p for p in encoder.model.parameters() if is_copy or p.requires_grad)
    for tensor in *weights, *change.start.head.tensors().values(), plan.targets, plan.log_prior:
        whole.update(tensor.detach().float().cpu().contiguous().numpy().data)
    return whole.hexdigest()[:16]


def shuffled_batches(
    inputs: Sequence[ModelInput], tokens: int, epochs: int, seed: int = 0
) -> list[list[int]]:
    """Each epoch's batches in turn. A batch is of like length, and is drawn anew each epoch."""
    generator = random.Random(seed)
    batches = []
    for _ in range(epochs):
        order = generator.sample(range(len(inputs)), len(inputs))
        epoch = list(batches_by_length([inputs[i] for i in order], tokens))
        batches += [[order[i] for i in batch] for batch in generator.sample(epoch, len(epoch))]
    return batches
