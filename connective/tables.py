"""Rows in and out of JSONL, JSON, CSV, TSV and XLSX files."""

import csv
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from connective.errors import TsunagiError
from connective.files import format_of, read_lines, replacing
from connective.text import fold

Row = dict[str, Any]
# Each column that a reader knows, with the other names that people give it.
Columns = dict[str, tuple[str, ...]]

MAX_UNPACKED_WORKBOOK_BYTES = 1 << 30
MAX_JSON_ARRAY_CHARACTERS = 20_000_000  # an array is parsed whole
MAX_WORKBOOK_ROWS = 1_048_575
_HEADER_WITHIN = 20
# Spreadsheets run a cell that starts with one of these. An apostrophe makes it text, and one more
# goes before apostrophes that were already there, so that the guard can be taken off exactly.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# OOXML spells the characters that XML can't carry as _xHHHH_.
_NEEDS_XML_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_XML_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
# pandas writes a missing value as NaN, which isn't JSON and would spoil an export.
_decode = json.JSONDecoder(parse_constant=lambda _: None).decode
to_json = json.JSONEncoder(ensure_ascii=False).encode


class NoHeaderError(TsunagiError):
    pass


def read_rows(
    path: Path, columns: Columns, required: Sequence[str]
) -> Iterator[tuple[int, Row | TsunagiError]]:
    """Stream `(line, row)`. A spoilt row comes as its error, so that a caller may go on past it."""
    names = {_bare(alias): name for name, aliases in columns.items() for alias in (name, *aliases)}
    if is_json(path):
        for line, row in _read_json(path):
            yield line, _rename_keys(row, names) if isinstance(row, dict) else row
    else:
        yield from _under_header(read_cells(path, names), names, required, path)


def read_cells(path: Path, names: dict[str, str] | None = None) -> Iterator[tuple[int, list[str]]]:
    """A table's lines as they stand. The header's likely `names` help to find the delimiter."""
    match format_of(path):
        case ".csv" | ".tsv" | ".txt":
            return _read_delimited(path, names or {})
        case ".xlsx":
            return _read_workbook(path)
        case _:
            raise TsunagiError(
                f"Can't read {path.name}: use .jsonl, .json, .csv, .tsv or .xlsx.",
                f"{path.name} は読めません。.jsonl、.json、.csv、.tsv、.xlsx を使ってください。",
            )


def is_json(path: Path) -> bool:
    return format_of(path) in (".jsonl", ".ndjson", ".json")


@lru_cache(maxsize=1024)
def _bare(name: str) -> str:
    return re.sub(r"[ _-]", "", fold(name)).lower()


def _rename_keys(row: Row, names: dict[str, str]) -> Row:
    renamed: Row = {}
    for key, value in row.items():
        name = names.get(_bare(key), key)
        renamed[key if name in row or name in renamed else name] = value
    return renamed


def _read_json(path: Path) -> Iterator[tuple[int, Row | TsunagiError]]:
    lines = ((number, line) for number, line in enumerate(read_lines(path), 1) if line.strip())
    head = list(islice(lines, 1))
    if head and head[0][1].lstrip().startswith("["):
        items = _parse_json("".join(_within_array_limit(chain(head, lines), path)))
        if isinstance(items, TsunagiError):
            raise items.at(path.name)
        numbered: Iterable[tuple[int, Any]] = enumerate(items, 1)
    else:
        numbered = ((number, _parse_json(line)) for number, line in chain(head, lines))
    for number, item in numbered:
        if not isinstance(item, dict | TsunagiError):
            item = TsunagiError("This isn't a JSON object.", "JSON オブジェクトではありません。")
        yield number, item


def _within_array_limit(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[str]:
    characters = 0
    for _, line in lines:
        if (characters := characters + len(line)) > MAX_JSON_ARRAY_CHARACTERS:
            raise TsunagiError(
                f"{path.name} is an array past the limit of 20 million characters. Use JSONL.",
                f"{path.name} の配列が上限の2,000万文字を超えています。JSONL にしてください。",
            )
        yield line


def _parse_json(text: str) -> Any:
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        return TsunagiError(f"This isn't valid JSON ({error}).", f"JSON が不正です（{error}）。")


def _read_delimited(path: Path, names: dict[str, str]) -> Iterator[tuple[int, list[str]]]:
    lines = read_lines(path)
    head = list(islice(lines, _HEADER_WITHIN))

    def known_names(delimiter: str) -> int:
        cells = (cell.strip().strip('"') for line in head for cell in line[:2000].split(delimiter))
        return sum(_bare(cell) in names for cell in cells)

    delimiter = max(",\t;|" if format_of(path) == ".csv" else "\t,;|", key=known_names)
    # Strict, or one stray quote would swallow the rows after it without a word.
    reader = csv.reader(chain(head, lines), delimiter=delimiter, strict=True, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise TsunagiError(
            f"Can't split the row into cells ({error}); check its quotation marks.",
            f"行をセルに分けられません（{error}）。引用符を確かめてください。",
        ).at(f"{path.name}:{line}") from error


def _read_workbook(path: Path) -> Iterator[tuple[int, list[str]]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_WORKBOOK_BYTES:
                raise TsunagiError(f"{path.name} unpacks past the limit of 1 GiB.")
        with path.open("rb") as binary:
            sheet = load_workbook(binary, read_only=True, data_only=True).worksheets[0]
            sheet.reset_dimensions()
            for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
                cells = ("" if value is None else str(value) for value in values)
                yield line, [_XML_ESCAPE.sub(lambda m: chr(int(m[1], 16)), c) for c in cells]
    except (
        OSError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        SyntaxError,
    ) as error:
        raise TsunagiError(
            f"Can't read {path.name} as a workbook: {error}.",
            f"{path.name} をブックとして読めません: {error}",
        ) from error


def _under_header(
    records: Iterator[tuple[int, list[str]]],
    names: dict[str, str],
    required: Sequence[str],
    path: Path,
) -> Iterator[tuple[int, Row | TsunagiError]]:
    header = _find_header(records, names, required, path)
    for line, cells in records:
        if not any(cell.strip() for cell in cells):
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            yield (
                line,
                TsunagiError(
                    "The row has more cells than the header; quote text that holds a comma.",
                    "セルの数が見出しより多い行です。カンマを含む文は引用符で囲んでください。",
                ),
            )
        else:
            yield line, {name: c for name, c in zip(header, cells, strict=False) if name and c}


def _find_header(
    records: Iterator[tuple[int, list[str]]],
    names: dict[str, str],
    required: Sequence[str],
    path: Path,
) -> list[str]:
    missing = list(required)
    for _, cells in islice(records, _HEADER_WITHIN):
        written = [cell.strip() for cell in cells]
        known = _rename_keys({name: name for name in written}, names)
        missing = min(missing, [name for name in required if name not in known], key=len)
        if missing:
            continue
        if twice := next((name for name in written if name and written.count(name) > 1), None):
            raise TsunagiError(
                f"{path.name} has two columns named {twice}.",
                f"{path.name} に列 {twice} が二つあります。",
            )
        name_of = {as_written: name for name, as_written in known.items()}
        return [name_of[name] for name in written]
    en, ja = (" on its first sheet", "の最初のシート") if format_of(path) == ".xlsx" else ("", "")
    raise (NoHeaderError if len(missing) == len(required) else TsunagiError)(
        f"{path.name} has no column named {' or '.join(missing)}{en}.",
        f"{path.name} {ja}に列 {'、'.join(missing)} がありません。",
    )


def write_jsonl(path: Path, rows: Iterable[Row]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(to_json(row) + "\n" for row in rows)


def write_csv(path: Path, records: Iterable[Sequence[str]]) -> None:
    # Without the byte-order mark, Excel reads the file in the system's code page.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
            ["'" + cell if _FORMULA.match(cell) else cell for cell in cells] for cells in records
        )


def write_xlsx(path: Path, records: Iterable[Sequence[str]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("labels")
    sheet.freeze_panes = "A2"
    sheet.column_dimensions["A"].width = sheet.column_dimensions["B"].width = 50

    def text_cell(text: str) -> Any:
        cell = WriteOnlyCell(sheet, _NEEDS_XML_ESCAPE.sub(lambda m: f"_x{ord(m[0]):04X}_", text))
        cell.data_type = "s"  # openpyxl would store a leading = as a formula
        return cell

    with replacing(path) as draft:
        for number, cells in enumerate(records):
            if number > MAX_WORKBOOK_ROWS:
                raise TsunagiError(f"A sheet holds {MAX_WORKBOOK_ROWS:,} rows; use CSV or JSONL.")
            sheet.append([text_cell(cell) if cell else None for cell in cells])
        book.save(draft)


TABLE_WRITERS: dict[str, Callable[[Path, Iterable[Sequence[str]]], None]] = {
    ".csv": write_csv,
    ".xlsx": write_xlsx,
}
