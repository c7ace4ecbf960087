"""Look for texts over which a reader takes more than linear time.

    python -m benchmarks.readers [SEED [TEXTS [FORMAT...]]]

Each text repeats a few of a format's marks. It is read at two lengths, and printed if the
processor's time grew much faster than the length. This also sees work that the tests can't count,
such as copying and searching strings.
"""

import gc
import random
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

from connective.formats.documents.manuscript import Manuscript

PROSE = "雨が降った。しかし、出かけた。"

_ANYWHERE = [*"a1あ漢ア。、！.「」（）()\"' 　\t…", "\n", "\n\n", "\n  ", "雨だ。", "また、"]
_SITES = ["{%", "%}", "{{", "}}", "{% a %}", "{% enda %}", "{{< a >}}", "[[", "<?php", "《", "｜"]
_HTML = [*"<>&=/", "<a", "<a ", "<b>", "</b>", "<p>", "<!--", "-->", "<!", "<?", "<sup>", "<br>"]
_HTML += ["<ruby>", "<rt>", "<div>", "</div>", "<pre>", "<script>", "</", "&#", ' a="', "<code>"]
_MARKDOWN = [*"[]*_`$|#>-~:^\\{}", "![", "[^", "^[", "](", "]: ", "**", "$$", "\n$$", "- ", "> "]
_MARKDOWN += ["\n```", "\n```{note}\n", "\n:::", "\n!!! a", "\n|-|", "\n: ", "{/*", "==", "{a}`"]
MARKS = {
    "plain": [*"》＞>|・【】-w#", "［＃", "］", "※", "［＃「", "<!--", "-->", "[[rb:", *_SITES],
    "markdown": [*_MARKDOWN, *_SITES, *_HTML[:12]],
    "mdx": [*_MARKDOWN, *_HTML[:12], "<A ", "<A>", "</A>", "/>", "a={", "\nimport ", "{a}"],
    "html": [*_HTML, *_SITES],
    "latex": [
        *"\\{}[]$%&~*`#|",
        *("\\a", "\\begin", "\\begin{a}", "\\end{a}", "\\begin{verbatim}", "\\verb", "\\item"),
        *("\\emph", "\\footnote{", "\\def", "\\\\", "$$", "\\[", "\\(", "\\url{", "\\ruby", "\\tt"),
        *("\\begin{itemize}", "\\cite", "\\newcommand", "\\iffalse", "\\input "),
    ],
    "rst": [
        *"`*|_:+-=\\[]<>@#",
        *("``", "**", "+-", ":a:", "\n.. ", "\n.. note::", "\n.. a::", "\n.. _a:", "\n:a: ", "::"),
        *("\n* ", "\n1. ", "\n| ", "\n+-+-+", "\n|a|a|", "\n== ==", "\n====", "[#]_", "\n-a  "),
        *("\n.. [#] ", "\n>>> ", "\n.. |a| ", "\n.. csv-table::\n", "\n   "),
    ],
}


class Shape(NamedTuple):
    head: str
    unit: str
    closing_unit: str = ""
    tail: str = ""

    def text(self, length: int) -> str:
        """A paragraph of prose, and then about that many characters of this shape."""
        times = length // len(self.unit + self.closing_unit)
        return f"{PROSE}\n\n{self.head}{self.unit * times}{self.closing_unit * times}{self.tail}"


def shapes(format: str, seed: int) -> Iterator[Shape]:
    chance = random.Random(f"{format} {seed}")

    def marks(*counts: int) -> str:
        kinds = chance.choices((MARKS[format], _ANYWHERE), (2, 1), k=chance.choice(counts))
        return "".join(map(chance.choice, kinds))

    while True:
        yield Shape(marks(0, 0, 1, 2), marks(1, 2, 2, 3, 4), marks(0, 0, 0, 1), marks(0, 1, 2))


def read(text: str, format: str) -> Manuscript:
    """All that a check asks of a manuscript."""
    manuscript = Manuscript.from_text(text, format=format)
    for passage in manuscript.passages:
        for sentence in passage:
            manuscript.edit(sentence, 0, 1, "また")
    return manuscript


def _seconds(shape: Shape, format: str, length: int) -> float:
    text, started = shape.text(length), time.process_time()
    gc.disable()  # a collection would fall on one length and not the other
    read(text, format)
    seconds = time.process_time() - started
    gc.enable()
    return seconds


def main(seed: int, texts: int, formats: list[str]) -> None:
    for format in formats:
        read(PROSE, format)
        for _, shape in zip(range(texts), shapes(format, seed), strict=False):
            short, long = _seconds(shape, format, 3000), _seconds(shape, format, 12_000)
            if long > max(0.03, 7 * short):
                print(f"{format} {tuple(shape)}: {short:.3f} s, then {long:.3f} s", flush=True)


if __name__ == "__main__":
    seed, texts, *_ = [*map(int, sys.argv[1:3]), *(0, 300)[len(sys.argv[1:3]) :]]
    main(seed, texts, sys.argv[3:] or list(MARKS))
