"""Do the corpus's sentences come back as written, once taken apart at a link and joined again?

    python -m benchmarks.links CORPUS_FOLDER [--sentences 5000] [--examples]

It reads the first sentences of each modern source. Only the first clause in its neutral form and
the link's name go from the one step to the other.
"""

import argparse
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

from connective.formats.documents.reading import read_documents
from connective.japanese.clauses import splits_of
from connective.japanese.links import attach

_EXAMPLES = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sentences", type=int, default=5000, help="from each source")
    parser.add_argument("--examples", action="store_true")
    options = parser.parse_args()
    uses, changed = Counter[str](), defaultdict[str, list[str]](list)
    for file in sorted(options.corpus.iterdir()):
        if file.name.startswith("aozora"):
            continue
        blocks = (block for document in read_documents([file]) for block in document.blocks)
        sentences = (sentence for block in blocks for sentence in block.sentence_texts())
        for sentence in islice(sentences, options.sentences):
            for split in splits_of(sentence):
                uses[split.link.word] += 1
                written = sentence[: split.end]
                if (joined := attach(split.first, split.spelling, keep_polite=True)) != written:
                    changed[split.link.word].append(f"{written[-15:]} → {(joined or '')[-15:]}")
    for word, count in uses.most_common():
        print(f"{word}: {1 - len(changed[word]) / count:.1%} of {count:,}")
        for example in changed[word][:_EXAMPLES] if options.examples else ():
            print(f"    {example}")
    print(f"all: {1 - sum(map(len, changed.values())) / uses.total():.2%} of {uses.total():,}")


if __name__ == "__main__":
    main()
