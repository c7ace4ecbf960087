"""What is asked about a pair: which words to choose among, and how much their frequency counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from connective.inventories.candidates import Candidates, candidates_under
from connective.inventories.inventory import WHOLE, Inventory, InventoryName

Prior = Literal["tempered", "balanced", "natural"]


@dataclass(frozen=True)
class Asking:
    inventory: InventoryName = WHOLE
    prior: Prior = "tempered"
    candidates: tuple[str, ...] = ()

    @classmethod
    def checked(
        cls, known: Inventory, inventory: InventoryName, prior: Prior, candidates: Candidates
    ) -> "Asking":
        """From a user's options, in a project whose labels are `known`."""
        return cls(inventory, prior, candidates_under(known, candidates))

    def about(self, own_candidates: Sequence[str]) -> "Asking":
        """A pair's own candidates come first. Among candidates, frequency doesn't count."""
        words = tuple(own_candidates) or self.candidates
        return replace(self, prior="balanced", candidates=words) if words else self


USUAL = Asking()
