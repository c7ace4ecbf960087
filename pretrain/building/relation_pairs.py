"""The pairs of clauses that the relation probe learns from. All are model-labelled.

A passage is three sentences, and any two of its clauses are a pair. `relations` lists the pairs
that have one, as in 2-3:条件, and the rest have the null label. The passages of
data/relations-written.csv are model-written. Those of data/relations-in-corpus.csv stay in the
corpus: a row gives its document's number in the source's file, and the offsets of its clauses.
"""

import re
from collections.abc import Iterator
from itertools import combinations, groupby, pairwise
from pathlib import Path

from connective.data import read_data
from connective.errors import TsunagiError
from connective.formats.tables.rows import read_rows
from connective.inventories.label_sets import discourse_relations
from connective.pairs.pair import Pair

WRITTEN = "written"
DATA = Path(__file__).parents[1] / "data"
_RELATION = re.compile(r"(\d+)-(\d+):(\S+)")


def written_pairs() -> Iterator[Pair]:
    for row in read_data("relations-written.csv", DATA):
        yield from _pairs(row["clauses"].split("|"), row["relations"], WRITTEN, row["clauses"])


def corpus_pairs(corpus: Path) -> Iterator[Pair]:
    """`corpus` is a folder with a file SOURCE.jsonl.xz for each source."""
    passages = read_data("relations-in-corpus.csv", DATA)
    for source, rows in groupby(passages, lambda row: row["source"]):
        file = corpus / f"{source}.jsonl.xz"
        texts = {
            number: str(row["text"])
            for number, row in read_rows(file, {"text": ()}, ["text"])
            if isinstance(row, dict)
        }
        for row in rows:
            text, cuts = texts.get(int(row["document"]), ""), map(int, row["cuts"].split())
            clauses = [text[start:end].strip() for start, end in pairwise(cuts)]
            if not clauses[-1].endswith(("。", "！")):
                raise TsunagiError(f"{file}:{row['document']} is not the text that was labelled.")
            yield from _pairs(clauses, row["relations"], source, f"{source}:{row['document']}")


def _pairs(clauses: list[str], relations: str, source: str, document: str) -> Iterator[Pair]:
    labels = {(int(one), int(other)): label for one, other, label in _RELATION.findall(relations)}
    for (one, first), (other, second) in combinations(enumerate(clauses, 1), 2):
        label = labels.get((one, other), discourse_relations().null_label)
        yield Pair(first, second, label, {"source": source, "document": document})
