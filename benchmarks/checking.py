"""How often does `check` catch a swapped or edited connective, and flag what the author wrote?

    python -m benchmarks.checking DATA [--model NAME] [--only swaps|edits|prose] [--findings]

It measures a model with the thresholds that it has. `tsunagi build` sets them.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from connective import Predictor, check
from connective.checker.fit.judgement import could_take_one, judge_joints
from connective.checker.fit.thresholds import thresholds_of
from connective.formats.documents.reading import Document, read_documents
from connective.inventories.inventory import NO_CONNECTIVE, Inventory
from connective.japanese.opening import find_opening
from connective.japanese.sentences import split_sentences
from connective.japanese.text import MAX_CHARACTERS, is_japanese
from connective.pairs.pair import Pair, digest, read_pairs
from pretrain.building.fit_pairs import is_swap, modern_documents
from pretrain.building.selection import in_hash_order

_EDITED = "blogs", "books", "manuals", "news", "speeches", "tech", "whitepapers", "wikipedia"
_CHARACTERS_A_SOURCE, _CHARACTERS_A_DOCUMENT, _PASSAGES = 6_000, 1_500, 120

Passage = list[str]  # sentences that follow one another


def kinds_at(predictor: Predictor, pair: Pair, word: str) -> set[str]:
    """The rules that mark `word`, written between the pair's sentences after those before them."""
    before = "".join(split_sentences(str(pair.extra.get("before") or ""))[-2:]) + pair.first
    is_bare = word == NO_CONNECTIVE
    text = before + ("" if is_bare else f"{word}、") + pair.second
    settings = {"rules": {"unlikely" if is_bare else "missing": "off"}}
    findings = check(text, "a.txt", settings=settings, predictor=predictor)["findings"]
    return {finding["kind"] for finding in findings if finding["column"] == len(before) + 1}


def measure_swaps(predictor: Predictor, file: Path) -> None:
    """Each pair as written, and with one of the paper's 21 of another relation and group."""
    inventory, chance = predictor.scorer().inventory, random.Random(0)
    pairs = [pair for pair in read_pairs(file) if pair.connective in inventory]
    found: dict[str, list[set[str]]] = {"the authors' own": [], "swaps": []}
    for pair in pairs:
        own = str(pair.connective)
        swap = chance.choice([c.word for c in inventory if c.group and is_swap(own, c.word)])
        found["the authors' own"].append(kinds_at(predictor, pair, own))
        found["swaps"].append(kinds_at(predictor, pair, swap))
    for name, kinds in found.items():
        _print_shares(f"{file.stem}, {name}", kinds)


def measure_edits(predictor: Predictor, file: Path) -> None:
    """Connectives that editors really changed, as they stood before the edit."""
    found: dict[str, list[set[str]]] = defaultdict(list)
    for pair in read_pairs(file):
        found[pair.extra["edit"]].append(kinds_at(predictor, pair, pair.extra["written"]))
    for edit, kinds in found.items():
        _print_shares(f"edits of the kind {edit}", kinds)


def _print_shares(name: str, kinds: Sequence[set[str]]) -> None:
    flagged, by_rule = sum(map(bool, kinds)), Counter(kind for each in kinds for kind in each)
    print(f"{name}: {flagged} of {len(kinds)} flagged ({flagged / len(kinds):.1%})", dict(by_rule))


def measure_prose(predictor: Predictor, name: str, passages: list[Passage], show: bool) -> None:
    pairs = [
        pair for passage in passages for pair in _joints(passage, predictor.scorer().inventory)
    ]
    characters, found = sum(len("".join(passage)) for passage in passages), Counter[str]()
    for pair, judged in zip(pairs, judge_joints(predictor, pairs), strict=True):
        if judged.is_unlikely or judged.is_missing:
            found["unlikely" if judged.is_unlikely else "missing"] += 1
            if show:
                print(
                    f"  {pair.first}[{pair.connective or ''}→{judged.prediction.top}]{pair.second}"
                )
    written = sum(bool(pair.connective) for pair in pairs)
    print(
        f"{name}: {found.total() / characters * 10_000:.2f} findings in 10,000 characters "
        f"({characters:,} characters; {found['unlikely']} unlikely of {written}, "
        f"{found['missing']} missing of {len(pairs) - written})",
        flush=True,
    )


def _joints(passage: Passage, inventory: Inventory) -> Iterator[Pair]:
    for first, second in pairwise(passage):
        opening = find_opening(second, inventory)
        pair = Pair(first, opening.rest, opening.connective) if opening else Pair(first, second)
        is_prose = all(is_japanese(s) and len(s) < MAX_CHARACTERS for s in (first, pair.second))
        if is_prose and (opening or could_take_one(second, inventory)):
            yield pair


def _passages(document: Document, characters: float = np.inf) -> Iterator[Passage]:
    """As far as that many characters. A heading ends a passage."""
    passage: Passage = []
    for block in document.blocks:
        if block.is_heading:
            yield passage
            passage = []
            continue
        for sentence in block.sentence_texts():
            if (characters := characters - len(sentence)) < 0:
                yield passage
                return
            passage.append(sentence)
    yield passage


def _held_out(data: Path) -> list[Passage]:
    """The openings of `test` documents, about as much from each edited source."""
    passages, left = [], Counter(dict.fromkeys(_EDITED, _CHARACTERS_A_SOURCE))
    documents = modern_documents([data / "corpus"], ["aozora"], "test")
    for document in sorted(documents, key=lambda d: digest(d.name)):
        if left[document.source] > 0:
            for passage in _passages(document, _CHARACTERS_A_DOCUMENT):
                passages.append(passage)
                left[document.source] -= len("".join(passage))
    return passages


def _around(pair: Pair) -> Passage:
    before, after = (split_sentences(str(pair.extra.get(k) or "")) for k in ("before", "after"))
    return [*before, pair.first, f"{pair.connective}、{pair.second}", *after]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", choices=["swaps", "edits", "prose"])
    parser.add_argument("--findings", action="store_true", help="print those in the prose")
    options = parser.parse_args()
    predictor, data = Predictor.load(options.model), options.data
    print(thresholds_of(predictor))
    if options.only in (None, "swaps"):
        measure_swaps(predictor, data / "pairs/dev-wide.jsonl")
    if options.only in (None, "edits"):
        measure_edits(predictor, data / "pairs/edits.jsonl")
    if options.only in (None, "prose"):
        wide = in_hash_order(read_pairs(data / "pairs/dev-wide.jsonl"))[:_PASSAGES]
        prose = {
            "held-out documents": _held_out(data),
            "dev-wide's passages": [_around(pair) for pair in wide],
            "raw": [p for document in read_documents([data / "raw"]) for p in _passages(document)],
        }
        for name, passages in prose.items():
            measure_prose(predictor, name, passages, options.findings)


if __name__ == "__main__":
    main()
