"""How often do authors break what data/usage.csv says that a connective demands?

    python -m benchmarks.grammar CORPUS_FOLDER [--examples]

It reads every sentence of the modern sources that opens with such a word and a comma.
"""

import argparse
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from connective.formats.documents.reading import read_documents
from connective.inventories.inventory import shipped_inventory
from connective.inventories.usage import breach_of, usage_of

_EXAMPLES = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--examples", action="store_true")
    options = parser.parse_args()
    ruled = {c.word: c.headword for c in shipped_inventory() if any(usage_of(c.word)[:2])}
    openings = tuple(f"{word}、" for word in ruled)
    files = [
        file for file in sorted(options.corpus.iterdir()) if not file.name.startswith("aozora")
    ]
    uses, breaches = Counter[str](), defaultdict[str, list[str]](list)
    for block in (block for document in read_documents(files) for block in document.blocks):
        text = block.text
        sentences = block.sentence_texts() if any(o in text for o in openings) else ()
        for before, sentence in pairwise(["", *sentences]):
            word, _, rest = sentence.partition("、")
            if word in ruled and rest.endswith(tuple("。？?！!")):
                uses[ruled[word]] += 1
                if breach := breach_of(word, rest, before):
                    breaches[ruled[word]].append(f"{breach.modality}: {sentence[-60:]}")
    for word, count in uses.most_common():
        print(f"{word}: {len(breaches[word])} of {count:,} ({len(breaches[word]) / count:.1%})")
        for example in breaches[word][:_EXAMPLES] if options.examples else ():
            print(f"    {example}")


if __name__ == "__main__":
    main()
