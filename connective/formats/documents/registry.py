"""The formats that are read. Each is named after its module in this package."""

import re
from collections.abc import Iterable, Iterator
from importlib import import_module

from connective.formats.documents.blocks import Part

FORMATS = {
    "plain": (".txt",),
    "markdown": (".md", ".markdown"),
    "mdx": (".mdx",),
    "word": (".docx",),
}
SUFFIXES = {suffix: name for name, suffixes in FORMATS.items() for suffix in suffixes}

_SIGNS = {
    "markdown": r"^(?:```|~~~|#{1,6} |!!! |:::|\$\$|> \[!)|\*\*|\]\(|`\w|\[\^\w+\]",
}


def parse(format: str, lines: Iterable[str]) -> Iterator[Part]:
    """`lines` keep their ends. Word isn't text, and has `word.WordFile` in place of this."""
    parts: Iterator[Part] = import_module(f"{__package__}.{format}").parse(lines)
    return parts


def guess_format(text: str) -> str:
    """For pasted text, which has no name to tell by."""
    return next((name for name, sign in _SIGNS.items() if re.search(sign, text, re.M)), "plain")
