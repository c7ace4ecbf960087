"""The text of a Word document, and changes to it that keep its formatting."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from connective.manuscript import Block, Edit

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}tab": "\t"}
# Readings above words, text that was moved away or deleted, and a text box's second copy.
_UNSEEN = (f"{_W}rt", f"{_W}moveFrom", f"{_W}del", "{*}Fallback")
_HEADINGS = ("heading", "title", "subtitle", "caption", "toc")


class _Piece(NamedTuple):
    start: int
    text: str
    element: Any  # None for a line break or a tab


class WordText:
    def __init__(self, document: Any) -> None:
        self._pieces: list[_Piece] = []
        self.blocks: list[Block] = []
        styles = {style.style_id: (style.name or "").lower() for style in document.styles}
        at, last_place = 0, None
        for paragraph in filter(_is_seen, document.element.iter(f"{_W}p")):
            start = at
            for element, text in _texts_of(paragraph):
                self._pieces.append(_Piece(at, text, element))
                at += len(text)
            style = styles.get(paragraph.style, "")
            is_item = style.startswith("list") or paragraph.find(f"{_W}pPr/{_W}numPr") is not None
            boxes = paragraph.iterancestors(f"{_W}tc", f"{_W}txbxContent")
            place = paragraph if is_item else next(boxes, None)
            if place is not last_place:
                self.blocks.append(None)
            self.blocks.append(None if style.startswith(_HEADINGS) else (start, at))
            self._pieces.append(_Piece(at, "\n", None))
            at, last_place = at + 1, place
        self.text = "".join(piece.text for piece in self._pieces)[:-1]

    def apply(self, edit: Edit) -> None:
        """The new text goes into the first run that it touches. Apply the last edit first."""
        new = edit.text
        for start, text, element in self._pieces:
            touches = start + len(text) > edit.start and start < max(edit.end, edit.start + 1)
            if touches and element is not None:
                old = element.text
                element.text = old[: max(0, edit.start - start)] + new + old[edit.end - start :]
                element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
                new = ""


def _is_seen(element: Any) -> bool:
    return next(element.iterancestors(*_UNSEEN), None) is None


def _texts_of(paragraph: Any) -> Iterator[tuple[Any, str]]:
    for element in filter(_is_seen, paragraph.iter(f"{_W}t", *_MARKS)):
        is_its_own = next(element.iterancestors(f"{_W}p")) is paragraph
        if is_its_own and element.getparent().tag == f"{_W}r":
            mark = _MARKS.get(element.tag)
            yield (None, mark) if mark else (element, element.text or "")
