"""What every scheme does between the encoder and the head."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from torch import Tensor

from connective.inference.encoders.base import Encoder
from connective.inference.head import Head
from connective.inference.pair_vectors import PairVectors
from connective.inference.probes import probe_pairs
from connective.inference.scorer import Scorer
from connective.inference.versions.version import Version
from connective.inventories.inventory import Connective, Inventory


class Scheme(ABC):
    def __init__(self, version: Version, encoder: Encoder, plain: PairVectors) -> None:
        """`plain` reads a pair as two sentences. All versions on one encoder may share it."""
        self.version, self.encoder, self.vectors = version, encoder, plain

    @classmethod
    def adopt(cls, version: Version, labels: Inventory) -> Version:
        """`version` as it answers in a project of this scheme, which it may not be made for."""
        return version

    @abstractmethod
    def scorer(self, current: Inventory, head: Head | None, more: Sequence[Connective]) -> Scorer:
        """For `head`, or an untaught one. It covers the project's `current` labels, and `more`."""

    def version_of(self, scorer: Scorer, bare: Version) -> Version:
        """`bare` has the encoder's weights. It gains all that is needed to answer as `scorer`."""
        return replace(bare, inventory=scorer.inventory, head=scorer.head)

    @cached_property
    def probe_vectors(self) -> Tensor:
        is_exact = self.encoder.precision == "fp32"  # kept vectors are rounded
        return (self.vectors.of if is_exact else self.vectors.kept)(probe_pairs())
