"""A project's own labels, which start from the answers of a version for connectives."""

from collections.abc import Sequence
from dataclasses import replace

from connective.inference.encoders.base import Encoder
from connective.inference.head import Head
from connective.inference.pair_vectors import PairVectors
from connective.inference.schemes.connectives import word_scorer
from connective.inference.schemes.label_vectors import CLAUSE_WIDTH, CODE_WIDTH, LabelVectors
from connective.inference.schemes.scheme import Scheme
from connective.inference.schemes.verbalizer import Verbalizer, label_scorer
from connective.inference.scorer import Scorer
from connective.inference.versions.version import Version
from connective.inventories.candidates import inventory_of
from connective.inventories.inventory import NO_CONNECTIVE, Connective, Inventory, shipped_inventory
from connective.inventories.label_sets import LabelSet


class OwnLabels(Scheme):
    def __init__(self, version: Version, encoder: Encoder, plain: PairVectors) -> None:
        super().__init__(version, encoder, plain)
        self._source = _with_probe(version.for_connectives)
        self.vectors = LabelVectors(encoder, plain.settings, self._source)

    @classmethod
    def adopt(cls, version: Version, labels: Inventory) -> Version:
        if version.source:
            return version
        training = version.all_training
        return Version(
            version.spec, labels, adapter=version.adapter, source=version, training=training
        )

    def scorer(self, current: Inventory, head: Head | None, more: Sequence[Connective]) -> Scorer:
        known, source = self.version.inventory, self._source
        assert isinstance(known, LabelSet)
        labels = current if isinstance(current, LabelSet) else known
        listed = dict.fromkeys(w for c in (*known.classes, *labels.classes) for w in c.connectives)
        unknown = [w for w in listed if w != NO_CONNECTIVE and w not in source.inventory]
        beneath = word_scorer(
            self.encoder,
            source.inventory,
            source.head,
            list(inventory_of(unknown, shipped_inventory())),
            lambda: self.probe_vectors[:, : -CODE_WIDTH - CLAUSE_WIDTH],
        )
        return label_scorer(beneath, labels, known, head, is_stored=head is self.version.head)

    def version_of(self, scorer: Scorer, bare: Version) -> Version:
        assert isinstance(scorer.lexicon, Verbalizer)
        source = super().version_of(scorer.lexicon.source, bare)
        source = replace(source, relations=self._source.relations)
        return replace(super().version_of(scorer, bare), source=source)


def _with_probe(source: Version) -> Version:
    """One that has no relation probe borrows that of a shipped model on the same encoder."""
    if source.relations:
        return source
    return replace(source, relations=next((v.relations for v in source.shipped_alike()), {}))
