"""A small file that stands for a huge one is refused before it is unpacked into memory."""

import gzip
import lzma
import tracemalloc

import pytest

from connective.errors import TsunagiError
from connective.formats.documents.manuscript import Manuscript
from connective.formats.documents.reading import read_documents
from connective.formats.tables.rows import read_cells, read_rows
from connective.inventories.inventory import shipped_inventory
from connective.pairs.mining import MiningRules, mine
from tests.office_files import SHEET, packed, with_paragraphs, with_rows

TEXT = "朝から強い雨が降っていた。しかし、試合は予定どおり行われた。"


@pytest.mark.parametrize(
    ("suffix", "pack", "unit", "limit"),
    [
        (".xz", lzma.compress, b"\n", "10,000,000 lines"),
        (".gz", gzip.compress, b"\r", "10,000,000 lines"),
        (".xz", lzma.compress, b" ", "20,000,000 characters in a line"),
        (".gz", gzip.compress, b" " * 999 + b"\n", "1 GiB unpacked"),
    ],
    ids=["line feeds", "returns", "one line", "long lines"],
)
def test_three_packed_gigabytes_are_refused_in_little_memory(tmp_path, suffix, pack, unit, limit):
    (file := tmp_path / f"a.jsonl{suffix}").write_bytes(pack(unit * (10**6 // len(unit))) * 3000)
    tracemalloc.start()
    try:
        with pytest.raises(TsunagiError, match=limit):
            next(read_rows(file, {}, []))
        assert tracemalloc.get_traced_memory()[1] < 50 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("row", "times", "limit"),
    [
        ("<row>" + "<c><v>1</v></c>" * 5000 + "</row>", 200, "100 times its size"),
        ('<row r="2000000000"><c><v>1</v></c></row>', 1, "1,048,576 rows"),
        ("<row>" + "<c/>" * 20_000 + "</row>", 1, "16,384 columns"),
        ('<row><c r="XFD1"><v>1</v></c></row>', 2000, "20,000,000 cells"),
        (f'<row><c t="str"><v>{"a" * 40_000}</v></c></row>', 1, "32,767 characters"),
        ("<row>", 200, "nested too deeply"),
    ],
    ids=["packed", "rows", "columns", "cells", "characters", "depth"],
)
def test_a_workbook_past_a_limit_is_refused(tmp_path, row, times, limit):
    (file := tmp_path / "a.xlsx").write_bytes(packed(with_rows(row * times)))
    with pytest.raises(TsunagiError, match=limit):
        for _ in read_cells(file):
            pass


def test_a_workbook_may_not_declare_entities(tmp_path):
    parts = with_rows("")
    sheet = b'<!DOCTYPE worksheet [<!ENTITY a "a">]>' + parts[SHEET]
    (file := tmp_path / "a.xlsx").write_bytes(packed(parts | {SHEET: sheet}))
    with pytest.raises(TsunagiError, match="document type"):
        next(read_cells(file))


@pytest.mark.parametrize(
    ("element", "times", "limit"),
    [
        ("<w:p/>", 2_000_000, "100 times its size"),
        ("<w:r/>", 1_600_000, "1,500,000 XML tags"),
        ("<w:p/>", 100_001, "100,000 paragraphs"),
    ],
)
def test_a_word_document_past_a_limit_is_refused(element, times, limit):
    with pytest.raises(TsunagiError, match=limit):
        Manuscript.from_bytes(packed(with_paragraphs(element * times)), "a.docx")


@pytest.mark.parametrize("unit", ["《", "漢《", "｜漢", "漢", "［＃", "※［＃1", "、", "「"])
def test_a_line_of_marks_that_never_close_is_read_past(tmp_path, unit):
    """In quadratic time, each of these would take many minutes."""
    lines = [
        "【テキスト中に現れる記号について】《》",
        f"雨だ。{unit * 300_000}しかし、雪だ。",
        TEXT,
    ]
    (file := tmp_path / "a.txt").write_text("\n".join(lines), encoding="utf-8")
    inventory = shipped_inventory()
    [pair] = mine(read_documents([file]), inventory, inventory, MiningRules())
    assert pair.second == "試合は予定どおり行われた。"
