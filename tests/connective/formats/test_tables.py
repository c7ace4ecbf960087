import gzip
import sys
from datetime import datetime

import psutil
import pytest
from openpyxl import Workbook

from connective.errors import TsunagiError
from connective.formats.documents.manuscript import Manuscript
from connective.formats.tables.rows import TABLE_WRITERS, read_cells, read_rows, write_csv
from tests.office_files import (
    packed,
    unpacked,
    with_paragraphs,
    with_rows,
    with_strings,
    workbook_parts,
)


@pytest.fixture
def rows_of(tmp_path):
    def read(name, content):
        (file := tmp_path / name).write_bytes(content)
        rows = read_rows(file, {"first": (), "second": ()}, ["first", "second"])
        return [list(row.values()) for _, row in rows]

    return read


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp", "utf-16"])
def test_the_encoding_may_first_show_after_a_megabyte(rows_of, encoding):
    text = "first,second\n" + f"{'a' * 999},b\n" * 1100 + "雨が降った。,試合は中止になった。\n"
    assert rows_of("a.csv", text.encode(encoding))[-1] == ["雨が降った。", "試合は中止になった。"]


def test_a_file_that_is_not_text_to_its_end_is_refused(tmp_path):
    (file := tmp_path / "a.txt").write_bytes("雨だ。\n".encode() * 200_000 + b"\x81\x20")
    with pytest.raises(TsunagiError, match="isn't text"):
        Manuscript.read(file)


@pytest.mark.parametrize(
    "rows",
    [
        [['"雨だ"と言った。', "寒い。"], ['"雪"', "白い。"]],
        [['"雨だ。', "寒い。"]],
        [['"雨だ。', '寒い。"']],
        [['"雨だ。', "寒い。"], ['風も強い。"', "帰った。"]],
    ],
)
def test_quotation_marks_in_a_plain_tsv_are_text(rows_of, rows):
    text = "\n".join(map("\t".join, [["first", "second"], *rows]))
    assert rows_of("a.tsv", text.encode()) == rows


def test_a_spreadsheets_tsv_has_its_quotes_taken_off(rows_of):
    text = 'first\tsecond\r\n"""雨だ""と\n言った。"\t"寒\tい。"\r\n雪だ。\t"白\tい。"\r\n'
    expected = [['"雨だ"と\n言った。', "寒\tい。"], ["雪だ。", "白\tい。"]]
    assert rows_of("a.tsv", text.encode()) == expected


@pytest.mark.parametrize("start", ["\n=", "\r\n+", " -", "\n\n@", "＝", "'\n="])
def test_a_formula_is_guarded_behind_any_space_and_comes_back(tmp_path, start):
    write_csv(file := tmp_path / "a.csv", [[f"{start}1"]])
    assert file.read_bytes().decode("utf-8-sig") == f'"\'{start}1"\r\n'
    assert list(read_cells(file)) == [(1, [f"{start}1"])]


@pytest.mark.parametrize(
    "changes",
    [
        {
            b"schemas.openxmlformats.org/spreadsheetml/2006": b"purl.oclc.org/ooxml/spreadsheetml",
            b"schemas.openxmlformats.org/officeDocument/2006": b"purl.oclc.org/ooxml/office",
        },
        {b"</fills>": b"<fill/></fills>"},
        {b' r="A2"': b"", b' r="B2"': b"", b' r="2"': b""},
        {b'Target="/xl/worksheets': b'Target="../xl/worksheets'},
    ],
    ids=["strict", "empty fill", "no positions", "relative link"],
)
def test_a_workbook_that_excel_opens_is_read(rows_of, changes):
    parts = workbook_parts(["first", "second"], ["雨だ", "寒い"])
    for old, new in changes.items():
        assert any(old in content for content in parts.values())
        parts = {name: content.replace(old, new) for name, content in parts.items()}
    assert rows_of("a.xlsx", packed(parts)) == [["雨だ", "寒い"]]


def test_a_cell_is_the_text_that_excel_shows(rows_of):
    strings = "<si><t>_xD842__xDFB7_田_x005F_x000D_</t></si>"
    strings += "<si><r><t>寒</t></r><r><t>い</t></r><rPh><t>サム</t></rPh></si>"
    row = '<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>'
    content = packed(with_strings(with_rows(row), strings))
    assert rows_of("a.xlsx", content) == [["𠮷田_x000D_", "寒い"]]


def test_times_numbers_and_gaps_come_from_the_first_sheet_that_is_shown(tmp_path):
    book = Workbook()
    book.active.append(["hidden"])
    book.create_sheet().append([datetime(2026, 1, 5, 9), None, 0.25, 7, True])
    book.worksheets[0].sheet_state, book.active = "hidden", 1
    (file := tmp_path / "a.xlsx").write_bytes(packed(unpacked(book)))
    assert list(read_cells(file)) == [(1, ["2026-01-05 09:00:00", "", "0.25", "7", "True"])]


def test_a_word_style_needs_no_type():
    parts = with_paragraphs('<w:p><w:pPr><w:pStyle w:val="H"/></w:pPr><w:t>雪だ。</w:t></w:p>')
    styles = parts["word/styles.xml"].replace(b' w:type="paragraph"', b"")
    manuscript = Manuscript.from_bytes(packed(parts | {"word/styles.xml": styles}), "a.docx")
    assert (manuscript.text, manuscript.parts[0].is_heading) == ("雪だ。\n雨だ。", True)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl.gz"])
def test_a_file_is_closed_before_its_first_row_so_that_windows_can_remove_it(tmp_path, name):
    if writer := TABLE_WRITERS.get((file := tmp_path / name).suffix):
        writer(file, [["first"], ["雨だ"], ["雪だ"]])
    else:
        file.write_bytes(gzip.compress('{"first": "雨だ"}\n'.encode() * 2))
    rows = read_rows(file, {"first": ()}, ["first"])
    assert next(rows)[1] == {"first": "雨だ"}
    assert str(file) not in [held.path for held in psutil.Process().open_files()]


FAILING_EXPORT = """
import resource, sys
from pathlib import Path
from connective.errors import TsunagiError
from connective.formats.tables.rows import write_xlsx

def rows(count, fails):
    yield from ([str(number)] for number in range(count))
    if fails:
        raise TsunagiError("The database is gone.")

sys.stderr = sys.stdout
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
# The disk fills in the archive, at the sheet's end and within the sheet; then the rows fail.
for count, fails in (1, False), (60, False), (5000, False), (1, True):
    try:
        write_xlsx(Path(sys.argv[1]), rows(count, fails))
    except TsunagiError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it fills the disk with a Unix limit")
def test_a_failed_workbook_is_one_line_and_leaves_the_old_file(python, tmp_path):
    (file := tmp_path / "a.xlsx").write_bytes(b"old")
    lines = python("-B", "-c", FAILING_EXPORT, file).stdout.read().splitlines()
    assert [line[:11] for line in lines] == ["Can't write"] * 3 + ["The databas"], lines
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], b"old")
