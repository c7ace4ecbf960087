"""HTML, and the HTML inside Markdown.

The standard library's parser is used because it says where each tag and text stands. lxml gives
only the line.
"""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from html.parser import HTMLParser
from typing import NamedTuple

from connective.errors import Message
from connective.formats.documents.blocks import Comment, Part, Piece, Skipped, has_sentence
from connective.formats.documents.elements import Elements
from connective.formats.documents.prose import HARD_BREAK, PartCollector
from connective.formats.documents.protection import inclusions_in

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "summary", "legend"}
_APART = _HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "button", "caption", "dd", "details"),
    *("dialog", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("li", "main", "nav", "ol", "section", "table", "td", "th", "tr", "ul"),
}
_UNREAD = {"script", "style", "title", "select", "pre", "textarea", "template", "svg", "noscript"}
_MAY_HOLD_PROSE = {"pre", "textarea", "template", "svg", "noscript"}
_LITERAL = {"code", "kbd", "samp", "var", "tt", "math"}
_DROPPED = {"rt", "rp", "rtc", "del", "annotation"}
_WATCHED = _LITERAL | _DROPPED | {"ruby", "sup", "a"}
_DEEPEST = 50
_TAG_START = re.compile("<[!/?A-Za-z]")
_UNCLOSED = Message("a tag or a comment that never closes", "閉じていないタグまたはコメント")
_HUGE_NUMBER = re.compile(r"&#(?=[0-9]{33})")  # the parser would raise on one of 4,301 digits
_REFERENCE = re.compile(r"(&#?\w{1,32};?)", re.ASCII)


class _Event(NamedTuple):
    kind: str
    name: str = ""  # of a tag, or the text of a comment
    attributes: dict[str, str | None] = {}  # noqa: RUF012


class _Parser(HTMLParser):
    """It reports an event, and then moves on past the source that it came from."""

    def __init__(self) -> None:
        super().__init__()
        self.events: list[tuple[_Event, int, int]] = []
        self._pending: list[_Event] = []
        self._at = 0

    def updatepos(self, i: int, j: int) -> int:
        if j > i:
            self.events += [(event, self._at, self._at + j - i) for event in self._pending]
            self._pending, self._at = [], self._at + j - i
        return j

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._pending.append(_Event("open", tag, dict(attrs)))

    def handle_endtag(self, tag: str) -> None:
        self._pending.append(_Event("close", tag))

    def handle_data(self, data: str) -> None:
        self._pending.append(_Event("text"))

    def handle_comment(self, data: str) -> None:
        self._pending.append(_Event("comment", data))

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        return self.parse_bogus_comment(i)  # as a browser does; the base class raises on <![x]>


class HtmlProse(PartCollector):
    """Takes HTML whole, or tag by tag between text that another parser adds."""

    def __init__(self, elements: Elements) -> None:
        super().__init__()
        self._elements = elements
        self._inline: list[tuple[str, int, int]] = []  # name, first piece, offset
        self._divisions: list[bool] = []  # whether each open <div> stands apart
        self._unread: tuple[str, int] | None = None
        self._depth = 0  # of the unread element within itself
        self._holds_prose = self._in_heading = False

    def feed(self, html: str, at: int) -> None:
        parser = _Parser()
        parser.feed(_HUGE_NUMBER.sub("&_", html))
        # `close` would try each later < in turn, in quadratic time. A browser gives up too.
        rest = len(html) - len(parser.rawdata)
        is_unclosed = bool(_TAG_START.match(html, rest))
        if not is_unclosed:
            parser.events.append((_Event("text"), rest, len(html)))
        for event, i, j in parser.events:
            if event.kind == "open":
                self._elements.open(event.name, at + i, event.attributes)
            elif event.kind == "close":
                self._elements.close(event.name, at + j)
            if event.kind == "comment":
                self.parts.append(Comment(at + i, at + j, event.name.strip()))
            elif self._unread:
                self._pass_over(event, html[i:j], at + j)
            elif event.kind == "text":
                self._add_escaped(html[i:j], at + i)
            elif event.kind == "open":
                self.open(event.name, at + i, event.attributes)
            else:
                self.close(event.name, at + j)
        if is_unclosed and has_sentence(html[rest:]):
            self.end_passage()
            self.parts.append(Skipped(at + rest, at + len(html), _UNCLOSED))

    def open(self, tag: str, start: int, attributes: dict[str, str | None] | None = None) -> None:
        attributes = attributes or {}
        if tag in ("rt", "rp", "rb") and self._inline and self._inline[-1][0] in ("rt", "rp"):
            self.close(self._inline[-1][0], start)  # their end tags are optional
        if tag in _UNREAD:
            self._unread, self._depth, self._holds_prose = (tag, start), 1, False
        if tag == "div":  # a bare one is how many editors write a paragraph
            self._divisions.append(bool(attributes.keys() & {"class", "id", "role"}))
        is_formula = tag == "math" and attributes.get("display") == "block"
        if tag in _APART or tag == "pre" or is_formula or (tag == "div" and self._divisions[-1]):
            self.end_passage()
            self._in_heading = tag in _HEADINGS or is_formula
        elif tag in ("p", "div"):
            self.end_paragraph()
        elif tag == "q":
            self.pieces.append(Piece("「", start, start))
        elif tag == "br":
            self.pieces.append(Piece(HARD_BREAK, start, start))
        elif tag not in ("img", "wbr", "input") and tag not in _UNREAD:
            if tag in _WATCHED and len(self._inline) < _DEEPEST:
                self._inline.append((tag, len(self.pieces), start))
            self.open_markup(start)

    def close(self, tag: str, end: int) -> None:
        is_formula = tag == "math" and self._in_heading
        if (
            tag in _APART
            or is_formula
            or (tag == "div" and self._divisions and self._divisions.pop())
        ):
            self.end_passage()
        elif tag in ("p", "div"):
            self.end_paragraph()
        elif tag == "q":
            self.pieces.append(Piece("」", end, end))
        elif any(name == tag for name, _, _ in self._inline):
            while (inner := self._inline.pop())[0] != tag:
                self._end_inline(*inner, end)
            self._end_inline(*inner, end)
        else:  # an element that closes here opened nothing that follows
            while self.pieces and not self.pieces[-1].text:
                self.pieces.pop()

    def _end_inline(self, tag: str, since: int, start: int, end: int) -> None:
        if tag == "sup":
            self.end_superscript(since)
        elif tag == "a":
            self.end_link(since)
        elif (text := self.take(since).strip()) and tag not in _DROPPED:
            whole = Piece.literal if tag in _LITERAL else Piece
            self.pieces.append(whole(text, start, end))

    def end_paragraph(self, is_heading: bool = False) -> None:
        super().end_paragraph(is_heading or self._in_heading)
        self._inline, self._in_heading = [], False

    def finish(self, end: int) -> list[Part]:
        self.end_paragraph()
        self._report_unread(end)
        return self.parts

    def _pass_over(self, event: _Event, source: str, end: int) -> None:
        if event.kind == "text":
            self._holds_prose = self._holds_prose or has_sentence(source)
        elif self._unread and event.name == self._unread[0]:
            self._depth += 1 if event.kind == "open" else -1
            if not self._depth:
                self._report_unread(end)

    def _report_unread(self, end: int) -> None:
        if self._unread and self._holds_prose and self._unread[0] in _MAY_HOLD_PROSE:
            tag, start = self._unread
            self.parts.append(Skipped(start, end, Message(f"a <{tag}> element", f"<{tag}> 要素")))
        self._unread = None

    def _add_escaped(self, source: str, at: int) -> None:
        for part in filter(None, _REFERENCE.split(source)):
            self.pieces.append(Piece(unescape(part), at, at + len(part)))
            at += len(part)


def parse(lines: Iterable[str]) -> Iterator[Part]:
    source, prose = "".join(lines), HtmlProse(elements := Elements())
    prose.feed(source, 0)
    yield from prose.finish(len(source))
    yield from elements.protected(len(source))
    yield from inclusions_in(source, 0)
