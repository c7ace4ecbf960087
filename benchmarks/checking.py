"""How often does `check` catch a swapped or deleted connective, and flag what the author wrote?

    python -m benchmarks.checking DATA [--model NAME] [--only swaps|prose] [--findings]

It measures a model with the thresholds that it has. `pretrain.building.fit` sets them.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from connective import Predictor
from connective.checker.fit.evidence import Evidence, Floats, is_in_doubt, second_look
from connective.checker.fit.judgement import could_take_one, judge_joints
from connective.checker.fit.thresholds import thresholds_of
from connective.formats.documents.reading import Document, read_documents
from connective.inventories.inventory import Inventory
from connective.japanese.opening import find_opening
from connective.japanese.sentences import split_sentences
from connective.japanese.text import MAX_CHARACTERS, is_japanese
from connective.pairs.pair import Pair, digest, read_pairs
from pretrain.building.fit_pairs import is_swap, modern_documents
from pretrain.building.selection import in_hash_order

_SECOND_LOOKS = {"the paper's 21": 250, "any word": 60}  # a sample of the swaps in doubt
_EDITED = "blogs", "books", "manuals", "news", "speeches", "tech", "whitepapers", "wikipedia"
_CHARACTERS_A_SOURCE, _CHARACTERS_A_DOCUMENT, _PASSAGES = 6_000, 1_500, 120

Passage = list[str]  # sentences that follow one another


def measure_swaps(predictor: Predictor, file: Path) -> None:
    evidence, limits = Evidence(predictor.scorer()), thresholds_of(predictor)
    inventory = evidence.scorer.inventory
    # Without the sentence before, as a swap is judged here on its pair alone.
    pairs = [replace(p, extra={}) for p in read_pairs(file) if p.connective in inventory]
    judged = list(judge_joints(predictor, pairs))
    print(f"{file.stem}: {sum(j.is_unlikely for j in judged)} of {len(pairs)} authors' own flagged")
    rows = np.concatenate([evidence.row_of(j.prediction) for j in judged])
    lifts = evidence.lifts(rows)
    lifts[[bool(j.prediction.written) for j in judged]] = np.inf
    swaps = np.array([[is_swap(str(p.connective), w) for w in inventory.words] for p in pairs])
    in_paper = np.array([bool(connective.group) for connective in inventory])
    for (name, looks), drawn in zip(_SECOND_LOOKS.items(), (swaps & in_paper, swaps), strict=True):
        shares = drawn / drawn.sum(1, keepdims=True) / len(pairs)
        caught, error = _caught(predictor, pairs, lifts, shares, looks)
        print(f"  swaps for {name}: {caught:.1%} caught (sampling error {error:.1%})", flush=True)
    wants = evidence.wants(rows, [j.prediction.no_connective for j in judged])
    is_open = [could_take_one(pair.second, inventory) for pair in pairs]
    print(f"  deletions: {np.mean((wants > limits.missing_above) & is_open):.1%} found")


def _caught(
    predictor: Predictor, pairs: Sequence[Pair], lifts: Floats, shares: Floats, looks: int
) -> tuple[float, float]:
    """Exact for the swaps that one pass settles. The rest cost a pass each, and are sampled."""
    threshold, words = thresholds_of(predictor).unlikely_below, predictor.scorer().inventory.words
    in_doubt = np.vectorize(is_in_doubt)(lifts, threshold) & bool(predictor.version.fit)
    at_first, doubtful = shares[lifts < threshold].sum(), shares * in_doubt
    if not (mass := doubtful.sum()):
        return at_first, 0.0
    cells = np.random.default_rng(0).choice(lifts.size, looks, p=doubtful.ravel() / mass)
    # Counting only what the second look changes leaves less to chance.
    changes = []
    for row, column in zip(*np.unravel_index(cells, lifts.shape), strict=True):
        lift, swapped = lifts[row, column], replace(pairs[row], connective=words[column])
        changes.append(
            int(lift * second_look(predictor, swapped) < threshold) - int(lift < threshold)
        )
    return at_first + mass * np.mean(changes), mass * np.std(changes) / looks**0.5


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
    for document in sorted(modern_documents(data, "test"), key=lambda d: digest(d.name)):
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
    parser.add_argument("--only", choices=["swaps", "prose"])
    parser.add_argument("--findings", action="store_true", help="print those in the prose")
    options = parser.parse_args()
    predictor, data = Predictor.load(options.model), options.data
    print(thresholds_of(predictor))
    if options.only != "prose":
        for name in "dev-wide", "dev-modern":
            measure_swaps(predictor, data / f"pairs/{name}.jsonl")
    if options.only != "swaps":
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
