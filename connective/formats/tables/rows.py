"""Rows with named columns, in and out of JSONL, JSON, CSV, TSV and XLSX files."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from connective.errors import TsunagiError
from connective.formats.files import format_of, past_limit
from connective.formats.tables.delimited import HEADER_WITHIN, read_delimited, write_csv
from connective.formats.tables.json_rows import read_json
from connective.japanese.text import fold

Row = dict[str, Any]
Cells = Iterator[tuple[int, list[str]]]  # each row's number, and its cells
# Each column that a reader knows, with the other names that people give it.
Columns = dict[str, tuple[str, ...]]

MAX_COLUMNS = 16_384  # as in Excel
_LONGEST_HEADER = 200
_MOST_OFFERED = 200

to_json = json.JSONEncoder(ensure_ascii=False).encode


class MissingColumnError(TsunagiError):
    pass


class NoHeaderError(MissingColumnError):
    """None of the required columns is there, so the file may not be a table at all."""


class Headers:
    """Which column each header means, in any case, width or spacing."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._names = {_bare(name): name for name in columns}
        self._names |= {_bare(alias): name for name in columns for alias in columns[name]}

    def name_of(self, header: str) -> str | None:
        return self._names.get(_bare(header[:_LONGEST_HEADER]))

    def rename(self, row: Row) -> Row:
        """A key stays as it is if the row has its column under the column's own name too."""
        renamed: Row = {}
        for key, value in row.items():
            name = self.name_of(key) or key
            is_taken = name in renamed or (name != key and name in row and self._keeps(name))
            renamed[key if is_taken else name] = value
        return renamed

    def lacking(self, missing: Sequence[str], required: Sequence[str], path: Path) -> TsunagiError:
        """The error for a file without these columns, which lists the headers that would do."""
        accepted = "; ".join(
            ", ".join([name] * self._keeps(name) + [*self._columns.get(name, ())])
            for name in missing
        )
        en, ja = (
            (" on its first sheet", "の最初のシート") if format_of(path) == ".xlsx" else ("", "")
        )
        return (NoHeaderError if len(missing) == len(required) else MissingColumnError)(
            f"{path.name} has no column named {' or '.join(missing)}{en}. "
            f"Accepted names: {accepted}.",
            f"{path.name} {ja}に列 {'、'.join(missing)} がありません。使える列名: {accepted}。",
        )

    def _keeps(self, name: str) -> bool:
        return self.name_of(name) in (name, None)


@lru_cache(maxsize=1024)
def _bare(name: str) -> str:
    return re.sub(r"[ _-]", "", fold(name)).lower()


def read_rows(
    path: Path, columns: Columns, required: Sequence[str], *, keep_empty: bool = False
) -> Iterator[tuple[int, Row | TsunagiError]]:
    """Stream `(line, row)`. A spoilt row comes as its error, so that a caller may go on past it.

    A table's empty cells are left out of their row, unless `keep_empty`.
    """
    headers = Headers(columns)
    if is_json(path):
        for line, row in read_json(path):
            yield line, headers.rename(row) if isinstance(row, dict) else row
    else:
        yield from _under_header(read_cells(path, headers), headers, required, path, keep_empty)


def read_cells(path: Path, headers: Headers | None = None) -> Cells:
    """A table's lines as they stand. The likely `headers` help to find the delimiter."""
    if (read := CELL_READERS.get(format_of(path))) is None:
        known = [".jsonl", ".json", *(suffix for suffix in CELL_READERS if suffix != ".txt")]
        raise TsunagiError(
            f"Can't read {path.name}: use {', '.join(known[:-1])} or {known[-1]}.",
            f"{path.name} は読めません。{'、'.join(known)} を使ってください。",
        )
    return read(path, lambda cell: bool(headers and headers.name_of(cell)))


def _read_xlsx(path: Path, _is_header: object) -> Cells:
    from connective.formats.tables.workbook_reading import read_workbook  # openpyxl loads slowly

    return read_workbook(path)


# Each is given the file, and a test of whether a cell is a known header.
CELL_READERS: dict[str, Callable[[Path, Callable[[str], bool]], Cells]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".xlsx": _read_xlsx,
}


def likely_headers(path: Path) -> list[str]:
    """As written, whether they are known or not. In JSON they are the first rows' keys."""
    if is_json(path):
        rows = [row for _, row in islice(read_json(path), HEADER_WITHIN) if isinstance(row, dict)]
        written = [key for row in rows for key in _columns_in(row)]
    else:
        lines = (cells for _, cells in islice(read_cells(path), HEADER_WITHIN))
        filled = [[cell for cell in cells if cell.strip()] for cells in lines]
        written = max(filled, key=len, default=[])  # the first of the fullest, below any title
    headers = (header.strip() for header in written if len(header) <= _LONGEST_HEADER)
    return list(dict.fromkeys(filter(None, headers)))[:_MOST_OFFERED]


def _columns_in(row: Row) -> Row:
    """Annotation tools keep a task's columns one or two levels down."""
    for key in "task", "data", "fields":
        row = row[key] if isinstance(row.get(key), dict) else row
    return row


def is_json(path: Path) -> bool:
    """Label Studio's storage names each file by a number alone."""
    return format_of(path) in (".jsonl", ".ndjson", ".json") or path.name.isdecimal()


def _under_header(
    records: Cells, headers: Headers, required: Sequence[str], path: Path, keep_empty: bool
) -> Iterator[tuple[int, Row | TsunagiError]]:
    header = _find_header(records, headers, required, path)
    for line, cells in records:
        if not "".join(cells).strip():
            continue
        if "".join(cells[len(header) :]).strip():
            yield (
                line,
                TsunagiError(
                    "The row has more cells than the header; quote text that holds a comma.",
                    "セルの数が見出しより多い行です。カンマを含む文は引用符で囲んでください。",
                ),
            )
        else:
            # A workbook's row ends with its last value.
            named = zip_longest(header, cells, fillvalue="")
            yield line, {name: cell for name, cell in named if name and (cell or keep_empty)}


def _find_header(
    records: Cells, headers: Headers, required: Sequence[str], path: Path
) -> list[str]:
    missing = list(required)
    for _, cells in islice(records, HEADER_WITHIN):
        if len(cells) > MAX_COLUMNS:
            raise past_limit(path.name, f"{MAX_COLUMNS:,} columns", f"{MAX_COLUMNS:,}列")
        written = [cell.strip() for cell in cells]
        known = headers.rename({name: name for name in written})
        missing = min(missing, [name for name in required if name not in known], key=len)
        if missing:
            continue
        name_of = {as_written: name for name, as_written in known.items()}
        for name, times in Counter(written).items():
            if name and (times > 1 or name not in name_of):
                raise TsunagiError(
                    f"{path.name} has two columns named {name}.",
                    f"{path.name} に列 {name} が二つあります。",
                )
        return [name_of[name] for name in written]
    raise headers.lacking(missing, required, path)


def write_xlsx(path: Path, records: Iterable[Sequence[str]]) -> None:
    from connective.formats.tables.workbook_writing import write_workbook  # openpyxl is slow

    write_workbook(path, records)


TABLE_WRITERS: dict[str, Callable[[Path, Iterable[Sequence[str]]], None]] = {
    ".csv": write_csv,
    ".xlsx": write_xlsx,
}
