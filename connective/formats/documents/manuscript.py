"""A writer's text, and where its sentences stand in it, so that a change touches nothing else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from connective.errors import Message, TsunagiError
from connective.japanese.sentences import split_sentences
from connective.japanese.text import check_storable

MAX_CHARACTERS = 200_000

# Markup is overwritten with these, which keeps every offset. Models never see them: `fold` drops
# both. Only the second belongs to the sentence after it.
_BLANK, _OPENER = "\0", "\1"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CLOSED = re.compile(r"[。．｡！？!?.」』）)][\s\0]*$")
_WRAPPED_FROM = 20  # characters; a shorter line with no punctuation is a heading
_BULLET = re.compile(r"\s*(?:[・●○■□◆◇※*-]|[(（]?\d+[.．)）](?!\d))")

_FRONT_MATTER = re.compile(r"\ufeff?(---|\+\+\+)\r?\n(?:.*\n){0,100}?\1\r?\n")
_LINE_START = re.compile(r"\ufeff?(?:[ \t>]|(?:[-+*]|\d{1,9}[.)])[ \t])*(?::::.*)?")
_CODE = re.compile(r"(?<!`)(`++)[^`]{1,2000}+\1")
_ENCLOSING = re.compile(
    r"(\*{1,3}|__|~~)(?=\S)(.{1,500}?)(\1)|(\[)([^\[\]]{0,500})(\]\([^()]{0,2000}\))"
)
_TAG = re.compile(
    r"<r[tp]>[^<]{0,100}</r[tp]>|</?[A-Za-z!][^<>]{0,2000}>|!\[[^\[\]]{0,500}\]\([^()]{0,2000}\)"
)  # ruby's readings, HTML and images


Block = tuple[int, int] | None  # a paragraph's start and end; None for a break


class Edit(NamedTuple):
    start: int
    end: int
    text: str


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
    blocks: Sequence[Block] | None = None  # where the file itself says what its paragraphs are

    def __post_init__(self) -> None:
        check_storable(self.text, Message("The text", "文章"), MAX_CHARACTERS)
        if not self.text.strip():
            raise TsunagiError("The text is empty.", "文章が空です。")

    def passages(self) -> Iterator[list[Sentence]]:
        """Sentences that follow on from each other. A heading, code or a list item breaks them."""
        passage: list[Sentence] = []
        for paragraph in (*self._paragraphs(), None):
            if paragraph:
                passage += _sentences(*paragraph)
            elif passage:
                yield passage
                passage = []

    def _paragraphs(self) -> "Paragraphs":
        if self.blocks is None:
            yield from (_markdown if self.is_markdown else _plain)(self.text)
        for block in self.blocks or ():
            prose = self.text[slice(*block)].replace("\n", _BLANK) if block else ""
            if block is None or _is_heading(prose) or _BULLET.match(prose):
                yield None
            if block and not _is_heading(prose):
                yield block[0], prose
            if _BULLET.match(prose):
                yield None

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
    start, held, in_list = 0, "", False
    for line in (*_LINE.findall(text), ""):
        if held and (not line.strip() or line[0].isspace() or _BULLET.match(line)):
            yield start, held
            start, held = start + len(held), ""
        if not held and line.strip():
            was_in_list, in_list = in_list, bool(_BULLET.match(line))
            if was_in_list or in_list:
                yield None
        is_heading = not held and _is_heading(line)
        held += _without_line_end(line)
        if is_heading or _CLOSED.search(line) or not held.strip(" \t\u3000" + _BLANK):
            if line.strip():
                yield None if is_heading else (start, held)
            start, held = start + len(held), ""


def _is_heading(line: str) -> bool:
    return 0 < len(line.strip()) < _WRAPPED_FROM and "、" not in line and not _CLOSED.search(line)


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
            prose = _without_markup("".join(map(_without_line_end, bare)))
            is_prose = prose.strip(" " + _BLANK) and not prose.lstrip(_BLANK).startswith("$$")
            yield (starts[first], prose) if is_prose else None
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
