"""Go on pretraining while tuning: hide some of each pair's tokens, and have them restored too.

A pair's one label teaches little for the cost of reading it, and the hidden tokens are nearly free.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from connective.inference.encoders.templates import ModelInput
from connective.inference.encoders.transformers_encoder import TransformersEncoder
from pretrain.electra.networks import before_decoder
from pretrain.electra.objectives.corruption import mean_loss
from pretrain.training.token_loss import token_losses


@dataclass(frozen=True)
class Restoring:
    mask_rate: float

    def __call__(
        self, encoder: TransformersEncoder, batch: Sequence[ModelInput]
    ) -> tuple[Tensor, Tensor]:
        """The vectors of the pairs with those tokens hidden, and the loss of restoring them."""
        masked, rows, positions, originals = [], [], [], []
        for row, item in enumerate(batch):
            ids = list(item.ids)
            for position in torch.nonzero(torch.rand(len(ids)) < self.mask_rate)[:, 0].tolist():
                if position not in (0, item.slot, len(ids) - 1):
                    rows.append(row)
                    positions.append(position)
                    originals.append(ids[position])
                    ids[position] = encoder.layout.mask
            masked.append(item._replace(ids=tuple(ids)))
        states = []

        def keep(_module: Any, _arguments: Any, output: Any) -> None:
            states.append(output["last_hidden_state"][rows, positions])

        with encoder.model.base_model.register_forward_hook(keep):
            vectors = encoder.forward(masked)
        logits = encoder.decoder(before_decoder(encoder.model, states[0]))
        tokens = torch.tensor(originals, dtype=torch.long, device=logits.device)
        return vectors, mean_loss(token_losses(logits, tokens)).cpu()
