"""Turn running text into labelled pairs: the label is the connective that the author wrote."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from connective.formats.documents.blocks import BREAK
from connective.formats.documents.reading import Document
from connective.inventories.inventory import NO_CONNECTIVE, Inventory
from connective.japanese.opening import find_opening
from connective.japanese.text import MAX_CHARACTERS, fold, is_japanese, is_whole
from connective.japanese.words import tag
from connective.pairs.pair import Pair


@dataclass(frozen=True)
class MiningRules:
    min_characters: int = 8
    max_characters: int = 150
    across_paragraphs: bool = False
    comma_only: bool = False
    no_connective: float = 0.0  # the share of joints without a connective to keep
    context: bool = False  # keep the sentences around a pair, as `before` and `after`


def mine(
    documents: Iterable[Document], known: Inventory, wanted: Inventory, rules: MiningRules
) -> Iterator[Pair]:
    """Stream each distinct pair whose connective is `wanted`.

    Openings are matched against all that are `known`, so しかしながら is never read as しかし.
    """
    seen: set[int] = set()
    for document in documents:
        extra = {"source": document.source, "document": document.name}
        for before, first, second, after in joints(document, rules):
            if not is_storable(second):
                continue
            label, rest = _read_label(second, known, rules)
            if label not in wanted and not (label == NO_CONNECTIVE and rules.no_connective):
                continue
            if not (is_usable(first, rules) and is_usable(rest, rules)):
                continue
            around = {"before": before, "after": after} if rules.context else {}
            shown = {key: text for key, text in around.items() if is_storable(text)}
            pair = Pair(first, rest, label, extra | shown | {"origin": "mined"})
            fingerprint = int(pair.key[:16], 16)
            if label == NO_CONNECTIVE and (
                fingerprint % 10**6 >= rules.no_connective * 10**6 or tag(rest)[0].pos == "接続詞"
            ):
                continue
            if fingerprint not in seen:
                seen.add(fingerprint)
                yield pair


def joints(
    document: Document,
    rules: MiningRules,
    split: Callable[[str], list[str]] = lambda whole: [whole],
) -> Iterator[tuple[str, ...]]:
    """Each two adjacent sentences, between the one before and the one after, or "".

    Those two may be in other paragraphs, but not beyond a heading or any other break.
    `split` may cut each sentence into smaller units, such as clauses.
    """
    before = first = second = ""
    is_joint = False  # whether `first` and `second` may be paired
    for block in chain(document.blocks, [BREAK]):
        units = [""] if block.is_heading else chain(*map(split, block.sentence_texts()))
        for number, after in enumerate(units):
            if first and second and is_joint:
                yield before, first, second, after
            before, first, second = first, second, after
            is_joint = number > 0 or rules.across_paragraphs


def is_storable(sentence: str) -> bool:
    return 0 < len(sentence) <= MAX_CHARACTERS and is_whole(sentence)


def _read_label(sentence: str, known: Inventory, rules: MiningRules) -> tuple[str | None, str]:
    """The label and the sentence without it. The label is None where the joint is doubtful."""
    opening = find_opening(sentence, known)
    if opening is None:
        # A look-alike (また雨が) may be a connective after all, so it is no example of none.
        return None if sentence.startswith(known.longest_first) else NO_CONNECTIVE, sentence
    # A second connective (しかし、それでも…) would give the answer away.
    leaves_trace = find_opening(opening.rest, known) or fold(opening.rest).startswith(
        opening.connective
    )
    if leaves_trace or (rules.comma_only and not opening.has_comma):
        return None, sentence
    return opening.connective, opening.rest


def is_usable(sentence: str, rules: MiningRules) -> bool:
    fits = rules.min_characters <= len(sentence) <= rules.max_characters
    return fits and is_japanese(sentence) and is_whole(sentence)


def cap_by_connective(pairs: Iterable[Pair], cap: int | None, balance: bool = False) -> list[Pair]:
    """At most `cap` pairs of each connective; with `balance`, no more than the rarest has.

    The choice goes by hash, so it is spread over the whole text and is the same on every run.
    """
    kept: dict[str | None, list[tuple[int, int, Pair]]] = defaultdict(list)
    for position, pair in enumerate(pairs):
        heap = kept[pair.connective]
        heapq.heappush(heap, (int(pair.key[-16:], 16), position, pair))
        if cap is not None and len(heap) > cap:
            heapq.heappop(heap)
    size = (min if balance else max)(map(len, kept.values()), default=0)
    chosen = [entry for heap in kept.values() for entry in heapq.nlargest(size, heap)]
    return [pair for _, _, pair in sorted(chosen, key=lambda entry: entry[1])]
