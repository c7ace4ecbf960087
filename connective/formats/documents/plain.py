"""Plain text, where only the shape of the lines tells paragraphs, headings and lists apart.

A line break may end a paragraph, end a sentence (a sentence to a line) or mean nothing (lines
wrapped at a fixed width). Each is judged by the lines around it, so a file can be streamed.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Literal, NamedTuple

from connective.formats.documents.aozora import HEAD_LINES, Notation
from connective.formats.documents.blocks import (
    BREAK,
    Block,
    Comment,
    Part,
    Piece,
    Protected,
    width_of,
)
from connective.formats.documents.prose import BULLET, TOPIC, gap_between, is_title
from connective.japanese.sentences import Ending, ending_of, opens_with_conjunction
from connective.japanese.words import surfaces

_AROUND = 4  # lines on either side
_COMMENT_LINES = 200  # a <!-- that stays open for longer is text
_MOST_PIECES = 2000  # in a paragraph, or a corpus with no blank line would be held as one
_NARROWEST = 16  # columns
_SET_OFF = 4  # columns, or two wide spaces
_HEADING = re.compile(
    r"(?:第?[\d一二三四五六七八九十百]{1,4}[章節部編話項幕]|序章|終章|[図表] ?[\d.-]+"
    r"|\d+(?:[.．]\d+)+[.．]?|[IVXⅠ-Ⅻ]+[.．])(?:[ 　:：]|$)|#{1,6} |【[^【】]*】$"
)
_MARGIN = re.compile(r"(?:> ?)*+[ \t　]*+")  # with the marks of a quoted mail
_RULE = re.compile(r"[-=＝_＿*＊~〜#─━―◆◇■□●○★☆※・†× 　]+")
_INNER_STOP = re.compile(r"[。．！？](?![」』）)])[^ぁ-ゖ]{0,100}+[ぁ-ゖ]")
_GOES_ON = re.compile(r"[をはがのにへ](?![ぁ-ゖ])|[、。，．）」』ぁぃぅぇぉっゃゅょをんー]")
_QUOTING = re.compile(r"と(?![ぁ-ゖ])|とい[っい]|って")

Link = Literal["heading", "paragraph ends", "sentence ends", "goes on"]


class Line(NamedTuple):
    pieces: list[Piece]
    text: str
    indent: str
    width: int
    ending: Ending
    after_blank: bool
    is_title: bool  # by its words, and since no sentence runs into it
    is_heading: bool  # by its markup or its number
    is_item: bool
    comments: list[Part]


def parse(lines: Iterable[str]) -> Iterator[Part]:
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    notation = Notation(head)
    held: list[Piece] = []
    is_item = is_unfinished = False
    margin = min((width_of(_margin_of(line)) for line in head if line.strip()), default=0)
    is_fenced = False
    for around, line, following in _windows(_lines(chain(head, lines), notation)):
        yield from line.comments
        is_fenced ^= line.text.startswith("```")
        is_in_item = is_item if held else line.is_item
        if line.pieces and (is_fenced or _is_set_off(line, margin, is_in_item)):
            yield Protected(line.pieces[0].start - 1, line.pieces[-1].end)
        if not held:
            is_item, is_unfinished = line.is_item, False
        held += line.pieces
        link = _link(line, following, around, is_unfinished, may_wrap=not notation.is_aozora)
        if is_item and link == "sentence ends" and following and not following.indent:
            link = "paragraph ends"
        if len(held) > _MOST_PIECES and line.ending == "stop":
            link = "paragraph ends"
        if following and link in ("goes on", "sentence ends"):
            is_marked = link == "goes on" or line.text.endswith("。")
            if gap := gap_between(line.text, following.text) if is_marked else "\n":
                held.append(Piece(gap, held[-1].end, held[-1].end))
            is_unfinished = line.ending != "stop" and link == "goes on"
        else:
            block = Block(held, is_heading=link == "heading")
            yield from (BREAK, block, BREAK) if is_item else (block,)
            held = []
    yield from notation.skipped
    yield from notation.protected


def unwrapped(text: str) -> Iterator[Block]:
    """For a corpus that is known to have a paragraph to a line. Offsets are within each line."""
    for line in filter(None, map(str.strip, text.splitlines())):
        block = Block([Piece(line, 0, len(line))], line[-1] != "。" and is_title(line))
        yield from (BREAK, block, BREAK) if BULLET.match(line) else (block,)


def _margin_of(line: str) -> str:
    return margin[0] if (margin := _MARGIN.match(line)) else ""


def _is_set_off(line: Line, margin: int, is_in_item: bool) -> bool:
    """As a quotation or code is: by a mail's mark, or by more than a paragraph's indent."""
    is_indented = width_of(line.indent.expandtabs(_SET_OFF)) >= margin + _SET_OFF
    return (
        ">" in line.indent or line.text.startswith((">", "＞")) or (is_indented and not is_in_item)
    )


def _link(
    line: Line, following: Line | None, around: Sequence[Line], is_unfinished: bool, may_wrap: bool
) -> Link:
    """What the break after `line` means. `is_unfinished`: a sentence runs into the line."""
    if line.is_heading:
        return "heading"
    if following and not (following.after_blank or following.is_heading):
        if line.text.endswith("」") and _QUOTING.match(following.text):
            return "goes on"
        is_cut = line.ending != "stop" and (is_unfinished or TOPIC.search(line.text))
        # A wrapped line may happen to start with the ・ of a name.
        if not following.is_item or (is_cut and not line.is_item and _is_wrapped(line, around)):
            if line.text.endswith(("、", "，")):
                return "goes on"
            if may_wrap and (link := _link_in_paragraph(line, following, around, is_unfinished)):
                return link
    if line.ending == "stop" or is_unfinished:
        return "paragraph ends"
    return "heading" if _is_heading(line, following, around) else "paragraph ends"


def _link_in_paragraph(
    line: Line, following: Line, around: Sequence[Line], is_unfinished: bool
) -> Link | None:
    # A paragraph opens with a wide space; narrow ones may be a margin or a hanging indent.
    is_margin = following.indent == line.indent and "　" not in line.indent
    if following.indent and not is_margin and line.ending == "stop":
        return None
    if "　" in following.indent and not (line.is_item or is_unfinished):
        return None
    if _is_wrapped(line, around) and not (line.ending == "noun" and _is_title_above(line, around)):
        return "goes on"
    if line.ending == "stop" or (line.ending == "predicate" and not _GOES_ON.match(following.text)):
        if line.ending == "predicate" and _is_heading(line, following, around):
            return None
        if line.ending == "predicate" and is_unfinished and _has_stop(following):
            return "goes on"
        return "sentence ends" if _has_a_sentence_to_a_line(around) else None
    if _GOES_ON.match(following.text):
        return "goes on"
    if line.ending == "unfinished":
        return None if is_title(line.text) and not is_unfinished else "goes on"
    if not _is_punctuated(around) and not is_title(line.text):
        return "sentence ends"
    is_begun = is_unfinished or _INNER_STOP.search(line.text) or TOPIC.search(line.text)
    if _is_full(line, around) and (is_begun or _cuts_a_word(line, following)):
        return "goes on"
    return "goes on" if is_unfinished and _has_stop(following) else None


def _is_heading(line: Line, following: Line | None, around: Sequence[Line]) -> bool:
    """In a text that uses stops, even 電源を入れる is one if it stands without."""
    if is_title(line.text):
        return True
    if not following or _INNER_STOP.search(line.text) or line.text.endswith(("す", "した", "、")):
        return False
    if "、" in line.text and TOPIC.search(line.text):
        return False
    uses_stops = 2 * sum(map(_has_stop, around)) >= len(around) and _has_stop(following)
    return uses_stops and not any(opens_with_conjunction(each.text) for each in (line, following))


def _has_stop(line: Line) -> bool:
    return "。" in line.text or "．" in line.text


def _is_punctuated(around: Sequence[Line]) -> bool:
    return any(_has_stop(line) or "、" in line.text or "." in line.text for line in around)


def _is_full(line: Line, around: Sequence[Line]) -> bool:
    widest = max(other.width for other in around if not other.text.isascii() or other is line)
    return line.width >= max(_NARROWEST, widest - max(4, widest // 8))


def _is_wrapped(line: Line, around: Sequence[Line]) -> bool:
    """Whether it is as long as lines get here, and another as long stops in mid-sentence."""
    cut = [
        other
        for other in around
        if other.ending != "stop"
        and (other.ending != "predicate" or _has_stop(other))
        and not (other.is_heading or other.is_title)
        and _is_full(other, around)
    ]
    if not (cut and _is_full(line, around) and _is_punctuated(around)):
        return False
    return any(other is not line for other in cut) or _has_stop(line)


def _is_title_above(line: Line, around: Sequence[Line]) -> bool:
    """A heading may happen to be nearly as long as the wrapped lines below it."""
    is_short = line.width < max(other.width for other in around) - 2
    return line.is_title and is_short


def _has_a_sentence_to_a_line(around: Sequence[Line]) -> bool:
    """Two lines are too few to show the habit: they may as well be two short paragraphs."""
    sentences = [line for line in around if line.ending in ("stop", "predicate")]
    with_more = sum(bool(_INNER_STOP.search(line.text[:1000])) for line in sentences)
    return len(sentences) >= 3 and 5 * with_more <= len(sentences)


def _cuts_a_word(line: Line, following: Line) -> bool:
    tail, at = line.text[-8:], 0
    for word in surfaces((tail + following.text[:8]).replace(" ", "_")):
        if (at := at + len(word)) >= len(tail):
            break
    return at > len(tail)


def _windows(lines: Iterable[Line]) -> Iterator[tuple[list[Line], Line, Line | None]]:
    """Each line, after those around it (itself among them) and before the next."""
    window: deque[Line | None] = deque([None] * (2 * _AROUND + 1), 2 * _AROUND + 1)
    for coming in chain(lines, [None] * _AROUND):
        window.append(coming)
        if line := window[_AROUND]:
            yield list(filter(None, window)), line, window[_AROUND + 1]


def _lines(lines: Iterable[str], notation: Notation) -> Iterator[Line]:
    """The lines that hold text. One that holds only comments counts for nothing."""
    at, after_blank = 0, True
    ending: Ending = "stop"
    comments: list[Part] = []
    for raw, spans in _with_comments(lines):
        start, at = at, at + len(raw)
        comments += [Comment(start + i, start + j, raw[i + 4 : j - 3].strip()) for i, j in spans]
        indent = _margin_of(raw)
        edges = [len(indent), *chain(*spans), len(raw)]
        pieces, is_heading = list[Piece](), False
        for i, j in zip(edges[::2], edges[1::2], strict=True):
            if words := raw[i:j].strip():
                read, is_marked = notation.read(words, start + raw.index(words, i))
                pieces += read
                is_heading = is_heading or is_marked
        text = "".join([piece.text for piece in pieces]).strip()
        if not (text or is_heading):
            after_blank = after_blank or not spans
            continue
        may_be_title, ending = after_blank or ending == "stop", ending_of(text)
        reads_as_title = may_be_title and ending != "stop" and is_title(text)
        if not text.endswith(("。", "．")) and (_HEADING.match(text) or _RULE.fullmatch(text)):
            is_heading = is_heading or not ("。" in text or (TOPIC.search(text) and "、" in text))
        width, is_item = width_of(indent + text), bool(BULLET.match(text))
        yield Line(
            pieces,
            text,
            indent,
            width,
            ending,
            after_blank,
            reads_as_title,
            is_heading,
            is_item,
            comments,
        )
        after_blank, comments = False, []
    if comments:
        yield Line([], "", "", 0, "noun", True, False, True, False, comments)


def _with_comments(lines: Iterable[str]) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    """Each line with the spans of its comments. Lines that a comment runs across come as one."""
    held: list[str] = []
    for line in lines:
        if held or "<!--" in line:
            held.append(line)
            if line.rfind("-->") > line.rfind("<!--"):
                yield _commented("".join(held))
                held = []
            elif len(held) > _COMMENT_LINES:
                yield from map(_commented, held)
                held = []
        else:
            yield line, []
    yield from map(_commented, held)


def _commented(text: str) -> tuple[str, list[tuple[int, int]]]:
    spans, end = [], 0
    while (start := text.find("<!--", end)) >= 0 and (end := text.find("-->", start + 4) + 3) > 2:
        spans.append((start, end))
    return text, spans
