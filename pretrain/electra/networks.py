"""The discriminator and its generator, from transformers' own classes."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import (
    ElectraConfig,
    ElectraForMaskedLM,
    ModernBertConfig,
    ModernBertForMaskedLM,
    PreTrainedModel,
)

from pretrain.electra.recipe import HEAD_WIDTH, Recipe
from pretrain.electra.tokenizer import CLS, PAD, SEP
from pretrain.training.attention import use_quickest_attention

_ROTARY_BASE = 10_000.0
# With all attention global and ModernBERT's initial scale of 0.02, a narrow model looks evenly at
# every token, and spends its first million tokens at the unigram loss finding its neighbours.
_LOCAL_WINDOW = 4  # in every other layer: two tokens to each side
_INITIAL_GAIN = 0.7


class Networks(nn.Module):
    def __init__(self, recipe: Recipe, log_unigram: Tensor) -> None:
        """`log_unigram` is where the decoders' biases start, so no step is spent on frequencies."""
        super().__init__()
        self.vocabulary = len(log_unigram)
        self.discriminator = _masked_model(recipe, recipe.layers, recipe.width, log_unigram)
        if recipe.workload.detected:
            size = recipe.generator_layers, recipe.generator_width
            self.generator = _masked_model(recipe, *size, log_unigram)
            self.generator.base_model.embeddings = self.discriminator.base_model.embeddings
            shared = self.discriminator.get_input_embeddings().weight
            self.generator.get_output_embeddings().weight = shared
            self.detector = nn.Sequential(
                nn.Linear(recipe.width, recipe.width), nn.GELU(), nn.Linear(recipe.width, 1)
            )
        if not recipe.workload.restored:
            # Unused, and processes that share gradients would wait for them for ever.
            _transform_of(self.discriminator).requires_grad_(False)
            self.discriminator.get_output_embeddings().bias.requires_grad_(False)

    def quicken(self, device: torch.device) -> "Networks":
        for network in self.children():
            if isinstance(network, PreTrainedModel):
                use_quickest_attention(network, device)
        return self

    def generate(self, ids: Tensor, at: Tensor) -> Tensor:
        """[positions in `at`, vocabulary]"""
        return self.decode(self.generator, _states(self.generator, ids), at)

    def read(self, ids: Tensor) -> Tensor:
        """[sequences, positions, width]"""
        return _states(self.discriminator, ids)

    def detect(self, states: Tensor) -> Tensor:
        """[sequences, positions]: the logit of having been replaced."""
        return self.detector(states)[..., 0]

    def restore(self, states: Tensor, at: Tensor) -> Tensor:
        """[positions in `at`, vocabulary]"""
        return self.decode(self.discriminator, states, at)

    def decode(self, model: Any, states: Tensor, at: Tensor) -> Tensor:
        """Only where asked: at every position, the vocabulary costs as much as the encoder."""
        return model.get_output_embeddings()(_transform_of(model)(states[at]))


def _states(model: Any, ids: Tensor) -> Tensor:
    return model.base_model(input_ids=ids, attention_mask=ids != PAD).last_hidden_state


def _transform_of(model: Any) -> nn.Module:
    return model.head if isinstance(model, ModernBertForMaskedLM) else model.generator_predictions


def _masked_model(recipe: Recipe, layers: int, width: int, log_unigram: Tensor) -> Any:
    common = {
        "vocab_size": len(log_unigram),
        "num_hidden_layers": layers,
        "hidden_size": width,
        "num_attention_heads": max(1, width // HEAD_WIDTH),
        "intermediate_size": recipe.inner_width(width),
        "pad_token_id": PAD,
    }
    if recipe.encoder == "electra":
        model = ElectraForMaskedLM(
            ElectraConfig(
                embedding_size=recipe.width, max_position_embeddings=recipe.length, **common
            )
        )
    else:
        model = ModernBertForMaskedLM(
            ModernBertConfig(
                layer_types=[("sliding_attention", "full_attention")[n % 2] for n in range(layers)],
                local_attention=_LOCAL_WINDOW,
                initializer_range=_INITIAL_GAIN / width**0.5,
                global_rope_theta=_ROTARY_BASE,
                max_position_embeddings=max(recipe.length, 256),  # rotary ones stretch a little
                bos_token_id=CLS,
                cls_token_id=CLS,
                eos_token_id=SEP,
                sep_token_id=SEP,
                **common,
            )
        )
    model.get_output_embeddings().bias.data.copy_(log_unigram)
    return model
