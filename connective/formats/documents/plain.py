"""Plain text."""

import re
from collections.abc import Iterable, Iterator

from connective.formats.documents.blocks import BREAK, Block, Comment, Part, Piece

_CLOSED = re.compile(r"[。．｡！？!?.」』）)\]]$")
_BULLET = re.compile(r"\s*(?:[・●○■□◆◇※*-]|[(（]?\d+[.．)）](?!\d))")
_COMMENT = re.compile(r"<!--(.*?)-->")


def parse(lines: Iterable[str]) -> Iterator[Part]:
    held: list[Piece] = []
    at = 0
    for line in lines:
        for found in _COMMENT.finditer(line):
            yield Comment(at + found.start(), at + found.end(), found[1].strip())
        bare = _COMMENT.sub(lambda found: " " * len(found[0]), line)
        text, is_item = bare.strip(), _BULLET.match(line)
        if held and (not text or line[0].isspace() or is_item):
            yield Block(held)
            held = []
        if text:
            is_heading = not (held or len(text) >= 20 or "、" in text or _CLOSED.search(text))
            held.append(Piece.at(at + bare.index(text), text))
            if is_heading or is_item or _CLOSED.search(text):
                yield from [BREAK, Block(held), BREAK] if is_item else [Block(held, is_heading)]
                held = []
        at += len(line)
    if held:
        yield Block(held)
