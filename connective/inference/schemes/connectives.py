"""The connective that opens the second sentence, scored by the language model's own words."""

from collections.abc import Callable, Sequence

from torch import Tensor

from connective.inference.encoders.base import Encoder
from connective.inference.head import Head, untuned_head, with_words
from connective.inference.lexicon import Lexicon
from connective.inference.schemes.scheme import Scheme
from connective.inference.scorer import Scorer
from connective.inventories.inventory import Connective, Inventory


class Connectives(Scheme):
    def scorer(self, current: Inventory, head: Head | None, more: Sequence[Connective]) -> Scorer:
        known, more = self.version.inventory, [*current.own, *more]
        return word_scorer(self.encoder, known, head, more, lambda: self.probe_vectors)


def word_scorer(
    encoder: Encoder,
    known: Inventory,
    head: Head | None,
    more: Sequence[Connective],
    reference: Callable[[], Tensor],
) -> Scorer:
    """A word that `head` lacks is levelled on the `reference` vectors, which are slow to get."""
    inventory = type(known)({c.word: c for c in (*known, *more)}.values())
    if head is None:
        head = untuned_head(known.words, Lexicon(encoder, known.words), reference())
    added = [word for word in inventory.words if word not in head.words]
    lexicon = Lexicon(encoder, [*head.words, *added])
    if added:
        head = with_words(head, added, inventory, lexicon, reference())
    return Scorer(inventory, head, lexicon)
