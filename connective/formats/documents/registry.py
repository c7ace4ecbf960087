"""The formats that are read. Each is named after its module in this package."""

import re
from collections.abc import Iterable, Iterator
from importlib import import_module

from connective.formats.documents.blocks import Part

FORMATS = {
    "plain": (".txt",),
    "markdown": (".md", ".markdown"),
    "mdx": (".mdx",),
    "html": (".html", ".htm", ".xhtml"),
    "latex": (".tex", ".latex"),
    "rst": (".rst",),
    "word": (".docx",),
}
SUFFIXES = {suffix: name for name, suffixes in FORMATS.items() for suffix in suffixes}

# The first that is found names the format. Markdown may quote any of the others.
_SIGNS = (
    ("markdown", r"^(?:```|#{1,6} )"),
    ("html", r"\A\s*<(?i:!doctype html|\?xml|html|body|p|div|h[1-6]|article|section)[\s>]"),
    ("latex", r"^\\(?:documentclass|begin|chapter|(?:sub)*section)\b|\\(?:cite|ref|footnote)\{"),
    ("rst", r"^\.\. (?:[\w-]+::|_\S+:|\[\S+\] )"),
    ("markdown", r"^(?:~~~|!!! |:::|\$\$|> \[!)|\*\*|\]\(|`\w|\[\^\w+\]"),
)


def parse(format: str, lines: Iterable[str]) -> Iterator[Part]:
    """`lines` keep their ends. Word isn't text, and has `word.WordFile` in place of this."""
    parts: Iterator[Part] = import_module(f"{__package__}.{format}").parse(lines)
    return parts


def guess_format(text: str) -> str:
    """For pasted text, which has no name to tell by."""
    return next((name for name, sign in _SIGNS if re.search(sign, text, re.M)), "plain")
