"""reStructuredText, with the Sphinx directives that hold prose.

docutils keeps each node's own source but not its offset, so that source is found again in the file.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from string import punctuation
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import states
from docutils.parsers.rst.directives import tables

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
from connective.formats.documents.prose import PartCollector
from connective.formats.documents.rst_inline import Inline, inline_markup

_SPHINX = (
    "seealso versionadded versionchanged deprecated todo only glossary hlist tab tabs tab-set "
    "tab-item dropdown card describe option function method attribute data module exception "
    "py:function py:class py:method py:attribute py:data py:module py:exception"
)
_SIGNED = ("describe", "option", "function", "class", "method", "attribute", "data", "exception")
_CODE = ("code", "code-block", "sourcecode", "literalinclude", "doctest", "math", "toctree")
_SETTINGS = {
    "file_insertion_enabled": False,  # a text may name any file or address
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "syntax_highlight": "none",
    "line_length_limit": 20_000_000,
}
_TOO_DEEP = Message("reStructuredText that is nested too deeply", "入れ子が深すぎる reST")
_CHUNK_LINES = 300
_MOST_LINES = 5000
_TOO_LONG = Message("a block of some 5,000 lines or more", "およそ5,000行以上続くブロック")
_TABLE_BORDER = re.compile(r"=++(?: ++=++)++")
# docutils goes over a table's whole line again for each cell in it.
_WIDE_TABLE = re.compile(r"(?:(?:\+[-=]++){51}|(?<!=)(?:=++ ++){50}=).*+(?:\n[ \t]*+\S.*+)*+")
_TOO_WIDE = Message("a table of over 50 columns", "50列を超える表")
_WORD = re.compile(r"[^ \n]+")
_ESCAPE = re.compile(r"\\(?:\s|(.))|[^\\]+", re.DOTALL)
_OPTION = re.compile(r"(?!returns?$)[!-~]+")


class _Container(rst.Directive):
    """Stands in for a directive of Sphinx's: its first line is its argument, and the rest prose."""

    has_content = True

    def run(self) -> list[Any]:
        content, start = self.content, 0
        if self.name != "seealso" and self.block_text.partition("\n")[0].partition("::")[2].strip():
            start = 1
        if start and self.name.removeprefix("py:") in _SIGNED:  # a signature may take several lines
            start = next((at for at, line in enumerate(content) if not line.strip()), len(content))
        self.state.nested_parse(
            content[start:], self.content_offset + start, node := nodes.container()
        )
        return [node]


class _CsvTable(tables.CSVTable):
    @staticmethod
    def extend_short_rows_with_empty_cells(*_: Any) -> None:
        """One long row and many short ones would make a huge table."""


class _NoInliner(states.Inliner):
    """Leaves inline markup to `rst_inline`."""

    def init_customizations(self, _settings: Any) -> None:
        """It needs none of its patterns."""

    def adjust_uri(self, uri: str) -> str:
        return uri

    def parse(self, text: str, *_: Any) -> tuple[list[Any], list[Any]]:
        return [nodes.Text(text)], []


@cache
def _parser_settings() -> Any:
    for name in _SPHINX.split():
        rst.directives.register_directive(name, _Container)
    rst.directives.register_directive("csv-table", _CsvTable)
    settings = frontend.get_default_settings(rst.Parser)
    vars(settings).update(_SETTINGS)
    return settings


def parse(lines: Iterable[str]) -> Iterator[Part]:
    at = 0
    for chunk in _chunks(lines):
        yield from (shifted(part, at) for part in _parse_chunk(chunk))
        at += sum(map(len, chunk))


def _chunks(lines: Iterable[str]) -> Iterator[list[str]]:
    """Cut between top-level blocks, since docutils copies all later lines for each block."""
    chunk: list[str] = []
    last = ""  # the last line with text
    is_after_blank = is_border = is_in_table = False
    for line in lines:
        is_quoted_code = last.endswith("::") and line[0] in punctuation and line[:3] != ".. "
        is_new = is_after_blank and not (line[0].isspace() or is_in_table or is_quoted_code)
        if is_new and len(chunk) >= _CHUNK_LINES:
            yield chunk
            chunk = []
        chunk.append(line)
        was_border, is_border = is_border, bool(_TABLE_BORDER.fullmatch(line.rstrip()))
        is_after_blank = not line.strip()
        # A simple table may hold blank lines, but none after a border except at its end.
        has_ended = is_after_blank and was_border
        is_in_table = is_border or (is_in_table and not has_ended)
        last = line.rstrip() or last
    yield chunk


def _parse_chunk(lines: list[str]) -> list[Part]:
    # docutils would start a line at each of these, and count lines unlike an editor.
    source = re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029\0]", " ", "".join(lines))
    if len(lines) > _MOST_LINES:
        return [Skipped(0, len(source), _TOO_LONG)]
    wide: list[Part] = [Skipped(*table.span(), _TOO_WIDE) for table in _WIDE_TABLE.finditer(source)]
    source = _WIDE_TABLE.sub(lambda table: re.sub(r"\S", " ", table[0]), source)
    reader = _Reader(source, list(accumulate(map(len, lines), initial=0)))
    try:
        document = utils.new_document("", _parser_settings())
        rst.Parser(inliner=_NoInliner()).parse(source, document)
        reader.read(document)
    except RecursionError:
        return [Skipped(0, len(source), _TOO_DEEP)]
    return reader.prose.parts + reader.protected + wide


def _is_option(node: Any) -> bool:
    """Whether a field is one that a program reads, as :tags: is, and :param x: is not."""
    return isinstance(node, nodes.field) and bool(_OPTION.fullmatch(node[0].astext()))


class _Reader:
    def __init__(self, source: str, line_starts: list[int]) -> None:
        self.prose = PartCollector()
        self.protected: list[Part] = []
        self._source, self._line_starts = source, line_starts
        self._at = 0  # all before it has been read
        self._table: set[int] | None = None  # the words read, since cells stand side by side
        self._found_up_to: dict[str, int] = {}  # in a table, for a word that opens a paragraph
        self._is_protected = False

    def read(self, parent: Any) -> None:
        for node in parent.children:
            if isinstance(node, nodes.paragraph | nodes.line):
                self._read_paragraph(node)
            elif isinstance(node, nodes.comment):
                self._add_comment(node)
            elif isinstance(node, nodes.system_message):
                self._add_problem(node)
            elif isinstance(node, nodes.target | nodes.substitution_definition):
                self._offsets(node.rawsource, None)  # or its words might be taken for later ones
            elif not isinstance(node, nodes.Text):
                self.prose.end_passage()
                self._read_element(node)
                self.prose.end_passage()

    def _read_element(self, node: Any) -> None:
        if isinstance(node, nodes.caption):
            self._read_paragraph(node)
        elif isinstance(node, nodes.TextElement):  # a title, a term, code or a formula
            if not isinstance(node, nodes.label):
                line = node.line if isinstance(node, nodes.term) else None
                offsets = self._offsets(node.rawsource, line)
                if offsets and isinstance(node, nodes.literal_block) and self._table is None:
                    self.protected.append(Protected(offsets[0] - 1, offsets[-1] + 1, is_code=True))
        elif isinstance(node, nodes.table) and self._table is None:
            self._table, self._found_up_to = set(), {}
            self.read(node)
            self._at, self._table = max(self._table, default=self._at), None
        else:
            outer = self._is_protected
            self._is_protected = outer or isinstance(node, nodes.block_quote) or _is_option(node)
            self.read(node)
            self._is_protected = outer

    def _read_paragraph(self, node: Any) -> None:
        raw = node.rawsource
        offsets = self._offsets(raw, node.line)
        if not offsets:
            if has_sentence(raw):
                reason = Message("a paragraph that can't be placed", "位置を特定できない段落")
                self.prose.parts.append(Skipped(self._at, self._at, reason))
            return
        at = 0
        for inline in inline_markup(raw):
            self._add_text(raw, offsets, at, inline.start)
            self._add_inline(inline, raw, offsets)
            at = inline.end
        self._add_text(raw, offsets, at, len(raw))
        first = len(self.prose.parts)
        self.prose.end_paragraph()
        if self._table is not None and self._is_drawn(offsets[0]):
            blocks: list[Any] = self.prose.parts[first:]
            self.prose.parts[first:] = [block._replace(keeps_width=True) for block in blocks]
        if self._is_protected:  # from the indent on, so that nothing is put before its first word
            self.protected.append(Protected(offsets[0] - 1, offsets[-1] + 1))

    def _is_drawn(self, at: int) -> bool:
        """Whether a cell is in a table of lines and columns, as opposed to a list-table."""
        before = self._source[max(0, at - 100) : at].rpartition("\n")[2]
        return not re.fullmatch(r" ++(?:\* ++)?(?:- ++)?", before)

    def _add_inline(self, inline: Inline, raw: str, offsets: list[int]) -> None:
        prose, since = self.prose, len(self.prose.pieces)
        span = offsets[inline.start], offsets[inline.end - 1] + 1
        if inline.kind == "mark":
            if prose.pieces and prose.pieces[-1].text == " ":
                prose.pieces.pop()  # the space that reST asks for before a mark
        elif inline.kind == "code":
            prose.pieces.append(Piece.literal(raw[inline.text_start : inline.text_end], *span))
            self.protected.append(Protected(*span, is_code=True))
        else:
            prose.open_markup(span[0])
            self._add_text(raw, offsets, inline.text_start, inline.text_end)
            if inline.kind == "raised":
                prose.end_superscript(since)
            elif inline.kind == "name":
                prose.end_name(since)
                is_bare = inline.start == inline.text_start  # a word put before name_ would join it
                self.protected.append(Protected(span[0] - is_bare, span[1]))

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
            is_first_in_cell = self._table is not None and not offsets
            since = self._found_up_to.get(word[0], at) if is_first_in_cell else at
            start = self._source.find(word[0], since)
            while self._table is not None and start in self._table:
                start = self._source.find(word[0], start + 1)
            if start < 0:
                return []
            if is_first_in_cell:
                self._found_up_to[word[0]] = start
            offsets += [at if offsets else start] * (word.start() - len(offsets))
            at = start + len(word[0])
            offsets += range(start, at)
        if self._table is None:
            self._at = at
        else:
            self._table.update(offsets)
        return offsets + [at] * (len(raw) - len(offsets)) if offsets else []
