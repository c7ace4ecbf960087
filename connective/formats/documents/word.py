"""The text of a Word document, and changes to it that keep its formatting."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from zipfile import ZipFile

from connective.errors import Message
from connective.formats.archives import opened_archive
from connective.formats.documents.blocks import BREAK, Block, Edit, Part, Piece
from connective.formats.files import past_limit

MAX_UNPACKED_MIB = 200
# Each takes up to 250 bytes once parsed. A heavily formatted text of full length has 400,000.
MAX_TAGS_AND_ATTRIBUTES = 1_500_000
MAX_PARAGRAPHS = 100_000

_WORD = Message("a Word document", " Word 文書")
_BEFORE_XML = b"\xef\xbb\xbf\xfe\xff\0 \t\r\n"  # byte-order marks and white space
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}tab": "\t"}
# Readings above words, text that was moved away or deleted, and a text box's second copy.
_UNSEEN = (f"{_W}rt", f"{_W}moveFrom", f"{_W}del", "{*}Fallback")
_HEADINGS = ("heading", "title", "subtitle", "caption", "toc")


class _Piece(NamedTuple):
    start: int
    text: str
    element: Any  # None for a line break or a tab


@contextmanager
def opened_word(content: bytes, name: str) -> Iterator["WordText"]:
    """Some damage shows only on saving, so the block is within the archive's guard too."""
    import docx

    with opened_archive(content, name, _WORD, MAX_UNPACKED_MIB) as archive:
        _check_markup(archive, name)
        document = docx.Document(io.BytesIO(content))
        if sum(1 for _ in document.element.iter(f"{_W}p")) > MAX_PARAGRAPHS:
            raise past_limit(name, f"{MAX_PARAGRAPHS:,} paragraphs", f"{MAX_PARAGRAPHS:,}段落")
        yield WordText(document)


def _check_markup(archive: ZipFile, name: str) -> None:
    """Counted before python-docx builds a tree of every XML part."""
    marks = 0
    for part in archive.infolist():
        with archive.open(part) as binary:
            block = binary.read(1 << 20)
            is_xml = block.lstrip(_BEFORE_XML)[:1] in (b"<", b"")
            while is_xml and block:
                marks += block.count(b"<") + block.count(b"=")
                if marks > MAX_TAGS_AND_ATTRIBUTES:
                    most = f"{MAX_TAGS_AND_ATTRIBUTES:,}"
                    raise past_limit(name, f"{most} XML tags and attributes", f"タグと属性{most}個")
                block = binary.read(1 << 20)


class WordText:
    def __init__(self, document: Any) -> None:
        self._document = document
        self._pieces: list[_Piece] = []
        self.parts: list[Part] = []
        # Read from the XML, since python-docx fails on a style that leaves out its type.
        styles = {
            style.get(f"{_W}styleId"): _value_of(style, f"{_W}name").lower()
            for style in document.styles.element.iter(f"{_W}style")
        }
        texts = _texts_by_paragraph(document.element)
        at, last_place = 0, None
        for paragraph in filter(_is_seen, document.element.iter(f"{_W}p")):
            own = []
            for element, text in texts.get(paragraph, ()):
                self._pieces.append(_Piece(at, text, element))
                own += [Piece.at(at, text)] * (text != "\n")
                at += len(text)
            style = styles.get(_value_of(paragraph, f"{_W}pPr/{_W}pStyle"), "")
            is_item = style.startswith("list") or paragraph.find(f"{_W}pPr/{_W}numPr") is not None
            boxes = paragraph.iterancestors(f"{_W}tc", f"{_W}txbxContent")
            place = paragraph if is_item else next(boxes, None)
            if place is not last_place:
                self.parts.append(BREAK)
            self.parts.append(Block(own, style.startswith(_HEADINGS)))
            self._pieces.append(_Piece(at, "\n", None))
            at, last_place = at + 1, place
        self.text = "".join(piece.text for piece in self._pieces)[:-1]

    def apply(self, edit: Edit) -> None:
        """The new text goes into the first run that it touches. Apply the last edit first."""
        new = edit.text
        for start, text, element in self._pieces:
            touches = start + len(text) > edit.start and start < max(edit.end, edit.start + 1)
            if touches and element is not None:
                old = element.text or ""
                element.text = old[: max(0, edit.start - start)] + new + old[edit.end - start :]
                element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
                new = ""

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        for edit in sorted(edits, reverse=True):
            self.apply(edit)
        self._document.save(saved := io.BytesIO())
        return saved.getvalue()


def _is_seen(element: Any) -> bool:
    return next(element.iterancestors(*_UNSEEN), None) is None


def _value_of(element: Any, path: str) -> str:
    found = element.find(path)
    return "" if found is None else str(found.get(f"{_W}val", ""))


def _texts_by_paragraph(root: Any) -> dict[Any, list[tuple[Any, str]]]:
    """A text box's paragraphs lie inside another paragraph, which doesn't own their text."""
    texts = defaultdict(list)
    for element in filter(_is_seen, root.iter(f"{_W}t", *_MARKS)):
        if element.getparent().tag == f"{_W}r":
            mark, paragraph = _MARKS.get(element.tag), next(element.iterancestors(f"{_W}p"), None)
            texts[paragraph].append((None, mark) if mark else (element, element.text or ""))
    return texts
