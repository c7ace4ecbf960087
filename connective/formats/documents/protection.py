"""Other tools' markup, which may stand in any text and which no parser of ours understands.

A site generator reads its tags before Markdown or HTML is parsed, wherever they are, so they are
looked for in the source itself. A false match costs only a fix that isn't offered.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from connective.formats.documents.blocks import Inclusion, Protected

# The names that sites give to a box of ordinary prose. A box of another name may hold anything.
PROSE_BOXES = {
    *("abstract", "admonition", "alert", "attention", "callout", "caution", "danger", "details"),
    *("error", "faq", "help", "hint", "important", "info", "message", "note", "question"),
    *("bug", "failure"),
    *("seealso", "success", "summary", "tab", "tabitem", "tabs", "tip", "todo", "warn", "warning"),
}

_DELIMITERS = {
    "{%": "%}",  # Liquid, Jinja, Nunjucks
    "{{": "}}",  # the same, and Hugo, Vue and Handlebars
    "{#": "#}",
    "{::": "{:/",  # kramdown
    "<%": "%>",  # ERB, EJS
    "<?php": "?>",
    "<?=": "?>",
    "<![CDATA[": "]]>",
    "\\(": "\\)",  # MathJax
    "@startuml": "@enduml",
}
# Each finds the tags of one family, which have a body if a closing tag of the same name follows.
_PAIRED_TAGS = [
    re.compile(pattern)
    for pattern in (
        r"\{%[-+~]?\s*+(?P<closes>end_?|/)?(?P<name>[\w-]*+)",
        r"\{\{[<%]\s*+(?P<closes>/\s*+)?(?P<name>[\w./-]++)",
        r"\{\{~?(?:[#^]|(?P<closes>/))(?P<name>[\w.-]++)",
        r"\[(?P<closes>/)?(?P<name>[a-z_-]++)(?:[ =][^\[\]\n]*+)?\](?![(\[:])",
        r"\\(?:begin|(?P<closes>end))\{(?P<name>[\w*]++)\}",
        r"(?m)^[ \t]*+::(?:(?P<closes>(?=[ \t]*+\r?$))|(?=[a-z]))(?P<name>[\w-]*+)",
    )
]
_BRACKET_OR_BLANK_LINE = re.compile(r"[\[\]{}]|\n[ \t\r]*+(?=\n)")
_OPENER_OF = {"]": "[", "}": "{"}
_KANJI, _KATAKANA = "一-鿿々〆ヶ", "ァ-ヺー"
_SPANS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        # Front matter, and Pelican's and MultiMarkdown's lines of metadata.
        r"\A\ufeff?(---|\+\+\+|;;;)[ \t]*+\r?\n(?s:.*?)^\1",
        r"\A\ufeff?(?i:title|date|slug|tags|category|author):.*+(?:\n[ \t]*+\S.*+)*+",
        # MyST's targets and options, and the lines with which a site takes in a file.
        r"^[ \t]*+(?:\([^()\n]++\)=|(?::(?:name|label|class|sync|link):|--8<--|<<<|@import) .*+)",
        # A link's address. One that holds a tag or a space is only text to a parser.
        r"\]\((?:[^()\n]|\([^()\n]*+\))*+\)|^[ \t]*+\*?\[[^\[\]^\n]++\]:.*+",
        r"(?<![^\s\ufeff])[#@][^\W\d][\w/-]*+",  # a hashtag or a mention
        # Ruby as novels have it, whose base is a run of one script unless a bar marks its start.
        rf"[｜|][^｜|《》\n]{{1,50}}+《[^《》\n]*+》|｜[^｜（(\n]{{1,50}}+[（(][ぁ-ゖ{_KATAKANA}]++[）)]",
        rf"(?<![{_KANJI}])[{_KANJI}]++(?:《[^《》\n]++》|[（(][ぁ-ゖー]++[）)])",
        rf"(?<![{_KATAKANA}])[{_KATAKANA}]++《[^《》\n]++》",
    )
]
_INCLUSION = re.compile(
    r"(?:\{%-?\s*+include(?:_relative|-markdown)?|\{\{[<%]\s*+(?:include|readfile)|\{\{#include"
    r"|<!--\s*+[#@]include:?|--8<--)[ \t]++(?:\w++=)?[\"']?(?P<target>[^\s\"'{}<>%]++)"
)


class Spans:
    def __init__(self, spans: Iterable[Protected]) -> None:
        ordered = sorted(spans)
        self._starts = [span.start for span in ordered]
        self._furthest_ends = list(accumulate((span.end for span in ordered), max))

    def overlap(self, start: int, end: int) -> bool:
        """An empty stretch at the edge of a span is outside it."""
        begun = bisect_left(self._starts, end)
        return begun > 0 and self._furthest_ends[begun - 1] > start

    def __contains__(self, at: int) -> bool:
        return self.overlap(at, at)


def foreign_markup(source: str, code: Spans) -> Iterator[Protected]:
    """A tag in `code` opens nothing, or the prose between two samples would pass for its body."""
    for opener, closer in _DELIMITERS.items():
        yield from _between(source, opener, closer, code)
    for tag in _PAIRED_TAGS:
        yield from _bodies(source, tag, code)
    yield from _bracketed(source, code)
    for pattern in _SPANS:
        yield from (Protected(*found.span()) for found in pattern.finditer(source))


def inclusions_in(source: str, at: int) -> Iterator[Inclusion]:
    """Those of site generators. `source` starts at the offset `at`."""
    for found in _INCLUSION.finditer(source):
        yield Inclusion(at + found.start(), at + found.end(), found["target"])


def _between(source: str, opener: str, closer: str, code: Spans) -> Iterator[Protected]:
    end = 0
    while (start := source.find(opener, end)) >= 0:
        if start in code:
            end = start + 1
        elif (end := source.find(closer, start + len(opener))) < 0:
            break
        else:
            yield Protected(start, end + len(closer))


def _bodies(source: str, tag: re.Pattern[str], code: Spans) -> Iterator[Protected]:
    """From the first tag of the name that is still open, since code may quote its own tag."""
    opened: dict[str, list[int]] = defaultdict(list)
    latest = ""
    for found in tag.finditer(source):
        if found["closes"] is None:
            if found.start() not in code or opened[found["name"]]:
                latest = found["name"]
                opened[latest].append(found.start())
        elif starts := opened[found["name"] or latest]:  # Zola's {% end %} names nothing
            yield Protected(starts[0], found.end())
            starts.pop()


def _bracketed(source: str, code: Spans) -> Iterator[Protected]:
    """[[A wiki's page]], [a label], {ruby|reading}, \\ref{key}: all but [links](…) and ^[notes]."""
    opened: dict[str, list[int]] = defaultdict(list)
    for found in _BRACKET_OR_BLANK_LINE.finditer(source):
        mark, (start, end) = found[0], found.span()
        if mark.strip() and start in code:
            continue
        if mark in "[{":
            opened[mark].append(start)
        elif mark not in _OPENER_OF:
            opened.clear()
        elif starts := opened[_OPENER_OF[mark]]:
            start = starts.pop()
            # A link to an anchor is worded as the heading that it leads to.
            is_link = source.startswith("](", end - 1) and not source.startswith("(#", end)
            is_note = source.startswith("^[", start - 1) and not source.startswith("[", end)
            if not (is_link or is_note):
                yield Protected(start, end)
