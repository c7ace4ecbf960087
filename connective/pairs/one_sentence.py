"""A pair that is to be joined into one sentence, as a user types it."""

from dataclasses import replace

from connective.japanese.clauses import splits_of
from connective.japanese.furigana import without_furigana
from connective.pairs.pair import Pair


def take_off_link(pair: Pair) -> tuple[Pair, str | None]:
    """The pair without a link that its first clause was typed with, and that link."""
    pair = replace(pair, first=without_furigana(pair.first))  # which would hide its verb
    first = pair.first.strip().rstrip("、，,。 ")
    for split in splits_of(f"{first}、{pair.second}"):
        if split.end == len(first):
            return replace(pair, first=split.first), split.link.word
    return pair, None
