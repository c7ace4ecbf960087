import json

import pytest

from connective.errors import TsunagiError
from connective.formats.files import MAX_LINE_CHARACTERS
from connective.formats.tables.json_rows import read_json
from connective.formats.tables.rows import write_xlsx

ROWS = [{"first": "雨だ。", "data": {"n": [1]}}, {"first": "雪だ。"}]


@pytest.mark.parametrize("indent", [0, 1, "\t"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("count", [1, 2])
def test_indented_objects_are_rows(tmp_path, indent, newline, count):
    text = "\n" + "\n".join(json.dumps(row, indent=indent) for row in ROWS[:count])
    (file := tmp_path / "a.json").write_text(text, encoding="utf-8-sig", newline=newline)
    assert list(read_json(file)) == list(enumerate(ROWS[:count], 1))


def test_a_first_line_that_is_cut_short_is_one_bad_row(tmp_path):
    (file := tmp_path / "a.jsonl").write_text('{"first": "a",\n{"first": "b"}', encoding="utf-8")
    (_, bad), good = read_json(file)
    assert isinstance(bad, TsunagiError) and good == (2, {"first": "b"})


@pytest.mark.parametrize("between", [",", ",\n"])
def test_an_array_may_be_longer_than_a_line_may(tmp_path, between):
    item = json.dumps({"text": "a" * (MAX_LINE_CHARACTERS // 20)})
    (file := tmp_path / "a.json").write_text(f"[{between.join([item] * 21)}]", encoding="utf-8")
    assert [type(row) for _, row in read_json(file)] == [dict] * 21


def test_a_workbook_that_would_cut_a_cell_short_is_not_written(tmp_path):
    with pytest.raises(TsunagiError, match="use CSV or JSONL"):
        write_xlsx(tmp_path / "a.xlsx", [["a" * 32_768]])
    assert list(tmp_path.iterdir()) == []
