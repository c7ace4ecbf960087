"""Markdown."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from markdown_it import MarkdownIt
from mdit_py_plugins.front_matter import front_matter_plugin

from connective.formats.documents.blocks import BREAK, Comment, Part, Piece, paragraph


def parse(lines: Iterable[str]) -> Iterator[Part]:
    lines = list(lines)
    starts, source = list(accumulate(map(len, lines), initial=0)), "".join(lines)
    tokens = MarkdownIt("commonmark").enable("table").use(front_matter_plugin).parse(source)
    for number, token in enumerate(tokens):
        if token.type == "inline" and token.map and tokens[number - 1].type == "paragraph_open":
            at, pieces = starts[token.map[0]], []
            for child in token.children or ():
                if child.content and (found := source.find(child.content, at)) >= 0:
                    at = found + len(child.content)
                    if child.type == "text":
                        pieces.append(Piece.at(found, child.content))
                    elif child.type == "code_inline":
                        pieces.append(Piece.literal(child.content, found - 1, at + 1))
                    elif child.content.startswith("<!--"):
                        yield Comment(found, at, child.content[4:-3].strip())
            yield paragraph(pieces)
        elif token.type == "html_block" and token.map and token.content.startswith("<!--"):
            comment = token.content.strip()
            start = starts[token.map[0]]
            yield Comment(start, start + len(comment), comment[4:-3].strip())
        elif not token.type.startswith("paragraph"):
            yield BREAK
