"""The cells of a workbook's first sheet.

openpyxl's reader refuses Strict workbooks and styles that Excel accepts, and fills every gap
between rows and cells before a limit can be checked. Values need only a small part of the format.
"""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat
from zipfile import ZipFile

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from connective.errors import Message
from connective.formats.archives import opened_archive
from connective.formats.files import past_limit, read_bytes

MAX_UNPACKED_MIB = 1024
MAX_CELLS = 20_000_000
# Excel's own limits.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767

_WORKBOOK = Message("a workbook", "ブック")
_MAX_DEPTH = 100
# OOXML spells what XML can't carry as _xHHHH_, in UTF-16 units: 𠮷 may come as two of them.
_ESCAPES = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")
# The built-in formats of dates and times. Those from 27 to 36 and from 50 on are East Asian.
_DATE_FORMATS = frozenset(map(str, [*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)]))


class _Element(NamedTuple):
    parent: str
    tag: str  # without its namespace, which is all that sets the Strict format apart
    attributes: dict[str, str]
    text: str


def read_workbook(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row that has a value, with its number."""
    with opened_archive(read_bytes(path), path.name, _WORKBOOK, MAX_UNPACKED_MIB) as archive:
        yield from _Workbook(archive, path.name).rows()


class _Workbook:
    def __init__(self, archive: ZipFile, name: str) -> None:
        self._archive, self._name = archive, name
        book = dict(self._links("").values())["officeDocument"]
        links = self._links(book)
        parts = dict(links.values())
        self._sheet, self._epoch = self._first_sheet(book, links)
        self._strings = (
            list(self._shared(parts["sharedStrings"])) if "sharedStrings" in parts else []
        )
        self._dates = self._date_styles(parts["styles"]) if "styles" in parts else set()

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        cells: list[str] = []
        pieces: list[str] = []
        number = column = total = 0
        for parent, tag, attributes, text in self._elements(self._sheet):
            if tag == "v" or (tag == "t" and parent != "rPh"):
                pieces.append(text)
            elif tag == "c":
                letters = attributes.get("r", "").rstrip("0123456789")
                column = column_index_from_string(letters) if letters else column + 1
                if column > MAX_COLUMNS:
                    raise past_limit(self._name, f"{MAX_COLUMNS:,} columns", f"{MAX_COLUMNS:,}列")
                if written := "".join(pieces):
                    cells += [""] * (column - len(cells))
                    cells[column - 1] = self._value(written, attributes)
                pieces = []
            elif tag == "row":
                number = int(attributes.get("r", number + 1))
                if number > MAX_ROWS:
                    raise past_limit(self._name, f"{MAX_ROWS:,} rows", f"{MAX_ROWS:,}行")
                if (total := total + len(cells)) > MAX_CELLS:
                    raise past_limit(self._name, f"{MAX_CELLS:,} cells", f"{MAX_CELLS:,}セル")
                if cells:
                    yield number, cells
                cells, column = [], 0

    def _value(self, written: str, cell: dict[str, str]) -> str:
        match cell.get("t", "n"):
            case "s":
                return self._strings[int(written)]
            case "b":
                return str(written.strip() in ("1", "true"))
            case "n":
                number = int(written) if written.lstrip("-").isdigit() else float(written)
                is_date = cell.get("s", "0") in self._dates and 0 <= number < 2_950_000  # to 9999
                return str(from_excel(number, self._epoch) if is_date else number)
            case _:
                return self._text(written)

    def _text(self, written: str) -> str:
        text = _ESCAPES.sub(_unescaped, written) if "_x" in written else written
        if len(text) > MAX_CELL_CHARACTERS:
            most = f"{MAX_CELL_CHARACTERS:,}"
            raise past_limit(self._name, f"{most} characters in a cell", f"1セル{most}文字")
        return text

    def _first_sheet(self, book: str, links: dict[str, tuple[str, str]]) -> tuple[str, datetime]:
        """The first that a person sees, and the day that its dates count from."""
        epoch = WINDOWS_EPOCH
        for _, tag, attributes, _ in self._elements(book):
            if tag == "workbookPr" and attributes.get("date1904") in ("1", "true"):
                epoch = MAC_EPOCH
            elif tag == "sheet" and attributes.get("state", "visible") == "visible":
                link = {name.rpartition(" ")[2]: value for name, value in attributes.items()}["id"]
                kind, part = links[link]
                if kind == "worksheet":
                    return part, epoch
        raise ValueError("it shows no sheet")

    def _shared(self, part: str) -> Iterator[str]:
        pieces = []
        for parent, tag, _, text in self._elements(part):
            if tag == "t" and parent != "rPh":  # rPh holds the reading that was typed for a word
                pieces.append(text)
            elif tag == "si":
                yield self._text("".join(pieces))
                pieces = []

    def _date_styles(self, part: str) -> set[str]:
        """A date is a number whose style shows it as one."""
        is_date, styles = dict.fromkeys(_DATE_FORMATS, True), []
        for parent, tag, attributes, _ in self._elements(part):
            if (parent, tag) == ("numFmts", "numFmt"):
                code = attributes.get("formatCode", "")[:255]
                is_date[attributes.get("numFmtId", "")] = is_date_format(code)
            elif (parent, tag) == ("cellXfs", "xf"):
                styles.append(attributes.get("numFmtId", "0"))
        return {str(index) for index, style in enumerate(styles) if is_date.get(style)}

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that `part` refers to, by the link's id."""
        folder, name = posixpath.split(part)
        return {
            link["Id"]: (
                posixpath.basename(link["Type"]),
                posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/"),
            )
            for _, tag, link, _ in self._elements(posixpath.join(folder, "_rels", f"{name}.rels"))
            if tag == "Relationship"
        }

    def _elements(self, part: str) -> Iterator[_Element]:
        """Each element as it ends. No tree is built, so a huge part takes no memory."""
        opened: list[tuple[str, dict[str, str]]] = [("", {})]
        ended: list[_Element] = []
        text: list[str] = []

        def start(tag: str, attributes: dict[str, str]) -> None:
            if len(opened) > _MAX_DEPTH:
                raise ValueError("its XML is nested too deeply")
            opened.append((tag.rpartition(" ")[2], attributes))
            text.clear()

        def end(_tag: str) -> None:
            tag, attributes = opened.pop()
            ended.append(_Element(opened[-1][0], tag, attributes, "".join(text)))
            text.clear()

        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text.append, _refuse_doctype
        with self._archive.open(part) as binary:
            for block in iter(partial(binary.read, 1 << 18), b""):
                parser.Parse(block)
                yield from ended
                ended.clear()
        parser.Parse(b"", True)
        yield from ended


def _refuse_doctype(*_: object) -> None:
    raise ValueError("its XML declares a document type")  # whose entities could expand without end


def _unescaped(escapes: re.Match[str]) -> str:
    units = bytes.fromhex(escapes[0].replace("_x", "").replace("_", ""))
    return units.decode("utf-16-be", "surrogatepass")
