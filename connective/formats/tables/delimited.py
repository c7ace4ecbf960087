"""The cells of CSV and TSV files."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from connective.errors import TsunagiError
from connective.formats.files import MAX_LINE_CHARACTERS, TextFile, format_of, replacing

HEADER_WITHIN = 20  # rows; a title may stand above it
# Spreadsheets run a cell that starts like this. An apostrophe makes it text, and one more goes
# before apostrophes that were already there, so that the guard can be taken off exactly.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")

csv.field_size_limit(MAX_LINE_CHARACTERS)  # so that a long cell spoils its row, not the file


def read_delimited(path: Path, is_header: Callable[[str], bool]) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line.

    The delimiter is the one that gives most known headers or, with none, is in most lines.
    """
    lines = TextFile(path)
    head = [line[:2000] for line in islice(lines, HEADER_WITHIN)]

    def headers(delimiter: str) -> tuple[int, int]:
        cells = (cell.strip().strip('"') for line in head for cell in line.split(delimiter))
        known = sum(map(is_header, cells))
        return known, 0 if known else sum(delimiter in line for line in head)

    delimiter = max(",\t;|" if format_of(path) == ".csv" else "\t,;|", key=headers)
    is_literal = delimiter == "\t" and not _quotes_its_cells(lines)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if is_literal else csv.QUOTE_MINIMAL,
        strict=True,  # or one stray quote would swallow the rows after it without a word
        skipinitialspace=True,
    )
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


def _quotes_its_cells(lines: TextFile) -> bool:
    """Spreadsheets quote a TSV's cells as in CSV. In any other TSV, a quotation mark is text."""
    rows = csv.reader(lines, delimiter="\t", strict=True, skipinitialspace=True)
    try:
        quoted_tabs = sum("\t" in "".join(cells) for cells in rows)
    except csv.Error:
        return False
    # Where every line has the same number of tabs, the marks around a tab are a speaker's.
    return not quoted_tabs or len({line.count("\t") for line in lines} - {0}) > 1


def write_csv(path: Path, records: Iterable[Sequence[str]]) -> None:
    # Without the byte-order mark, Excel reads the file in the system's code page.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
            ["'" + cell if _FORMULA.match(cell) else cell for cell in cells] for cells in records
        )
