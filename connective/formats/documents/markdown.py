"""Markdown as sites use it: CommonMark with tables, footnotes, formulas and admonitions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline.state_inline import Scanned, StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.attrs import attrs_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from connective.errors import Message
from connective.formats.documents.blocks import (
    BREAK,
    Comment,
    Part,
    Piece,
    Skipped,
    has_sentence,
    shifted,
)
from connective.formats.documents.html import HtmlProse
from connective.formats.documents.prose import HARD_BREAK

INTERRUPTS: Any = {"alt": ["paragraph", "reference", "blockquote", "list"]}

_CHUNK_CHARACTERS = 300_000  # more than `check` takes, so it sees a link's definition anywhere
# Other sites' spellings of what a plugin parses: TOML front matter, MkDocs' tabs and blocks, and
# MathJax's display formulas. Each is respelt at the same length, which keeps every offset.
_RESPELT = {"+++": "---", "===": "!!!", "///": ":::", "\\[": "$$", "\\]": "$$"}
_OTHER_SPELLING = re.compile(
    r'^([ \t]*+)(\+\+\+(?=\s*$)|===(?= ")|///(?= \w|\s*$)|\\[\[\]](?=\s*$))'
)
# What no plugin parses: a site generator's tags and comments, and a call-out's title.
_TEMPLATE = re.compile(
    r"\{/\*(?P<comment>(?:(?!\{/\*).)*?)\*/\}|\{\{[<%][^{}]*[>%]\}\}|\{%[^{}]*%\}|\{:[^{}]*\}"
    r"|\{\{(?P<value>[^{}]*)\}\}|\A\s*\[![\w-]+\][^\n]*|==(?=[^\0-~])|(?<=[^\0-~])==",
    re.DOTALL,
)
_PROSE_FENCE = re.compile(
    r"\{(?:admonition|attention|caution|danger|error|hint|important|note|seealso|tip|warning)\}"
)
_UNREAD = {
    "code_block": Message("text that is indented as code", "字下げでコードになっている部分"),
    "math_block": Message("a formula", "数式"),
}


def parse(lines: Iterable[str], parser: MarkdownIt | None = None) -> Iterator[Part]:
    parser = parser or _shared_parser()
    held: list[str] = []
    env: dict[str, Any] = {}
    at, size, limit = 0, 0, _CHUNK_CHARACTERS
    for line in lines:
        held.append(line)
        if (size := size + len(line)) > limit:
            # The last block may go on in lines that aren't read yet, so it waits for them.
            tokens = _blocks(parser, held, env)
            tops = [(i, t.map[0]) for i, t in enumerate(tokens) if t.level == 0 and t.map]
            stop, resume = tops[-1] if tops else (0, 0)
            yield from _parts(parser, tokens[:stop], held, at, env)
            at, held = at + sum(map(len, held[:resume])), held[resume:]
            size = sum(map(len, held))
            limit = max(_CHUNK_CHARACTERS, 2 * size)
    yield from _parts(parser, _blocks(parser, held, env), held, at, env)


def new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"alerts": True, "tasklists": True})
    parser.enable(["table", "strikethrough"]).disable(["inline", "text_join", "fragments_join"])
    for plugin in front_matter_plugin, admon_plugin, amsmath_plugin, deflist_plugin:
        parser.use(plugin)
    parser.use(attrs_plugin).use(myst_role_plugin)
    parser.use(footnote_plugin, move_to_end=False, always_match_refs=True)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.use(container_plugin, "any", validate=lambda *_: True)
    parser.block.ruler.before("fence", "formula_start", _formula_start, INTERRUPTS)
    parser.block.ruler.before("fence", "template", _template_block, INTERRUPTS)
    parser.inline.ruler.before("text", "template", _template)
    parser.inline.ruler.before("template", "place", _place)
    return parser


_shared_parser = cache(new_parser)


def _blocks(parser: MarkdownIt, lines: Sequence[str], env: dict[str, Any]) -> list[Token]:
    respelt = (_OTHER_SPELLING.sub(lambda m: m[1] + _RESPELT[m[2]], line) for line in lines)
    return parser.parse("".join(respelt), env)


def _parts(
    parser: MarkdownIt, tokens: list[Token], lines: list[str], at: int, env: dict[str, Any]
) -> Iterator[Part]:
    starts = list(accumulate(map(len, lines), initial=at))
    cell_end = 0
    for number, token in enumerate(tokens):
        first, last = token.map or (0, 0)
        last = min(last, len(lines))
        start, end = starts[first], starts[last]
        if token.type == "inline" and token.map:
            within = tokens[number - 1].type
            if within in ("td_open", "th_open"):
                source = token.content.replace("|", "\\|")
                if (found := lines[first].find(source, max(0, cell_end - start))) < 0:
                    continue
                start, cell_end = start + found, start + found + len(source)
            else:
                source = _in_place(token.content, lines[first:last])
            is_heading = within not in ("paragraph_open", "td_open", "th_open")
            yield from _inline(parser, source, start, env, is_heading)
        elif token.type in ("html_block", "template"):
            source = _in_place(token.content, lines[first:last])
            if token.type == "template":
                parts = _inline(parser, source, start, env)
            else:
                (prose := HtmlProse()).feed(source, start)
                parts = prose.finish(end)
            only_comments = parts and all(isinstance(part, Comment) for part in parts)
            yield from parts if only_comments else [BREAK, *parts, BREAK]
        elif token.type == "fence" and _PROSE_FENCE.match(token.info) and not token.level:
            inner = parse(lines[first + 1 : first + 1 + token.content.count("\n")], parser)
            yield from (BREAK, *(shifted(part, starts[first + 1]) for part in inner), BREAK)
        elif token.type in _UNREAD and has_sentence(token.content):
            yield Skipped(start, end, _UNREAD[token.type])
        elif not token.type.startswith("paragraph"):
            yield BREAK


def _in_place(content: str, lines: Sequence[str]) -> str:
    """A block's content as long as its lines, with spaces for the marks of lists and quotes."""
    placed = []
    for own, line in zip(content.split("\n"), lines, strict=False):
        body, own = line.rstrip("\r\n"), own.lstrip(" \t")
        column = body.replace("\0", "\ufffd").rfind(own)
        kept = (" " * column + own).ljust(len(body)) if column >= 0 else body
        placed.append((kept + "\n" * (body != line)).ljust(len(line)))
    return "".join(placed)


def _inline(
    parser: MarkdownIt, source: str, at: int, env: dict[str, Any], is_heading: bool = False
) -> list[Part]:
    prose = HtmlProse()
    notes: list[Part] = []
    is_image, link_from = False, 0
    address: tuple[int, int] | None = None
    for token in _placed_tokens(parser, source, env):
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
        elif kind in ("code_inline", "math_inline", "myst_role", "value"):
            prose.pieces.append(Piece.literal(token.content, start, end))
        elif kind == "math_inline_double":
            if source[source.rfind("\n", 0, i) + 1 : i].strip():
                prose.pieces.append(Piece.literal(token.content, start, end))
            else:
                prose.end_passage()
        elif kind == "html_inline":
            prose.feed(token.content, start)
        elif kind == "comment":
            prose.parts.append(Comment(start, end, token.content.strip()))
        elif kind == "footnote_ref" and source[i] == "^":
            notes += [BREAK, *_inline(parser, source[i + 2 : j - 1], start + 2, env), BREAK]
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


class _Inline(StateInline):
    """markdown-it gives no offsets within a paragraph, so this notes them as it goes."""

    placed = 0  # how many tokens have their span
    last = 0  # where the rule that ran last began

    def place(self) -> None:
        if self.pending:
            self.pushPending()
        at = self.last
        for token in self.tokens[self.placed :]:
            end = at + len(token.content) if token.type == "text" else self.pos
            token.meta["span"] = at, end
            at = end if token.type == "text" else at
        self.placed, self.last = len(self.tokens), self.pos

    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        """CommonMark sees no emphasis in は**「雨」**だ, as it expects spaces between words."""
        scanned = super().scanDelims(start, canSplitWord)
        end = start + scanned.length
        before, after = self.src[start - 1 : start] or " ", self.src[end : end + 1] or " "
        if (before + after).isascii():
            return scanned
        return Scanned(not after.isspace(), not before.isspace(), scanned.length)


def _placed_tokens(parser: MarkdownIt, source: str, env: dict[str, Any]) -> list[Token]:
    state = _Inline(source, parser, env, [])
    parser.inline.tokenize(state)
    state.place()
    for rule in parser.inline.ruler2.getRules(""):
        rule(state)
    return state.tokens


def _place(state: StateInline, silent: bool) -> bool:
    if not silent and isinstance(state, _Inline):
        state.place()
    return False


def _template(state: StateInline, silent: bool) -> bool:
    if not (found := _TEMPLATE.match(state.src, state.pos, state.posMax)):
        return False
    if not silent and found.lastgroup:
        state.push(found.lastgroup, "", 0).content = found[found.lastgroup]
    state.pos = found.end()
    return True


def _template_block(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    start = state.bMarks[first] + state.tShift[first]
    found = state.src.startswith("{", start) and _TEMPLATE.match(state.src, start)
    return bool(found) and push_lines(state, first, limit, found.end() if found else 0, silent)


def push_lines(state: StateBlock, first: int, limit: int, end: int, silent: bool) -> bool:
    """Make a block of the tag or comment that ends at `end`, if nothing follows it on its line."""
    last = first + state.src.count("\n", state.bMarks[first], end)
    if last >= limit or state.is_code_block(first) or state.src[end : state.eMarks[last]].strip():
        return False
    if not silent:
        token = state.push("template", "", 0)
        token.map, state.line = [first, last + 1], last + 1
        token.content = state.getLines(first, last + 1, state.blkIndent, False)
    return True


def _formula_start(state: StateBlock, line: int, _limit: int, silent: bool) -> bool:
    """Let a formula follow a paragraph with no blank line, which the plugins don't."""
    start = state.bMarks[line] + state.tShift[line]
    if not (silent and state.src.startswith(("$$", "\\begin{"), start)):
        return False
    is_prose = "。" in state.src[start : state.eMarks[line]]
    return not (is_prose or state.src.count("$$", state.bMarks[state.line], start) % 2)
