"""What a Word document's text alone doesn't show.

The text and its outline are all that a check needs, so the page can check an edited text without
sending the file again.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from connective.formats.documents.blocks import Edit, Part, Piece, Protected
from connective.formats.documents.prose import HARD_BREAK, PartCollector

Trait = Literal[
    "break",  # an empty span that no joint crosses
    "note",  # an empty span where a note's mark stands
    "edge",  # the end of a paragraph that can't be joined to the next, such as a cell's last
    "line",  # a line's end that isn't a paragraph's
    "heading",
    "item",
    "quotation",
    "raised",
    "code",
    "monospaced",  # it may be code, or only a choice of font
    "formula",
    "ruby",
    "generated",  # Word fills it in: a field's result, a date, a choice from a list
    "placeholder",
    "reference",  # a link within the document, which is worded as the heading that it leads to
]
OF_PARAGRAPHS: tuple[Trait, ...] = ("heading", "item", "quotation")
_LITERAL: set[Trait] = {"code", "formula"}
_PROTECTED: set[Trait] = {
    "quotation",
    "monospaced",
    "ruby",
    "generated",
    "placeholder",
    "reference",
}


class Span(NamedTuple):
    start: int
    end: int
    trait: Trait


def parts_of(text: str, outline: Sequence[Span]) -> list[Part]:
    prose = PartCollector()
    breaks = {span.start for span in outline if span.trait == "break"}
    paragraph: set[Trait] | None = None  # the traits at its start, which hold for all of it
    raised_from: int | None = None  # the first piece of a superscript
    for start, stretch, traits in _stretches(text + "\n", outline):
        if raised_from is not None and "raised" not in traits:
            prose.end_superscript(raised_from)
            raised_from = None
        if start in breaks or (paragraph is None and "item" in traits):
            prose.end_passage()
        if raised_from is None and "raised" in traits:
            raised_from = len(prose.pieces)
        paragraph = traits if paragraph is None else paragraph
        if stretch != "\n":
            prose.pieces.append(_piece(start, stretch, traits))
        elif "line" in traits:
            prose.add(start, HARD_BREAK)
        else:
            prose.end_paragraph(is_heading="heading" in paragraph)
            if "item" in paragraph:
                prose.end_passage()
            paragraph = raised_from = None
    prose.end_passage()
    # A quotation includes the line end before it, so that no word is put at its head either.
    return prose.parts + [
        Protected(start - (trait == "quotation" and text[start - 1 : start] in "\n"), end)
        for start, end, trait in outline
        if trait in _PROTECTED
    ]


def _piece(start: int, text: str, traits: set[Trait]) -> Piece:
    if traits & _LITERAL:
        return Piece.literal(text, start, start + len(text))
    return Piece.at(start, text)


def _stretches(text: str, outline: Iterable[Span]) -> Iterator[tuple[int, str, set[Trait]]]:
    """The text, cut wherever its traits change, and on both sides of each line's end."""
    steps: defaultdict[int, list[tuple[Trait, int]]] = defaultdict(list)
    for start, end, trait in outline:
        steps[max(0, start)].append((trait, 1))
        steps[max(0, end)].append((trait, -1))
    line_ends = [at + side for at, mark in enumerate(text) if mark == "\n" for side in (0, 1)]
    depths: Counter[Trait] = Counter()
    for start, end in pairwise(sorted({0, *line_ends, *(at for at in steps if at < len(text))})):
        for trait, step in steps.get(start, ()):
            depths[trait] += step
        yield start, text[start:end], {trait for trait, depth in depths.items() if depth > 0}


def moved(outline: Iterable[Span], edits: Sequence[Edit]) -> Iterator[Span]:
    """The outline of the edited text. The edits come in order.

    A replacement has the traits of what it replaces. What is put in at a span's start is outside
    it, unless the span is a paragraph.
    """
    starts, ends = [edit.start for edit in edits], [edit.end for edit in edits]
    shifts = list(accumulate((len(text) - (end - start) for start, end, text in edits), initial=0))

    def before_insertions(at: int) -> int:
        number = bisect_left(starts, at)
        return max(at, ends[number - 1] if number else at) + shifts[number]

    def after_insertions(at: int) -> int:
        number = bisect_right(ends, at)
        is_inside = number < len(edits) and starts[number] < at
        return before_insertions(at) if is_inside else at + shifts[number]

    for start, end, trait in outline:
        opens_paragraph = trait == "break" or trait in OF_PARAGRAPHS
        start = before_insertions(start) if opens_paragraph else after_insertions(start)
        if start < (end := before_insertions(end)) or trait == "break":
            yield Span(start, end, trait)
