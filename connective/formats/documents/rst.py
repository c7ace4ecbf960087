"""reStructuredText, with the Sphinx directives that hold prose.

docutils keeps each node's own source but not its offset, so that source is found again in the file.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst

from connective.errors import Message
from connective.formats.documents.blocks import (
    BREAK,
    Comment,
    Inclusion,
    Part,
    Piece,
    Skipped,
    has_sentence,
)
from connective.formats.documents.prose import Prose

_SPHINX = (
    "seealso versionadded versionchanged deprecated todo only glossary hlist tab tabs tab-set "
    "tab-item dropdown card describe option function method attribute data module exception "
    "py:function py:class py:method py:attribute py:data py:module py:exception"
)
_CODE = ("code", "code-block", "sourcecode", "literalinclude", "doctest", "math", "toctree")
_SETTINGS = {
    "file_insertion_enabled": False,  # a text may name any file or address
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "syntax_highlight": "none",
    "line_length_limit": 20_000_000,
    "character_level_inline_markup": True,  # Japanese has no spaces to put around **markup**
}
_MARKS = (nodes.footnote_reference, nodes.citation_reference)
_TOO_DEEP = Message("reStructuredText that is nested too deeply", "入れ子が深すぎる reST")
_TOO_LONG = Message("over 1,000 characters with no break", "区切りのない1,000文字以上の部分")
# docutils takes quadratic time over one of these. A table's rules are none.
_UNBROKEN = re.compile(r"(?<![^\s、。，．])(?![+=-]{3})[^\s、。，．]{1000,}")
_WORD = re.compile(r"[^ \n]+")
_ESCAPE = re.compile(r"\\(?:\s|(.))|[^\\]+", re.DOTALL)
_ROLE = re.compile(r":(?P<name>[\w:.+-]+):`(?P<text>[^`<]*)[^`]*`")
_NAMED_LINK = re.compile(r"_`[^`]+`|[^<]*[^_<]_")  # a target, or a link that finds one by its text
_CODE_ROLES = ("code", "file", "samp", "command", "kbd", "math", "literal")


class _Container(rst.Directive):
    """Stands in for a directive of Sphinx's: its first line is its argument, and the rest prose."""

    has_content = True

    def run(self) -> list[Any]:
        content, start = self.content, 0
        if self.name != "seealso" and self.block_text.partition("\n")[0].partition("::")[2].strip():
            start = 1
        self.state.nested_parse(
            content[start:], self.content_offset + start, node := nodes.container()
        )
        return [node]


@cache
def _parser_settings() -> Any:
    for name in _SPHINX.split():
        rst.directives.register_directive(name, _Container)
    settings = frontend.get_default_settings(rst.Parser)
    vars(settings).update(_SETTINGS)
    return settings


def parse(lines: Iterable[str]) -> Iterator[Part]:
    lines = list(lines)
    # docutils would start a line at each of these, and count lines unlike an editor.
    source = re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029\0]", " ", "".join(lines))
    for run in _UNBROKEN.finditer(source):
        if has_sentence(run[0]):
            yield Skipped(*run.span(), _TOO_LONG)
    source = _UNBROKEN.sub(lambda run: "x".ljust(len(run[0])), source)
    reader = _Reader(source, list(accumulate(map(len, lines), initial=0)))
    try:
        rst.Parser().parse(source, document := utils.new_document("", _parser_settings()))
        reader.read(document)
    except RecursionError:
        yield Skipped(0, len(source), _TOO_DEEP)
    else:
        yield from reader.prose.parts


class _Reader:
    def __init__(self, source: str, line_starts: list[int]) -> None:
        self.prose = Prose()
        self._source, self._line_starts = source, line_starts
        self._at = 0  # all before it has been read
        self._table: set[int] | None = None  # the words read, since cells stand side by side

    def read(self, parent: Any) -> None:
        for node in parent.children:
            if isinstance(node, nodes.paragraph | nodes.line):
                self._read_paragraph(node)
            elif isinstance(node, nodes.comment):
                self._add_comment(node)
            elif isinstance(node, nodes.system_message):
                self._add_problem(node)
            elif not isinstance(node, nodes.target | nodes.substitution_definition | nodes.Text):
                self.prose.end_passage()
                self._read_element(node)
                self.prose.end_passage()

    def _read_element(self, node: Any) -> None:
        if isinstance(node, nodes.caption):
            self._read_paragraph(node)
        elif isinstance(node, nodes.TextElement):  # a title, a term, code or a formula
            if not isinstance(node, nodes.label):
                self._offsets(node.rawsource, node.line if isinstance(node, nodes.term) else None)
        elif isinstance(node, nodes.table) and self._table is None:
            self._table = set()
            self.read(node)
            self._at, self._table = max(self._table, default=self._at), None
        else:
            self.read(node)

    def _read_paragraph(self, node: Any) -> None:
        raw = node.rawsource
        offsets = self._offsets(raw, node.line)
        if not offsets:
            if has_sentence(raw):
                reason = Message("a paragraph that can't be placed", "位置を特定できない段落")
                self.prose.parts.append(Skipped(self._at, self._at, reason))
            return
        at = 0
        for child in node.children:
            own = "" if isinstance(child, nodes.Text) else child.rawsource
            if own and (start := raw.find(own, at)) >= 0:
                self._add_text(raw, offsets, at, start)
                at = start + len(own)
                since = len(self.prose.pieces)
                self._add_inline(child, raw, offsets, start, at)
                if _ROLE.fullmatch(own) or _NAMED_LINK.fullmatch(own):
                    self.prose.end_name(since)
        self._add_text(raw, offsets, at, len(raw))
        first = len(self.prose.parts)
        self.prose.end_paragraph()
        if self._table is not None and self._is_drawn(offsets[0]):
            blocks: list[Any] = self.prose.parts[first:]
            self.prose.parts[first:] = [block._replace(keeps_width=True) for block in blocks]

    def _is_drawn(self, at: int) -> bool:
        """Whether a cell is in a table of lines and columns, as opposed to a list-table."""
        before = self._source[self._source.rfind("\n", 0, at) + 1 : at]
        return not re.fullmatch(r" +(?:\* +)?(?:- +)?", before)

    def _add_inline(self, node: Any, raw: str, offsets: list[int], start: int, end: int) -> None:
        own, shown, span = raw[start:end], node.astext(), (offsets[start], offsets[end - 1] + 1)
        role = _ROLE.fullmatch(own)
        if isinstance(node, _MARKS):
            if self.prose.pieces and self.prose.pieces[-1].text == " ":
                self.prose.pieces.pop()  # the space that reST asks for before a mark
        elif isinstance(node, nodes.problematic) and role:  # one of Sphinx's
            text = role["text"].strip()
            is_prose = role["name"] not in _CODE_ROLES and not text.isascii()
            self.prose.pieces.append((Piece if is_prose else Piece.literal)(text, *span))
        elif isinstance(node, nodes.literal | nodes.math | nodes.substitution_reference):
            self.prose.pieces.append(Piece.literal(shown, *span))
        elif isinstance(node, nodes.problematic) or own[0] not in "*`:_":
            is_link = own.endswith("_") and not raw[end : end + 1].isalnum()
            self._add_text(raw, offsets, start, end - is_link)
        else:
            since = len(self.prose.pieces)
            self.prose.open_markup(span[0])
            if (inner := own.find(shown, own.find("`") + 1)) >= 0:
                self._add_text(raw, offsets, start + inner, start + inner + len(shown))
            else:
                self.prose.pieces.append(Piece(shown, *span))
            if isinstance(node, nodes.superscript):
                self.prose.end_superscript(since)

    def _add_text(self, raw: str, offsets: list[int], start: int, end: int) -> None:
        for found in _ESCAPE.finditer(raw, start, end):
            i, j = found.span(1) if found[0][0] == "\\" else found.span()
            for run in re.compile(r"[^ \n]+|[ \n]+").finditer(raw, max(i, 0), max(j, 0)):
                self.prose.add(offsets[run.start()], run[0])

    def _add_comment(self, node: Any) -> None:
        text = node.astext()
        if offsets := self._offsets(text, None):
            start = max(self._source.rfind("..", 0, offsets[0]), 0)
            self.prose.parts.append(Comment(start, offsets[-1] + 1, text.strip()))

    def _add_problem(self, node: Any) -> None:
        """docutils puts a directive that it can't read, whole, into its message about it."""
        for block in node.findall(nodes.literal_block):
            text = block.astext()
            name = found[1] if (found := re.match(r"\s*\.\. +([\w:-]+?)::", text)) else ""
            offsets = self._offsets(text, None)
            self.prose.parts.append(BREAK)
            if offsets and name == "include":
                target = text.partition("::")[2].partition("\n")[0].strip()
                self.prose.parts.append(Inclusion(offsets[0], offsets[-1] + 1, target))
            elif offsets and has_sentence(text) and name not in _CODE:
                reason = Message(f"the directive {name}", f"ディレクティブ {name}")
                reason = reason if name else Message("malformed reST", "書式の誤った reST")
                self.prose.parts.append(Skipped(offsets[0], offsets[-1] + 1, reason))

    def _offsets(self, raw: str, line: int | None) -> list[int]:
        """Where each character of a node's source stands in the file; empty if it isn't found."""
        at, offsets = self._at, list[int]()
        if line and self._table is None:
            at = max(at, self._line_starts[min(line, len(self._line_starts)) - 1])
        for word in _WORD.finditer(raw):
            start = self._source.find(word[0], at)
            while self._table is not None and start in self._table:
                start = self._source.find(word[0], start + 1)
            if start < 0:
                return []
            offsets += [at if offsets else start] * (word.start() - len(offsets))
            at = start + len(word[0])
            offsets += range(start, at)
        if self._table is None:
            self._at = at
        else:
            self._table.update(offsets)
        return offsets + [at] * (len(raw) - len(offsets)) if offsets else []
