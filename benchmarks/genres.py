"""A task for the study: which of several sources is a sentence from?

python -m benchmarks.genres SOURCE.jsonl... > genres.jsonl

Give it sources that the study doesn't pretrain on. No document is on both sides of the split.
"""

import argparse
import heapq
import json
from collections.abc import Iterator
from pathlib import Path

from connective.formats.documents.reading import read_documents
from connective.japanese.text import is_japanese
from connective.pairs.pair import digest

_SENTENCES = 330  # of each source, on each side


def sentences(source: Path) -> Iterator[tuple[str, str]]:
    """The sentence that opens each paragraph, and its split."""
    for document in read_documents([source]):
        split = "train" if digest(document.name) % 2 else "test"
        for paragraph in document.paragraphs:
            sentence, stop, _ = paragraph.partition("。")
            if stop and 15 <= len(sentence) <= 60 and is_japanese(sentence):
                yield sentence + stop, split


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("sources", nargs="+", type=Path)
    for source in parser.parse_args().sources:
        splits, label = dict(sentences(source)), source.name.partition(".")[0]
        for side in "train", "test":
            of_side = (text for text, split in splits.items() if split == side)
            for text in heapq.nsmallest(_SENTENCES, of_side, key=digest):
                print(json.dumps({"text": text, "label": label, "split": side}, ensure_ascii=False))


if __name__ == "__main__":
    main()
