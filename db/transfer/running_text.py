"""The pairs that an import takes from running text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from connective.formats.documents.reading import Document, read_documents
from connective.inventories.inventory import Inventory
from connective.japanese.text import MAX_CHARACTERS, is_japanese, is_whole
from connective.pairs.mining import MiningRules, mine
from connective.pairs.pair import Pair

_RULES = MiningRules(context=True)


def pairs_in_text(path: Path, inventory: Inventory) -> Iterator[Pair]:
    documents = read_documents([path])
    if not inventory.is_in_text:
        return _every_joint(documents)
    return mine(documents, inventory, inventory, _RULES)


def _every_joint(documents: Iterable[Document]) -> Iterator[Pair]:
    """No word of the text is a label here, so each joint waits for one, just as it was written."""
    for document in documents:
        place = {"source": document.source, "document": document.name}
        for block in document.blocks:
            padded = [] if block.is_heading else ["", *block.sentence_texts(), ""]
            for at in range(len(padded) - 3):
                before, first, second, after = padded[at : at + 4]
                if _is_usable(first) and _is_usable(second):
                    around = {"before": before, "after": after}.items()
                    shown = {
                        k: s for k, s in around if 0 < len(s) <= MAX_CHARACTERS and is_whole(s)
                    }
                    yield Pair(first, second, None, place | shown)


def _is_usable(sentence: str) -> bool:
    fits = _RULES.min_characters <= len(sentence) <= _RULES.max_characters
    return fits and is_japanese(sentence) and is_whole(sentence)
