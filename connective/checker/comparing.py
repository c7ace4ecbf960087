"""The edits between two texts, in whole words, so that what lies between them keeps its formatting.

difflib would match the た of また with that of そのため, and take time by the square of the length.
Here the two texts are cut into pairs of lines, then of sentences, then of words.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from connective.formats.documents.blocks import Edit, lines_of
from connective.japanese.words import surfaces

_SENTENCES = re.compile("\n|[^。．！？\n]*[。．！？]|[^。．！？\n]+")
_FOR_THE_TAGGER = re.compile(r"\s|\S{1,200}")
_ENDING = re.compile("[ぁ-ゖ]*[。．！？]")
_STOP = re.compile("[。．！？]")

_Pair = tuple[str, str]


def edits_between(was: str, now: str, start: int = 0) -> Iterator[Edit]:
    """In order. `start` is where `was` stands in its text."""
    pairs = [(was, now)]
    for cut in _CUTS:
        pairs = [part for a, b in pairs for part in (cut(a, b) if a and b and a != b else [(a, b)])]
    for old, new in pairs:
        if old != new:
            yield Edit(start, start + len(old), new)
        start += len(old)


def _by_lines(was: str, now: str) -> Iterator[_Pair]:
    for old, new in _aligned(lines_of(was), lines_of(now)):
        is_line_for_line = len(old) == len(new)
        yield from zip(old, new, strict=True) if is_line_for_line else [_joined(old, new)]


def _by_sentences(was: str, now: str) -> Iterator[_Pair]:
    return (_joined(*pair) for pair in _aligned(_SENTENCES.findall(was), _SENTENCES.findall(now)))


def _after_an_ending(was: str, now: str) -> Iterator[_Pair]:
    """The writer retyped how a sentence ends, and went on. The next may well end as that did."""
    return _at_first_stop(was, now) if _ENDING.fullmatch(was) else iter([(was, now)])


def _by_first_words(was: str, now: str) -> Iterator[_Pair]:
    """A sentence that was added after another must not take that one's stop, with its note."""
    return (_joined(*pair) for pair in _aligned(_words(was), _words(now), from_the_end=False))


def _at_first_stop(was: str, now: str) -> Iterator[_Pair]:
    i, j = (stop.end() if (stop := _STOP.search(text)) else 0 for text in (was, now))
    return iter([(was[:i], now[:j]), (was[i:], now[j:])] if i and j else [(was, now)])


def _by_words(was: str, now: str) -> Iterator[_Pair]:
    return (_joined(*pair) for pair in _aligned(_words(was), _words(now)))


_CUTS: Sequence[Callable[[str, str], Iterator[_Pair]]] = (
    *(_by_lines, _by_sentences, _after_an_ending),
    *(_by_first_words, _at_first_stop, _by_words),
)


def _joined(old: Sequence[str], new: Sequence[str]) -> _Pair:
    return "".join(old), "".join(new)


def _words(text: str) -> list[str]:
    words: list[str] = []
    for chunk in _FOR_THE_TAGGER.findall(text):
        found = surfaces(chunk)
        words += found if "".join(found) == chunk else [chunk]  # it drops white space
    return words


def _aligned(
    old: list[str], new: list[str], from_the_end: bool = True
) -> Iterator[tuple[list[str], list[str]]]:
    """Both lists, cut into stretches that are the same in both and stretches that aren't."""
    i = j = shared_length(old, new)
    yield old[:i], new[:j]
    anchors = [(i + m, j + n) for m, n in _anchors(old[i:], new[j:])]
    for m, n in [*anchors, (len(old), len(new))]:
        a, b = old[i:m], new[j:n]
        head = shared_length(a, b)
        tail = shared_length(a[head:][::-1], b[head:][::-1]) if from_the_end or m < len(old) else 0
        yield a[:head], b[:head]
        yield a[head : len(a) - tail], b[head : len(b) - tail]
        yield old[m - tail : m + 1], new[n - tail : n + 1]
        i, j = m + 1, n + 1


def shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    """Of the start that they have in common."""
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """As in a patience diff: the longest series of what both lists have equally often."""
    counts, places = Counter(old), defaultdict(list)
    for n in reversed(range(len(new))):
        places[new[n]].append(n)
    even = {item for item, count in counts.items() if count == len(places[item])}
    pairs = [(m, places[item].pop()) for m, item in enumerate(old) if item in even]
    tops: list[int] = []  # for each length, the pair that ends the best series so far
    earlier: list[int] = []
    for number, (_, n) in enumerate(pairs):
        length = bisect_left(tops, n, key=lambda top: pairs[top][1])
        earlier.append(tops[length - 1] if length else -1)
        tops[length : length + 1] = [number]
    series, number = [], tops[-1] if tops else -1
    while number >= 0:
        series.append(pairs[number])
        number = earlier[number]
    return series[::-1]
