"""Muon: momentum, made orthogonal, so that a step moves a matrix equally in every direction.

torch's own computes in bf16, which a CPU without it emulates far too slowly to train.
"""

from typing import Any

import torch
from torch import Tensor, nn

from pretrain.training.attention import has_bf16

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_ADAMW_RMS = 0.2  # a step of this size lets Muon share AdamW's learning rate


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {"weight_decay": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in (p for p in group["params"] if p.grad is not None):
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                direction = orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(direction, alpha=group["lr"] * _ADAMW_RMS * max(matrix.shape) ** 0.5)


def split_parameters(model: nn.Module, muon: bool) -> tuple[list[Tensor], list[Tensor]]:
    """Those that are learning, as Muon's and AdamW's. Without `muon`, AdamW takes them all."""
    for_muon = _hidden_matrices(model) if muon else []
    taken = set(for_muon)
    return for_muon, [p for p in model.parameters() if p.requires_grad and p not in taken]


def _hidden_matrices(model: nn.Module) -> list[Tensor]:
    """What Muon suits: the linear maps that are learning, but for embeddings and single rows."""
    embeddings = {m.weight for m in model.modules() if isinstance(m, nn.Embedding)}
    weights = (m.weight for m in model.modules() if isinstance(m, nn.Linear))
    return [w for w in weights if w.requires_grad and len(w) > 1 and w not in embeddings]


def orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with all its singular values brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    dtype = torch.bfloat16 if has_bf16(matrix.device) else torch.float32
    x = (matrix / matrix.norm().clamp(min=1e-7)).to(dtype)
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=b, alpha=c), x, beta=a)
    return x
