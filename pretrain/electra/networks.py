"""The discriminator and its generator, from transformers' own classes."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from transformers import (
    AutoModel,
    AutoModelForMaskedLM,
    ElectraConfig,
    ElectraForMaskedLM,
    ModernBertConfig,
    ModernBertForMaskedLM,
    PreTrainedModel,
)

from pretrain.electra.recipe import HEAD_WIDTH, Recipe
from pretrain.electra.tokenizer import CLS, FIRST_WORD, PAD, SEP
from pretrain.training.attention import use_quickest_attention

_ROTARY_BASE = 10_000.0
# With all attention global and ModernBERT's initial scale of 0.02, a narrow model looks evenly at
# every token, and spends its first million tokens at the unigram loss finding its neighbours.
_LOCAL_WINDOW = 4  # in every other layer: two tokens to each side
_INITIAL_GAIN = 0.7
_LONGEST_EMBEDDING = 2.0


class Pretrained(NamedTuple):
    """A model to go on from."""

    model: Any
    pieces: Tensor  # what each of the corpus's ids is in that model
    generator: Path | None  # the one that it was pretrained with


class Networks(nn.Module):
    """They take the corpus's ids, and score the corpus's pieces."""

    pieces: Tensor | None

    def __init__(
        self, recipe: Recipe, log_unigram: Tensor, start: Pretrained | None = None
    ) -> None:
        """`log_unigram` is where new decoders' biases start, so no step goes on frequencies."""
        super().__init__()
        self.vocabulary = len(log_unigram)
        self.register_buffer("pieces", start.pieces if start else None, persistent=False)
        self.discriminator = (
            start.model
            if start
            else _masked_model(recipe, recipe.layers, recipe.width, log_unigram)
        )
        if recipe.workload.detected:
            if start:
                self.generator = _generator_for(start, recipe, log_unigram)
                self.generator.set_input_embeddings(self.discriminator.get_input_embeddings())
            else:
                size = recipe.generator_layers, recipe.generator_width
                self.generator = _masked_model(recipe, *size, log_unigram)
                self.generator.base_model.embeddings = self.discriminator.base_model.embeddings
            shared = self.discriminator.get_input_embeddings().weight
            self.generator.get_output_embeddings().weight = shared
            self.detector = nn.Sequential(
                nn.Linear(recipe.width, recipe.width), nn.GELU(), nn.Linear(recipe.width, 1)
            )
        if not recipe.workload.restored:
            # The head is unused, and processes that share gradients would wait for it for ever.
            body = set(self.discriminator.base_model.parameters())
            for parameter in set(self.discriminator.parameters()) - body:
                parameter.requires_grad_(False)

    def go_on_against(self, generator: Path, discriminator: Path) -> "Networks":
        """Take up a saved discriminator, against another run's generator, which doesn't learn."""
        saved = AutoModel.from_pretrained(discriminator).state_dict()
        self.discriminator.base_model.load_state_dict(saved)
        self.generator = AutoModelForMaskedLM.from_pretrained(generator).requires_grad_(False)
        return self

    def quicken(self, device: torch.device) -> "Networks":
        for network in self.children():
            if isinstance(network, PreTrainedModel):
                use_quickest_attention(network, device)
        return self

    def generate(self, ids: Tensor, at: Tensor) -> Tensor:
        """[positions in `at`, vocabulary]"""
        return self.decode(self.generator, self._states(self.generator, ids), at)

    def read(self, ids: Tensor) -> Tensor:
        """[sequences, positions, width]"""
        return self._states(self.discriminator, ids)

    def detect(self, states: Tensor) -> Tensor:
        """[sequences, positions]: the logit of having been replaced."""
        return self.detector(states)[..., 0]

    def restore(self, states: Tensor, at: Tensor) -> Tensor:
        """[positions in `at`, vocabulary]"""
        return self.decode(self.discriminator, states, at)

    def decode(self, model: Any, states: Tensor, at: Tensor) -> Tensor:
        """Only where asked: at every position, the vocabulary costs as much as the encoder."""
        decoder, hidden = model.get_output_embeddings(), before_decoder(model, states[at])
        if self.pieces is None:
            return decoder(hidden)
        bias = None if decoder.bias is None else decoder.bias[self.pieces]
        return linear(hidden, decoder.weight[self.pieces], bias)

    def _states(self, model: Any, ids: Tensor) -> Tensor:
        pieces = ids if self.pieces is None else self.pieces[ids]
        return model.base_model(input_ids=pieces, attention_mask=ids != PAD).last_hidden_state


def before_decoder(model: Any, states: Tensor) -> Tensor:
    """What the model's head makes of `states`, short of the product with its vocabulary."""
    if isinstance(model, ModernBertForMaskedLM):
        return model.head(states)
    if isinstance(model, ElectraForMaskedLM):
        return model.generator_predictions(states)
    # Every architecture names its head differently, so run it on one token and swap the states in.
    caught = []

    def swap(_module: Any, _arguments: Any, output: Any) -> Any:
        output["last_hidden_state"] = states[None]
        return output

    def catch(_module: Any, arguments: tuple[Tensor]) -> Tensor:
        caught.append(arguments[0][0])
        return arguments[0][:, :0]

    with (
        model.base_model.register_forward_hook(swap),
        model.get_output_embeddings().register_forward_pre_hook(catch),
    ):
        model(input_ids=states.new_zeros((1, 1), dtype=torch.long))
    return caught[0]


def _generator_for(start: Pretrained, recipe: Recipe, log_unigram: Tensor) -> Any:
    """Its own if it has one, or else one new layer that will share its embeddings."""
    if start.generator:
        return AutoModelForMaskedLM.from_pretrained(start.generator, dtype=torch.float32)
    embeddings = start.model.get_input_embeddings().weight.detach()
    size, width = embeddings.shape
    generator = _masked_model(
        replace(recipe, encoder="modernbert"), 1, width, torch.zeros(FIRST_WORD)
    )
    # XLM-R's embeddings are so long that the first guesses would be confident, and absurd.
    length = float(embeddings[start.pieces].norm(dim=1).mean())
    generator.head.norm.weight.data /= max(1.0, length / _LONGEST_EMBEDDING) ** 2
    bias = log_unigram.min().repeat(size).index_copy(0, start.pieces, log_unigram)
    generator.decoder.bias, generator.config.vocab_size = nn.Parameter(bias), size
    return generator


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
