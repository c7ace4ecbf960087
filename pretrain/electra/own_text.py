"""A user's text: its pairs, and its excerpts, of which a fifth stay unread. Free of torch."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from connective.errors import TsunagiError
from connective.formats.documents.reading import Document, read_documents
from connective.inventories.inventory import Inventory
from connective.japanese.text import is_whole
from connective.pairs.mining import MiningRules, mine
from connective.pairs.pair import Pair

_LEAST_CHARACTERS = 1000
_EXCERPT_CHARACTERS = 600
_UNREAD_EVERY = 5


def count_characters(sources: Sequence[Path]) -> int:
    return sum(len(text) for document in read_documents(sources) for text in document.paragraphs)


def check_length(characters: int) -> None:
    if characters < _LEAST_CHARACTERS:
        raise TsunagiError(
            f"The corpus has {characters} characters; pretraining needs {_LEAST_CHARACTERS:,}.",
            f"コーパスが{characters}文字しかありません。{_LEAST_CHARACTERS:,}文字以上必要です。",
        )


def pairs_in(text: Sequence[Path], inventory: Inventory, plain: bool = False) -> Iterator[Pair]:
    """Those with a connective and, with `plain`, every joint without one too."""
    rules = MiningRules(across_paragraphs=True, no_connective=float(plain))
    return mine(read_documents(text), inventory, inventory, rules)


def excerpts(documents: Iterable[Document]) -> Iterator[tuple[str, bool]]:
    """Each excerpt, a paragraph to a line, and whether it is to stay unread.

    It goes by characters and not by documents, so that a single file has a fifth to spare too.
    """
    characters = 0
    for document in documents:
        for excerpt in filter(None, map(str.strip, _excerpts_of(document))):
            yield excerpt, (characters // _EXCERPT_CHARACTERS + 1) % _UNREAD_EVERY == 0
            characters += len(excerpt)


def _excerpts_of(document: Document) -> Iterator[str]:
    """One ends at a heading too, so that no pair is made across it."""
    excerpt = ""
    for block in document.blocks:
        for sentence in block.sentence_texts() or [""]:
            is_kept = bool(sentence) and is_whole(sentence)
            excerpt += sentence if is_kept else ""
            if not is_kept or len(excerpt) >= _EXCERPT_CHARACTERS:
                yield excerpt
                excerpt = ""
        excerpt += "\n"
    yield excerpt
