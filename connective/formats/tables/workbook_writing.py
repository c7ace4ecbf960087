"""Rows of text as a workbook."""

import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lxml.etree import LxmlError
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.formats.tables.workbook_reading import (
    MAX_CELL_CHARACTERS,
    MAX_CELLS,
    MAX_ROWS,
    MAX_UNPACKED_MIB,
)

# OOXML spells the characters that XML can't carry as _xHHHH_.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write_workbook(path: Path, records: Iterable[Sequence[str]]) -> None:
    try:
        with replacing(path) as draft:
            draft.write_bytes(_packed(records))
    except (OSError, LxmlError) as error:  # lxml writes the sheet, to the temporary folder
        cause = getattr(error, "strerror", None) or error
        raise TsunagiError(
            f"Can't write {path}: {cause}.", f"{path} に書き込めません: {cause}"
        ) from error


def _packed(records: Iterable[Sequence[str]]) -> bytes:
    """In memory, because openpyxl leaves its archive open when a write to disk fails."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet("labels")
    sheet.freeze_panes = "A2"
    sheet.column_dimensions["A"].width = sheet.column_dimensions["B"].width = 50
    total = 0
    try:
        for number, cells in enumerate(records, 1):
            total += len(cells)
            if total > MAX_CELLS or max(map(len, cells)) > MAX_CELL_CHARACTERS:
                raise _too_large()
            if number > MAX_ROWS:
                raise TsunagiError(
                    f"A sheet holds {MAX_ROWS - 1:,} rows; use CSV or JSONL.",
                    f"シートに入るのは{MAX_ROWS - 1:,}行までです。CSV か JSONL を使ってください。",
                )
            sheet.append([_text_cell(sheet, cell) if cell else None for cell in cells])
        sheet.close()
    except BaseException:
        # A sheet left open prints tracebacks when it is collected. The first error is the cause.
        with suppress(Exception):
            sheet.close()
        with suppress(Exception):
            sheet._writer.cleanup()  # or its labels stay in the temporary folder until exit
        raise
    book.save(packed := io.BytesIO())
    with ZipFile(packed) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MIB << 20:
            raise _too_large()
    return packed.getvalue()


def _too_large() -> TsunagiError:
    return TsunagiError(
        "This is too much for a workbook that could be read back whole; use CSV or JSONL.",
        "大きすぎて、ブックからは読み戻せません。CSV か JSONL を使ってください。",
    )


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, _NEEDS_ESCAPE.sub(lambda m: f"_x{ord(m[0]):04X}_", text))
    cell.data_type = "s"  # openpyxl would store a leading = as a formula
    return cell
