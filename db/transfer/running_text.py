"""The pairs that an import takes from running text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from connective.formats.documents.reading import Document, read_documents
from connective.inventories.inventory import Inventory
from connective.inventories.label_sets import LabelSet
from connective.japanese.clause_ends import clauses_of
from connective.pairs.mining import MiningRules, is_storable, is_usable, joints, mine
from connective.pairs.pair import Pair

_RULES = MiningRules(context=True)
_CLAUSE_RULES = MiningRules(context=True, min_characters=3)


def pairs_in_text(path: Path, inventory: Inventory) -> Iterator[Pair]:
    documents = read_documents([path])
    if not inventory.is_in_text:
        return _every_joint(documents, isinstance(inventory, LabelSet) and inventory.is_for_clauses)
    return mine(documents, inventory, inventory, _RULES)


def _every_joint(documents: Iterable[Document], in_clauses: bool) -> Iterator[Pair]:
    """No word of the text is a label here, so each joint waits for one, just as it was written."""
    rules = _CLAUSE_RULES if in_clauses else _RULES
    for document in documents:
        place = {"source": document.source, "document": document.name}
        found = joints(document, rules, clauses_of) if in_clauses else joints(document, rules)
        for before, first, second, after in found:
            if is_usable(first, rules) and is_usable(second, rules):
                around = {"before": before, "after": after}.items()
                shown = {key: text for key, text in around if is_storable(text)}
                yield Pair(first, second, None, place | shown)
