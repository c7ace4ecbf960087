"""What the language model itself thinks of each candidate: the paper's method."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from connective.inference.encoders.base import Encoder
from connective.inventories.inventory import shipped_inventory


class Lexicon:
    """The decoder's rows for the candidates alone: a few hundred in place of 250,002.

    A word of one token scores as that token, plus its twin with a leading space. A longer word
    scores as the mean of its pieces at the same single mask, so all candidates cost one pass.
    That mean is on a scale of its own, which the head's bias takes out.
    """

    def __init__(
        self,
        encoder: Encoder,
        words: Sequence[str],
        forms_of: Callable[[str], Sequence[str]] | None = None,
    ) -> None:
        """`forms_of` gives all that a word may be written as, for words that aren't connectives."""
        width, layout = encoder.decoder_rows([0])[0].shape[1], encoder.layout
        forms = [forms_of(word) if forms_of else [word] for word in words]
        whole = [[token for form in each for token in layout.whole_tokens(form)] for each in forms]
        most = max(2, *map(len, whole))
        self._rows = torch.zeros(len(words), most, width)  # [words, twins, width]
        self._biases = torch.full((len(words), most), -torch.inf)
        self.is_one_token = torch.zeros(len(words), dtype=torch.bool)
        self.tokens: set[int] = set()  # whose rows it has copied
        for index, word in enumerate(words):
            twins = [[token] for token in whole[index]]
            for twin, tokens in enumerate(twins or [layout.pieces(word)]):
                self.tokens.update(tokens)
                weights, biases = encoder.decoder_rows(tokens)
                self._rows[index, twin], self._biases[index, twin] = weights.mean(0), biases.mean()
                self.is_one_token[index] = len(tokens) == 1
        paper = shipped_inventory().select("paper")
        self._scaled = torch.tensor([bool(forms_of) or word in paper for word in words])

    def scores(self, vectors: Tensor) -> Tensor:
        """[pairs, words]: log probabilities, which sum to 1 over the paper's 21, or all links."""
        at_mask = vectors[:, : self._rows.shape[-1]]
        logits = (torch.einsum("pd,wtd->pwt", at_mask, self._rows) + self._biases).logsumexp(-1)
        return logits - logits[:, self._scaled].logsumexp(1, keepdim=True)
