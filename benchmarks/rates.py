"""Count how often each connective opens a sentence in each kind of text, for the rule `overuse`.

    python -m benchmarks.rates CORPUS_FOLDER > connective/data/rates.csv

A kind's rate is the mean of its sources' rates, in uses per thousand sentences.
"""

import argparse
from collections import Counter
from itertools import islice
from pathlib import Path
from statistics import mean

from connective.formats.documents.reading import read_documents
from connective.inventories.inventory import shipped_inventory
from connective.japanese.opening import find_opening
from connective.pairs.pair import digest

SOURCES = {
    "essay": ("whitepapers", "wikipedia", "books"),
    "business": ("tech", "manuals", "speeches", "news"),
    "casual": ("blogs", "chat"),
    "general": ("books", "blogs", "news", "tech"),
}
_SENTENCES = 30_000  # of a source
_SENTENCES_A_DOCUMENT = 500


def rates_in(file: Path) -> dict[str, float]:
    inventory = shipped_inventory()
    sentences = (
        sentence
        for document in sorted(read_documents([file]), key=lambda d: digest(d.name))
        for sentence in islice(
            (s for block in document.blocks for s in block.sentence_texts()), _SENTENCES_A_DOCUMENT
        )
    )
    openings = [find_opening(sentence, inventory) for sentence in islice(sentences, _SENTENCES)]
    counts = Counter(inventory[opening.connective].headword for opening in openings if opening)
    return {word: 1000 * count / len(openings) for word, count in counts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    names = {name for sources in SOURCES.values() for name in sources}
    rates = {name: rates_in(corpus / f"{name}.jsonl.xz") for name in names}
    print("word", *SOURCES, sep=",")
    for word in dict.fromkeys(connective.headword for connective in shipped_inventory()):
        means = (mean(rates[name].get(word, 0) for name in kind) for kind in SOURCES.values())
        print(word, *(f"{rate:.2f}" for rate in means), sep=",")


if __name__ == "__main__":
    main()
