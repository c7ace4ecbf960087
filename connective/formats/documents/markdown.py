"""Markdown as sites use it: CommonMark with tables, footnotes, formulas and admonitions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from connective.errors import Message
from connective.formats.documents.blocks import (
    BREAK,
    Comment,
    Inclusion,
    Part,
    Piece,
    Protected,
    Skipped,
    has_sentence,
    shifted,
)
from connective.formats.documents.elements import Elements
from connective.formats.documents.html import HtmlProse
from connective.formats.documents.markdown_rules import (
    TooIntricate,
    block_tokens,
    inline_tokens,
    new_parser,
)
from connective.formats.documents.prose import HARD_BREAK
from connective.formats.documents.protection import PROSE_BOXES, inclusions_in

_CHUNK_CHARACTERS = 300_000  # more than `check` takes, so it sees a link's definition anywhere
_DEEPEST = 4  # of notes within notes, and of MyST's fences
_DIRECTIVE = re.compile(r"\{([\w-]++)\}\s*+(.*+)")  # MyST's, on a fence
_PROSE_DIRECTIVES = PROSE_BOXES - {"abstract", "question", "summary", "tab", "tabs"}
_BOX_NAME = re.compile(r'[\s{.]*+(?:callout-)?("|[\w-]*+)')  # MkDocs' tab has only a title
_FENCE = re.compile(r"[ \t>]*+(?:```|~~~)")
_UNREAD = {
    "code_block": Message("text that is indented as code", "字下げでコードになっている部分"),
    "math_block": Message("a formula", "数式"),
}
_TOO_INTRICATE = Message("Markdown that is too intricate", "複雑すぎる Markdown")
_shared_parser = cache(new_parser)


def parse(lines: Iterable[str], parser: MarkdownIt | None = None, depth: int = 0) -> Iterator[Part]:
    reader = _Reader(parser or _shared_parser(), depth)
    held: list[str] = []
    at, size, limit = 0, 0, _CHUNK_CHARACTERS
    try:
        for line in lines:
            held.append(line)
            if (size := size + len(line)) > limit:
                # The last block may go on in lines that aren't read yet, so it waits for them.
                tokens = reader.blocks(held)
                tops = [(i, t.map[0]) for i, t in enumerate(tokens) if t.level == 0 and t.map]
                stop, resume = tops[-1] if tops else (0, 0)
                yield from list(reader.parts(tokens[:stop], held, at))
                at, held = at + sum(map(len, held[:resume])), held[resume:]
                size = sum(map(len, held))
                limit = max(_CHUNK_CHARACTERS, 2 * size)
        yield from list(reader.parts(reader.blocks(held), held, at))
    except TooIntricate:
        yield Skipped(at, at + size, _TOO_INTRICATE)
    yield from reader.elements.protected(at + size)


class _Reader:
    def __init__(self, parser: MarkdownIt, depth: int) -> None:
        self._parser, self._depth = parser, depth
        self.elements = Elements()
        self._env: dict[str, Any] = {}

    def blocks(self, lines: Sequence[str]) -> list[Token]:
        return block_tokens(self._parser, lines, self._env)

    def parts(self, tokens: list[Token], lines: list[str], at: int) -> Iterator[Part]:
        starts = list(accumulate(map(len, lines), initial=at))
        cell_end = 0
        for number, token in enumerate(tokens):
            first, last = token.map or (0, 0)
            last = min(last, len(lines))
            start, end = starts[first], starts[last]
            directive = token.type == "fence" and _DIRECTIVE.match(token.info)
            if _is_protected(token):
                yield Protected(start, end)
            if token.type == "inline" and token.map:
                within = tokens[number - 1].type
                if within in ("td_open", "th_open"):
                    if not (source := token.content.replace("|", "\\|")):
                        continue
                    if (found := lines[first].find(source, max(0, cell_end - start))) < 0:
                        continue
                    start, cell_end = start + found, start + found + len(source)
                else:
                    source = _in_place(token.content, lines[first:last])
                is_heading = within not in ("paragraph_open", "td_open", "th_open")
                yield from self._inline(source, start, is_heading)
                yield from inclusions_in(source, start) if "`" not in source else ()
            elif token.type in ("html_block", "template"):
                source = _in_place(token.content, lines[first:last])
                if token.type == "template":
                    parts = self._inline(source, start)
                else:
                    (prose := HtmlProse(self.elements)).feed(source, start)
                    parts = prose.finish(end)
                    yield from _fences_in_html(lines, first, last, starts)
                only_comments = parts and all(isinstance(part, Comment) for part in parts)
                yield from parts if only_comments else [BREAK, *parts, BREAK]
                yield from inclusions_in(source, start)
            elif directive and directive[1] == "include":
                yield from (BREAK, Inclusion(start, end, directive[2].strip()))
            elif directive and directive[1] in _PROSE_DIRECTIVES and not token.level:
                if self._depth > _DEEPEST:
                    raise TooIntricate
                body = lines[first + 1 : first + 1 + token.content.count("\n")]
                inner = parse(body, self._parser, self._depth + 1)
                yield from (BREAK, *(shifted(part, starts[first + 1]) for part in inner), BREAK)
            elif token.type == "fence":
                yield from (BREAK, Protected(start, end, is_code=True))
            elif token.type in _UNREAD and has_sentence(token.content):
                yield Skipped(start, end, _UNREAD[token.type])
            elif not token.type.startswith("paragraph"):
                yield BREAK

    def _inline(self, source: str, at: int, is_heading: bool = False, depth: int = 0) -> list[Part]:
        if depth > _DEEPEST:
            raise TooIntricate
        prose = HtmlProse(self.elements)
        notes: list[Part] = []
        is_image, link_from = False, 0
        address: tuple[int, int] | None = None
        for token in inline_tokens(self._parser, source, self._env):
            kind, (i, j) = token.type, token.meta["span"]
            start, end = at + i, at + j
            if kind == "text" and address:  # it is shown decoded, and without its < and >
                prose.pieces.append(Piece.literal(token.content, *address))
            elif kind == "text" and token.content:
                prose.add(start, token.content)
            elif kind == "text_special":
                prose.pieces.append(Piece(token.content, start, end))
            elif kind.endswith("break"):
                is_hard = kind == "hardbreak" or source.endswith("  ", 0, i)
                prose.pieces.append(Piece(HARD_BREAK if is_hard else "\n", start, end))
            elif kind == "math_inline" and has_sentence(token.content):  # $HOME を見る。また、$PATH
                prose.add(start, source[i:j])
                notes.append(Protected(start, end))
            elif kind == "code_inline":
                prose.pieces.append(Piece.literal(token.content, start, end))
                notes.append(Protected(start, end, is_code=True))
            elif kind in ("math_inline", "value"):
                prose.pieces.append(Piece.literal(token.content, start, end))
            elif kind == "math_inline_double":
                if source[max(0, i - 100) : i].rpartition("\n")[2].strip():
                    prose.pieces.append(Piece.literal(token.content, start, end))
                else:
                    prose.end_passage()
            elif kind == "html_inline":
                prose.feed(token.content, start)
            elif kind == "comment":
                prose.parts.append(Comment(start, end, token.content.strip()))
            elif kind == "note":
                note = self._inline(source[i + 2 : j - 1], start + 2, depth=depth + 1)
                notes += [BREAK, *note, BREAK]
            elif kind == "jsx_open":
                self.elements.open(token.tag, start, token.meta["attributes"])
                prose.open_markup(start)
            elif kind == "jsx_close":
                self.elements.close(token.tag, end)
            elif kind == "link_open":
                address = (start, end) if token.markup == "autolink" else None
                link_from = len(prose.pieces)
                prose.open("a", start)
            elif kind == "link_close":
                if source[i:j] in ("]", "][]"):  # its text is also the label of its definition
                    prose.end_name(link_from)
                address = None
                prose.close("a", end)
            elif kind.endswith("_open"):
                prose.open_markup(start - len(token.markup) + 1 if kind == "strong_open" else start)
            is_image = is_image or kind == "image"
        if is_image and not any(piece.text.strip() for piece in prose.pieces):
            prose.end_passage()
        prose.end_paragraph(is_heading)
        return prose.finish(at + len(source)) + notes


def _is_protected(token: Token) -> bool:
    """Whether it opens a quotation, or a box of a kind that isn't known to hold prose."""
    if token.type in ("container_any_open", "admonition_open"):
        name = _BOX_NAME.match(token.info)
        return not (name and (name[1] == '"' or name[1].lower() in PROSE_BOXES))
    return token.type == "blockquote_open"


def _fences_in_html(
    lines: Sequence[str], first: int, last: int, starts: Sequence[int]
) -> Iterator[Protected]:
    """To CommonMark, a fence right after a tag is text. Other parsers take it for code."""
    if fences := [at for at in range(first, last) if _FENCE.match(lines[at])]:
        later = (at for at in range(last, len(lines)) if _FENCE.match(lines[at]))
        closer = next(later, len(lines)) if len(fences) % 2 else fences[-1]
        yield Protected(starts[fences[0]], starts[closer])


def _in_place(content: str, lines: Sequence[str]) -> str:
    """A block's content as long as its lines, with spaces for the marks of lists and quotes."""
    placed = []
    for own, line in zip(content.split("\n"), lines, strict=False):
        body, own = line.rstrip("\r\n"), own.lstrip(" \t")
        column = body.replace("\0", "\ufffd").rfind(own)
        kept = (" " * column + own).ljust(len(body)) if column >= 0 else body
        placed.append((kept + "\n" * (body != line)).ljust(len(line)))
    return "".join(placed)
