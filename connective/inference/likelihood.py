"""Which of a few options reads best in a blank, by pseudo-likelihood (Salazar et al., 2020).

Each option is put into the text. Its tokens, and those after it, are then masked one at a time,
and the log probabilities of getting them back are added up. No head takes part, so the options may
be any words, anywhere in a sentence.
"""

import re
from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from connective.inference.encoders.base import Encoder
from connective.inference.encoders.templates import ModelInput
from connective.japanese.text import normalise, plain

# On the `dev` half of benchmarks/exercises.csv, scoring the tokens before the option, or dividing
# by its length, did worse.
_TOKENS_AFTER = 12
# A bundled encoder is small, and tuned whole on connectives. It is often sure and wrong.
_TEMPERATURE_IF_BUNDLED = 12.0

_CONTEXT_CHARACTERS = 40  # on either side of the blank
_JAPANESE = re.compile("[ぁ-ヿ一-鿿、。「」]")


class PseudoLikelihood:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._layout = encoder, encoder.layout

    def probabilities(self, before: str, after: str, options: Sequence[str]) -> Tensor:
        """[options]"""
        reach = min(_CONTEXT_CHARACTERS, self._layout.sentence_tokens // 2)
        before, after = plain(before)[-reach:], plain(after)[:reach]
        # Whole texts are tokenized, since a piece may cross an option's edge: 静か|なので.
        texts = [self._layout.framed(normalise(before + word + after)) for word in options]
        head, tail = _shared_ends(texts)
        inputs, targets, owners = [], [], []
        for owner, ids in enumerate(texts):
            end = len(ids) - tail
            for slot in range(head, min(end + _TOKENS_AFTER, len(ids) - 1)):
                # The rest of an option is hidden too, or a long one would give itself away.
                hidden = end - slot if slot < end else 1
                masked = (*ids[:slot], *[self._layout.mask] * hidden, *ids[slot + hidden :])
                inputs.append(ModelInput(masked, slot, len(ids), was_cut=False))
                targets.append(ids[slot])
                owners.append(owner)
        if not inputs:  # the options are one and the same to the tokenizer
            return torch.full((len(options),), 1 / len(options), dtype=torch.double)
        scores = self._log_probabilities(inputs, targets)
        totals = torch.zeros(len(options)).index_add(0, torch.tensor(owners), scores)
        temperature = _TEMPERATURE_IF_BUNDLED if self._encoder.spec.bundled else 1.0
        return (totals.double() / temperature).softmax(0)

    def _log_probabilities(self, inputs: Sequence[ModelInput], targets: list[int]) -> Tensor:
        rivals, rival_biases = self._japanese_rows
        vectors = self._encoder.vectors(inputs)[:, : rivals.shape[1]]
        rows, biases = self._encoder.decoder_rows(targets)
        logits = (vectors * rows).sum(1) + biases
        total = (vectors @ rivals.T + rival_biases).logsumexp(1)
        return logits - total.maximum(logits)  # a target may be a number or a Latin letter

    @cached_property
    def _japanese_rows(self) -> tuple[Tensor, Tensor]:
        """The decoder's rows for the tokens that could stand in Japanese: 15,000 of 250,002."""
        vocabulary = self._layout.vocabulary()
        return self._encoder.decoder_rows(
            sorted(token for piece, token in vocabulary.items() if _is_japanese(piece))
        )


def _is_japanese(piece: str) -> bool:
    text = piece.lstrip("▁#")
    return not text or bool(_JAPANESE.search(text) and b"?" not in text.encode("cp932", "replace"))


def _shared_ends(texts: Sequence[Sequence[int]]) -> tuple[int, int]:
    """How many tokens all the texts share at their start, and how many more at their end."""

    def shared(sequences: Sequence[Sequence[int]]) -> int:
        columns = list(zip(*sequences, strict=False))
        return next((n for n, column in enumerate(columns) if len(set(column)) > 1), len(columns))

    head = min(shared(texts), min(map(len, texts)) - 1)
    return head, shared([text[head:][::-1] for text in texts])
