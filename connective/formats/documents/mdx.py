"""MDX: Markdown with JSX tags, expressions and imports, and no indented code.

MDX's own parser is JavaScript, so these are rules for markdown-it that find where each one ends.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from connective.formats.documents import markdown
from connective.formats.documents.blocks import Part
from connective.formats.documents.markdown_rules import (
    INTERRUPTS,
    TooIntricate,
    new_parser,
    push_lines,
)

_LONGEST = 5_000  # characters in a tag or an expression
_START = re.compile(r"\{(?!/\*)|</?(?:[A-Za-z][\w.-]*(?=[\s/>])|(?=>))")
_STEP = re.compile(r"""[{}<>]|"[^"\n]*"|'[^'\n]*'|`[^`]*`""")
_TAG_NAME = re.compile(r"</?([\w.-]*+)")
_CLASS = re.compile(r"""class(?:Name)?=["{]([^">]*+)""")
_BLANK = re.compile(r"\s*+")
_DEEPEST = 20
_MOST_STEPS_WASTED = 200_000  # in tags and expressions that never close, which MDX itself refuses


def parse(lines: Iterable[str]) -> Iterator[Part]:
    return markdown.parse(lines, _parser())


@cache
def _parser() -> MarkdownIt:
    parser = new_parser().disable(["code", "html_block", "attr"])
    parser.block.ruler.before("table", "module", _module)
    parser.block.ruler.before("fence", "jsx", _jsx_block, INTERRUPTS)
    parser.inline.ruler.before("template", "jsx", _jsx)
    return parser


def _module(state: StateBlock, line: int, limit: int, _silent: bool) -> bool:
    """An import or an export runs to the next blank line outside its braces."""
    if state.level or not state.src.startswith(("import ", "export "), state.bMarks[line]):
        return False
    token, last, depth = state.push("module", "", 0), line, 0
    while last < limit and (depth > 0 or not state.isEmpty(last)):
        steps = _STEP.findall(state.src, state.bMarks[last], state.eMarks[last])
        last, depth = last + 1, depth + steps.count("{") - steps.count("}")
    token.map, state.line = [line, last], last
    return True


def _jsx_block(state: StateBlock, line: int, limit: int, silent: bool) -> bool:
    start = state.bMarks[line] + state.tShift[line]
    if state.src.startswith("<!--", start):
        end = state.src.find("-->", start, start + _LONGEST) + 3
    else:
        end = _end_of_jsx(state, start, len(state.src))
    return end > start + 2 and push_lines(state, line, limit, end, silent)


def _jsx(state: StateInline, silent: bool) -> bool:
    if not (end := _end_of_jsx(state, state.pos, state.posMax)):
        return False
    source = state.src[state.pos : end]
    if not silent and source[0] == "{":
        is_all = _BLANK.fullmatch(state.src, end) and _BLANK.fullmatch(state.src, 0, state.pos)
        state.push("tag" if is_all else "value", "", 0).content = source[1:-1]
    elif not silent:
        _push_tag(state, source)
    state.pos = end
    return True


def _push_tag(state: StateInline, source: str) -> None:
    name = found[1] if (found := _TAG_NAME.match(source)) else ""
    if name[:1].islower() and "{" not in source:
        state.push("html_inline", "", 0).content = source.replace("className=", "class    =")
    elif source.startswith("</"):
        state.push("jsx_close", name.lower(), 0)
    elif source.endswith("/>"):
        state.push("tag", "", 0)
    else:
        classes = " ".join(_CLASS.findall(source))
        state.push("jsx_open", name.lower(), 0).meta["attributes"] = {"class": classes}


def _end_of_jsx(state: StateBlock | StateInline, start: int, limit: int) -> int:
    """0 if no tag or expression starts there."""
    if not _START.match(state.src, start):
        return 0
    depth, steps, closer = 0, 0, "}" if state.src[start] == "{" else ">"
    for step in _STEP.finditer(state.src, start, min(limit, start + _LONGEST)):
        depth, steps = depth + (step[0] == "{") - (step[0] == "}"), steps + 1
        if not depth and step[0] == closer:
            return step.end()
        if depth > _DEEPEST or (not depth and step[0] == "<" and step.start() > start):
            break
    state.env["steps_wasted"] = state.env.get("steps_wasted", 0) + steps
    if state.env["steps_wasted"] > _MOST_STEPS_WASTED:
        raise TooIntricate
    return 0
