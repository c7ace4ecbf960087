import json

import docx
import pytest

from tests.toys import toy_pairs

PAIRS = [pair for pair in toy_pairs(40) if pair.connective == "しかし"]


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "lesson.txt"
    path.write_text("\n".join(f"{p.first}しかし、{p.second}" for p in PAIRS), encoding="cp932")
    return path


def test_each_row_is_a_pair_that_predict_answers(tsunagi, tiny, text, tmp_path):
    out = tmp_path / "sheet.jsonl"
    for _ in range(2):
        assert tsunagi("quiz", text, "-o", out, "--model", tiny).returncode == 0
    rows = [json.loads(line) for line in out.read_text(encoding="utf-8").splitlines()]
    answers = tsunagi("predict", "--file", out, "--model", tiny).stdout.splitlines()
    assert rows
    for row, answer in zip(rows, map(json.loads, answers), strict=True):
        assert (row["connective"], len(row["candidates"])) == ("しかし", 4)
        assert set(answer["probabilities"]) == set(row["candidates"])


def test_only_an_unedited_sheet_is_written_over(tsunagi, tiny, text, tmp_path):
    for name in "sheet.html", "sheet.html", "sheet.docx", "sheet.docx":
        assert tsunagi("quiz", text, "-o", tmp_path / name, "--model", tiny).returncode == 0
    docx.Document(out := str(tmp_path / "sheet.docx")).save(out)
    assert "isn't a worksheet" in tsunagi("quiz", text, "-o", out, "--model", tiny).stderr


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [("a.pdf", (), ".html, .docx or .jsonl"), ("a.html", ("--level", "n5"), "N5 or below")],
)
def test_a_refusal_names_its_cause_and_writes_nothing(tsunagi, text, tmp_path, name, flags, cause):
    result = tsunagi("quiz", text, "-o", tmp_path / name, *flags)
    assert result.returncode == 1
    assert cause in result.stderr
    assert not (tmp_path / name).exists()
