"""What every format's parser yields. Offsets count the characters of the source, from 0."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from connective.errors import Message
from connective.japanese.sentences import sentence_spans

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SENTENCE_END = re.compile("[ぁ-ゖ][。．！？]")
_JAPANESE = re.compile("[ぁ-ヺ一-鿿]")


class Edit(NamedTuple):
    """Put `text` in the place of `source[start:end]`."""

    start: int
    end: int
    text: str


class Piece(NamedTuple):
    """Text that a reader sees, and the source that it comes from.

    If the two are as long, they match character for character. If not (an entity, a word with
    ruby), the piece can only be replaced whole. A piece with no text is markup that opens what
    follows it, such as the `**` before a word.
    """

    text: str
    start: int
    end: int
    is_literal: bool = False  # code or a formula: no sentence ends inside it
    is_name: bool = False  # it is also a key, as a link's label is, so rewording would break it

    @classmethod
    def at(cls, start: int, text: str) -> "Piece":
        return cls(text, start, start + len(text))

    @classmethod
    def literal(cls, text: str, start: int, end: int) -> "Piece":
        """Japanese in code is quoted, not used, so it keeps marks that tell it from prose."""
        text = " ".join(text.split())
        return cls(f"`{text}`" if _JAPANESE.search(text) else text, start, end, True)


class Sentence(NamedTuple):
    text: str  # as a reader sees it: no markup, ruby, footnote mark or line break
    start: int  # before any markup that opens it, which is where a connective would go
    starts: Sequence[int]  # of each character of `text`
    ends: Sequence[int]
    opens_paragraph: bool
    keeps_width: bool = False  # it stands in a table that is drawn with characters

    @property
    def end(self) -> int:
        return self.ends[-1]

    def span_of(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in the source."""
        return self.starts[start], self.ends[end - 1]


class Block(NamedTuple):
    """A paragraph. It follows on from the one before unless a break or a heading comes between."""

    pieces: Sequence[Piece]
    is_heading: bool = False
    keeps_width: bool = False

    @property
    def text(self) -> str:
        return "".join([piece.text for piece in self.pieces])

    def sentence_texts(self) -> list[str]:
        text = self.text
        return [text[start:end].replace("\n", " ") for start, end in self._spans(text)]

    def sentences(self) -> Iterator[Sentence]:
        starts: list[int] = []
        ends: list[int] = []
        openers: dict[int, int] = {}
        for text, start, end, *_ in self.pieces:
            if not text:
                openers.setdefault(len(starts), start)
            elif len(text) == end - start:
                starts += range(start, end)
                ends += range(start + 1, end + 1)
            else:
                starts += [start] * len(text)
                ends += [end] * len(text)
        text = self.text
        for number, (i, j) in enumerate(self._spans(text)):
            prose, start = text[i:j].replace("\n", " "), openers.get(i, starts[i])
            yield Sentence(prose, start, starts[i:j], ends[i:j], not number, self.keeps_width)

    def _spans(self, text: str) -> Iterable[tuple[int, int]]:
        if any(piece.is_literal for piece in self.pieces):
            text = "".join("字" * len(p.text) if p.is_literal else p.text for p in self.pieces)
        return () if self.is_heading else sentence_spans(text)


class Comment(NamedTuple):
    start: int  # the span includes the comment's own marks
    end: int
    text: str  # without those marks, stripped


class Skipped(NamedTuple):
    """A part that was not read, although it may hold prose."""

    start: int
    end: int
    reason: Message  # a noun phrase, such as "the directive raw"


class Inclusion(NamedTuple):
    """A command that takes in another file, which is never opened."""

    start: int
    end: int
    target: str  # as the text names it


class Protected(NamedTuple):
    """Source that is read but never edited, as it isn't known to be the writer's own prose.

    A quotation is one, and so is the body of an unknown tag. It includes the markup that opens it.
    """

    start: int
    end: int
    is_code: bool = False  # so a site generator's tag in it is only quoted, and opens nothing


BREAK = Block((), is_heading=True)  # code, a rule, or the edge of a list item, a cell or a note
Part = Block | Comment | Skipped | Inclusion | Protected


def shifted(part: Part, by: int) -> Part:
    if isinstance(part, Block):
        pieces = [p._replace(start=p.start + by, end=p.end + by) for p in part.pieces]
        return part._replace(pieces=pieces)
    return part._replace(start=part.start + by, end=part.end + by)


def has_japanese(text: str) -> bool:
    return bool(_JAPANESE.search(text))


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, it cuts only where an editor does."""
    return _LINE.findall(text)


def has_sentence(text: str) -> bool:
    """Whether something that is passed over should be reported as skipped."""
    return bool(_SENTENCE_END.search(text))


def width_of(text: str) -> int:
    """In columns, of which a Japanese character takes two."""
    return 2 * len(text) - len(text.encode("ascii", "ignore"))
