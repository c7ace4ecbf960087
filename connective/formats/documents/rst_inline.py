"""reStructuredText's inline markup, found in one pass.

docutils takes quadratic time over long words and unclosed marks, and gives no offsets. Marks count
with no space around them, as under its `character_level_inline_markup`, since Japanese has none.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["prose", "raised", "code", "name", "mark"]

_NAME = r"[^\W_]++(?:[-._+:][^\W_]++)*+"
_ROLE = r":[A-Za-z][\w.+-]{0,40}+(?::[\w.+-]{1,40}+){0,2}:"
_START = re.compile(
    rf"\\(?s:.)|(?P<note>\[(?:\*|#|#?{_NAME})\]_)"
    rf"|(?:(?P<role>{_ROLE})(?=`[^`]))?(?P<opener>\*\*|\*(?!\*)|``|_?`(?!`)|\|(?!\|))(?=\S)"
    rf"|(?:(?!{_ROLE}`)[-._+:]?[^\W_]++)++(?P<link>__?(?![A-Za-z0-9]))?"
)
_CLOSERS = {
    "**": re.compile(r"(?<![\s\\])\*\*"),
    "*": re.compile(r"(?<![\s\\])\*"),
    "``": re.compile(r"(?<!\s)``"),
    "`": re.compile(rf"(?<![\s\\])`(?P<suffix>{_ROLE}|__?)?"),
    "_`": re.compile(r"(?<![\s\\])`"),
    "|": re.compile(r"(?<![\s\\])\|_{0,2}"),
}
_QUOTES = {"()", "[]", "{}", "<>", '""', "''", "（）", "「」", "『』", "“”"}
_ROLES: dict[str, Kind] = {
    **dict.fromkeys(("emphasis", "strong", "sub", "subscript"), "prose"),
    **dict.fromkeys(("sup", "superscript"), "raised"),
    **dict.fromkeys(("code", "file", "samp", "command", "kbd", "math", "literal"), "code"),
}


class Inline(NamedTuple):
    kind: Kind  # a name is read as prose, but something may refer to it or be found by it
    start: int
    end: int
    text_start: int  # of what a reader sees
    text_end: int


def inline_markup(raw: str) -> Iterator[Inline]:
    at, unclosed = 0, set[str]()  # the kinds of mark that have no closer in the rest of the text
    while found := _START.search(raw, at):
        (start, at), opener = found.span(), found["opener"]
        if found["note"]:
            yield Inline("mark", start, at, at, at)
        elif found["link"]:
            yield Inline("name", start, at, start, found.start("link"))
        elif opener and opener not in unclosed and raw[start - 1 : start] + raw[at] not in _QUOTES:
            if closer := _CLOSERS[opener].search(raw, at + 1):
                yield _closed(raw, found, closer)
                at = closer.end()
            else:
                unclosed.add(opener)


def _closed(raw: str, opening: re.Match[str], closer: re.Match[str]) -> Inline:
    opener, start, end = opening["opener"], opening.end(), closer.start()
    kind: Kind = "prose" if "*" in opener else "name" if opener == "_`" else "code"
    if opener == "`":
        role = opening["role"] or closer["suffix"] or ""
        kind = _ROLES.get(role.strip(":"), "name")
        if (
            kind == "name"
            and raw[end - 1] == ">"
            and (address := raw.rfind("<", start, end)) > start
        ):
            end = start + len(raw[start:address].rstrip())
            kind = "prose" if role == "__" else kind  # with one _, the text names a target
        if kind == "name" and role.startswith(":") and raw[start:end].isascii():
            kind = "code"
    return Inline(kind, opening.start(), closer.end(), start, end)
