"""Between a file and a text box, which has no markup of Word's and only one kind of line end."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from connective.errors import Message, TsunagiError
from connective.formats.documents.blocks import BREAK, Block, Edit, Part, Piece, lines_of
from connective.formats.documents.manuscript import MAX_CHARACTERS, Manuscript
from connective.japanese.text import check_storable

_LINE_END = re.compile(r"\r\n?|\n")
_COMPARED_UP_TO = 2000  # characters; comparing takes time by the square of it


class Gap(NamedTuple):
    """A part of a Word file's text that isn't prose, such as a heading. It may be empty."""

    start: int
    end: int
    is_break: bool  # no joint crosses it


def as_typed(text: str) -> str:
    return _LINE_END.sub("\n", text.removeprefix("\ufeff"))


def shared_length(one: str, other: str) -> int:
    """Of the start that they have in common."""
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def outline_of(manuscript: Manuscript) -> list[Gap]:
    """What its text alone doesn't show. An editor moves the gaps along with the text."""
    gaps, at, is_break = [], 0, False
    for block in (part for part in manuscript.parts if isinstance(part, Block)):
        is_break |= block.is_heading
        pieces = [] if block.is_heading else [p for p in block.pieces if p.text and p.start >= at]
        for number, piece in enumerate(pieces):
            # A paragraph's end is left to the text, so that the writer can take it out.
            start = at + (not number and manuscript.text.startswith("\n", at))
            if is_break or start < piece.start:
                gaps.append(Gap(min(start, piece.start), piece.start, is_break))
            at, is_break = piece.end, False
    return (
        [*gaps, Gap(at + 1, len(manuscript.text), True)] if at + 1 < len(manuscript.text) else gaps
    )


def with_outline(text: str, name: str, outline: Sequence[Gap]) -> Manuscript:
    check_storable(text, Message("The text", "文章"), MAX_CHARACTERS)
    parts: list[Part] = []
    held: list[Piece] = []
    at = 0
    for start, end, is_break in [*sorted(outline), Gap(len(text), len(text), True)]:
        for line in lines_of(text[at : max(at, start)]):
            held.append(Piece.at(at, line.rstrip("\n")))
            at += len(line)
            if line.endswith("\n"):
                parts.append(Block([piece for piece in held if piece.text]))
                held = []
        if is_break:
            parts += [Block(held), BREAK]
            held = []
        at = max(at, end)
    return replace(Manuscript.from_text("", name, "plain"), text=text, parts=parts)


def rewritten(manuscript: Manuscript, text: str) -> bytes:
    """The file, changed only where `text` differs from `as_typed(manuscript.text)`."""
    check_storable(text, Message("The text", "文章"), MAX_CHARACTERS)
    edits = list(_edits(manuscript.text, text))
    if not edits:
        return manuscript.content
    if manuscript.format != "word":
        return manuscript.with_edits(edits)
    if not any("\n" in edit.text for edit in edits):
        content = manuscript.with_edits(_in_the_run_before(edit, manuscript.text) for edit in edits)
        if Manuscript.from_bytes(content, manuscript.name).text == text:
            return content
    raise TsunagiError(
        f"Some changes, such as new or removed paragraphs, can't go into {manuscript.name}.",
        f"段落の増減など、{manuscript.name} に書き戻せない変更があります。",
    )


def _in_the_run_before(edit: Edit, source: str) -> Edit:
    """What is typed at a paragraph's end has no run of Word's after it to go into."""
    start, end, text = edit
    is_at_the_end = (
        start == end and source[end : end + 1] in "\n" and source[start - 1 : start].strip()
    )
    return Edit(start - 1, end, source[start - 1] + text) if is_at_the_end else edit


def _edits(source: str, text: str) -> Iterator[Edit]:
    """By lines, and then by characters, so that Word's formatting stays on the words between."""
    first_end = _LINE_END.search(source)
    line_end = first_end[0] if first_end else "\n"
    lines = lines_of(source.removeprefix("\ufeff"))
    starts = list(accumulate(map(len, lines), initial=int(source.startswith("\ufeff"))))
    new = lines_of(text)
    for tag, i, j, m, n in SequenceMatcher(None, list(map(as_typed, lines)), new).get_opcodes():
        if tag == "equal":
            continue
        if j - i != n - m:
            yield Edit(starts[i], starts[j], "".join(new[m:n]).replace("\n", line_end))
            continue
        for start, was, now in zip(starts[i:j], lines[i:j], new[m:n], strict=True):
            own_end = was[len(was.rstrip("\r\n")) :] or line_end
            yield from _edits_in_line(start, was, now.replace("\n", own_end))


def _edits_in_line(start: int, was: str, now: str) -> Iterator[Edit]:
    head = shared_length(was, now)
    tail = shared_length(was[head:][::-1], now[head:][::-1])
    start, was, now = start + head, was[head : len(was) - tail], now[head : len(now) - tail]
    if max(len(was), len(now)) > _COMPARED_UP_TO:
        yield Edit(start, start + len(was), now)
        return
    for tag, i, j, m, n in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        if tag != "equal":
            yield Edit(start + i, start + j, now[m:n])
