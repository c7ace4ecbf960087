"""A writer's text, and where its sentences stand in it, so that a change touches nothing else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from connective.errors import Message, TsunagiError
from connective.sentences import split_sentences
from connective.text import check_storable

MAX_CHARACTERS = 200_000

# Markup is overwritten with these, which keeps every offset. Models never see them: `fold` drops
# both. Only the second belongs to the sentence after it.
_BLANK, _OPENER = "\0", "\1"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CLOSED = re.compile(r"[。．｡！？!?.」』）)][\s\0]*$")
_WRAPPED_FROM = 20  # characters; a shorter line with no punctuation is a heading
_BULLET = re.compile(r"\s*(?:[・●○■□◆◇※*-]|[(（]?\d+[.．)）](?!\d))")

_FRONT_MATTER = re.compile(r"\ufeff?---\r?\n(?:.*\n){0,100}?---\r?\n")
_LINE_START = re.compile(r"\ufeff?(?:[ \t>]|(?:[-+*]|\d{1,9}[.)])[ \t])*(?::::.*)?")
_CODE = re.compile(r"(`+)[^`]{1,2000}\1")
_ENCLOSING = re.compile(
    r"(\*{1,3}|__|~~)(?=\S)(.{1,500}?)(\1)|(!?\[)([^\[\]]{0,500})(\]\([^()]{0,2000}\))"
)
_TAG = re.compile(r"<[^<>]{1,2000}>")


class Sentence(NamedTuple):
    start: int
    prose: str  # as long as the sentence is in the text, with its markup blanked

    @property
    def text(self) -> str:
        return self.prose.replace(_BLANK, "").replace(_OPENER, "")

    def offset_of(self, index: int) -> int:
        """Where `text[index]` stands in the manuscript."""
        real = [i for i, character in enumerate(self.prose) if character not in (_BLANK, _OPENER)]
        return self.start + real[index]


@dataclass(frozen=True)
class Manuscript:
    text: str
    is_markdown: bool = False

    def __post_init__(self) -> None:
        check_storable(self.text, Message("The text", "文章"), MAX_CHARACTERS)
        if not self.text.strip():
            raise TsunagiError("The text is empty.", "文章が空です。")

    def passages(self) -> Iterator[list[Sentence]]:
        """Sentences that follow on from each other. A heading, code or a list item breaks them."""
        passage: list[Sentence] = []
        for paragraph in (*(_markdown if self.is_markdown else _plain)(self.text), None):
            if paragraph:
                passage += _sentences(*paragraph)
            elif passage:
                yield passage
                passage = []

    def place_of(self, offset: int) -> tuple[int, int]:
        """The line and the column, both from 1."""
        lines = _LINE.findall(self.text[:offset].removeprefix("\ufeff") + "x")
        return len(lines), len(lines[-1])


def looks_like_markdown(text: str) -> bool:
    """For pasted text, which has no file name to tell by."""
    return bool(re.search(r"^(?:```|~~~|#{1,6} )|\*\*|\]\(|`\w", text, re.MULTILINE))


Paragraphs = Iterator[tuple[int, str] | None]  # each one's offset and prose; None for a break


def _sentences(start: int, prose: str) -> Iterator[Sentence]:
    at = 0
    for sentence in split_sentences(prose):
        at = prose.index(sentence, at) + len(sentence)
        if (trimmed := re.sub(r"^[\s\0\ufeff]+", "", sentence)).strip(_OPENER + _BLANK):
            yield Sentence(start + at - len(trimmed), trimmed)


def _plain(text: str) -> Paragraphs:
    """A paragraph to a line, except that a line wrapped in mid-sentence goes on in the next."""
    start, held = 0, ""
    for line in (*_LINE.findall(text), ""):
        if held and (not line.strip() or line[0].isspace() or _BULLET.match(line)):
            yield start, held
            start, held = start + len(held), ""
        if _BULLET.match(line):
            yield None
        is_short = len(line.strip()) < _WRAPPED_FROM and "、" not in line
        is_heading = not held and is_short and not _CLOSED.search(line)
        held += _without_line_end(line)
        if is_heading or _CLOSED.search(line):
            if line.strip():
                yield None if is_heading else (start, held)
            start, held = start + len(held), ""


def _markdown(text: str) -> Paragraphs:
    from markdown_it import MarkdownIt

    front = _FRONT_MATTER.match(text)
    skipped = front.end() if front else 0
    lines = _LINE.findall(text[skipped:])
    starts = list(accumulate(map(len, lines), initial=skipped))
    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    for token in parser.parse("".join(lines).removeprefix("\ufeff")):
        if token.type == "paragraph_open" and token.map:
            first, last = token.map
            bare = (_LINE_START.sub(_blanked, line, count=1) for line in lines[first:last])
            yield starts[first], _without_markup("".join(map(_without_line_end, bare)))
        elif token.type not in ("inline", "paragraph_close"):
            yield None


def _without_markup(prose: str) -> str:
    # Code keeps its letters, as a noun would, but nothing in it can end or open a sentence.
    prose = _CODE.sub(lambda code: re.sub(r"[^\w`]|_", _BLANK, code[0]), prose)

    def unwrapped(match: re.Match[str]) -> str:
        opener, inner, closer = (part for part in match.groups() if part is not None)
        return _OPENER * len(opener) + _ENCLOSING.sub(unwrapped, inner) + _BLANK * len(closer)

    return _ENCLOSING.sub(unwrapped, _TAG.sub(_blanked, prose))


def _without_line_end(line: str) -> str:
    return line.rstrip("\r\n").ljust(len(line), _BLANK)


def _blanked(match: re.Match[str]) -> str:
    return _BLANK * len(match[0])
