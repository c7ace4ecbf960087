"""markdown-it, set up for the Markdown of many sites, and to say where each inline token stands.

Some of the plugins' rules scan to the end of the text from every mark that is never closed. Those
are guarded or replaced here, which keeps the time linear.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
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
from mdit_py_plugins.dollarmath.index import math_block_dollar
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

INTERRUPTS: Any = {"alt": ["paragraph", "reference", "blockquote", "list"]}

# Other sites' spellings of what a plugin parses: TOML front matter, MkDocs' tabs and blocks, and
# MathJax's display formulas. Each is respelt at the same length, which keeps every offset.
_RESPELT = {"+++": "---", "===": "!!!", "///": ":::", "\\[": "$$", "\\]": "$$"}
_OTHER_SPELLING = re.compile(
    r'^([ \t]*+)(\+\+\+(?=\s*$)|===(?= ")|///(?= \w|\s*$)|\\[\[\]](?=\s*$))'
)
# What no plugin parses: a site generator's tags and comments, a call-out's title, the name of a
# MyST role, and a footnote's mark.
_TEMPLATE = re.compile(
    r"\{/\*(?P<comment>(?:(?!\{/\*).)*?)\*/\}|\{\{[<%][^{}]*[>%]\}\}|\{%[^{}]*%\}|\{:[^{}]*\}"
    r"|\{\{(?P<value>[^{}]*)\}\}|\A\s*\[![\w-]+\][^\n]*|==(?=[^\0-~])|(?<=[^\0-~])=="
    r"|(?P<role_open>\{[\w:+-]++\})(?=`)|\[\^[^\s\[\]]++\](?!\()",
    re.DOTALL,
)
_IDENTIFIER = re.compile(r"[^\Wぁ-ゖ]++")  # as on both sides of the _ in サーバ_id
_FORMULA_END = re.compile(r"\$\$\s*+(?:\([^()$]++\)\s*+)?$")  # with any label
_FORMULA_REACH = 2000  # characters
_math_block = math_block_dollar(allow_blank_lines=True)


class TooIntricate(Exception):
    """Reading on would take work out of all proportion to the text's length."""


def new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"alerts": True, "tasklists": True})
    parser.enable(["table", "strikethrough"]).disable(["inline", "text_join", "fragments_join"])
    for plugin in front_matter_plugin, admon_plugin, amsmath_plugin, deflist_plugin:
        parser.use(plugin)
    parser.use(attrs_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False).disable("footnote_ref")
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.use(container_plugin, "any", validate=lambda *_: True)
    parser.block.ruler.at("math_block", _formula)
    parser.block.ruler.before("table", "proportion", _in_proportion)
    parser.block.ruler.before("fence", "formula_start", _formula_start, INTERRUPTS)
    parser.block.ruler.before("fence", "template", _template_block, INTERRUPTS)
    parser.inline.ruler.before("text", "template", _template)
    parser.inline.ruler.before("template", "place", _place)
    parser.inline.ruler.after("image", "note", _note)
    return parser


def block_tokens(parser: MarkdownIt, lines: Sequence[str], env: dict[str, Any]) -> list[Token]:
    respelt = [_OTHER_SPELLING.sub(lambda m: m[1] + _RESPELT[m[2]], line) for line in lines]
    env["formula_ends"] = [at for at, line in enumerate(respelt) if _FORMULA_END.search(line)]
    return parser.parse("".join(respelt), env)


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
        is_in_identifier = not canSplitWord and _IDENTIFIER.fullmatch(before + after)
        if is_in_identifier or (before + after).isascii():
            return scanned
        return Scanned(not after.isspace(), not before.isspace(), scanned.length)


def inline_tokens(parser: MarkdownIt, source: str, env: dict[str, Any]) -> list[Token]:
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


def _note(state: StateInline, silent: bool) -> bool:
    """^[A note within its paragraph]. The reader parses what it holds."""
    if not state.src.startswith("^[", state.pos, state.posMax):
        return False
    if (end := state.md.helpers.parseLinkLabel(state, state.pos + 1)) < 0:
        return False
    if not silent:
        state.push("note", "", 0)
    state.pos = end + 1
    return True


def _in_proportion(state: StateBlock, _line: int, _limit: int, _silent: bool) -> bool:
    """A table's short rows are filled out with cells, so a few lines can make very many."""
    if len(state.tokens) > 1000 + 4 * len(state.src):
        raise TooIntricate
    return False


def _formula(state: StateBlock, line: int, limit: int, silent: bool) -> bool:
    """The plugin looks beyond this line only if a later one does end a formula."""
    ends = state.env["formula_ends"]
    following = bisect_right(ends, line)
    may_end = following < len(ends) and ends[following] < limit
    return _math_block(state, line, limit if may_end else line + 1, silent)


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
    since = max(state.bMarks[state.line], start - _FORMULA_REACH)
    return not (is_prose or state.src.count("$$", since, start) % 2)
