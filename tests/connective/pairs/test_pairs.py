import gzip

import pytest

from connective.errors import TsunagiError
from connective.pairs.pair import Pair, read_pairs

CLEAN = [
    Pair("①番は髙い～。", "猫は嫌いだ。", "しかし"),
    Pair("雨が降った。", "試合は中止だ。", "だから"),
]
CSV = "first,second,connective\n" + "".join(f"{p.first},{p.second},{p.connective}\n" for p in CLEAN)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("excel.csv", CSV.replace("\n", "\r\n").encode("cp932")),
        ("bom.CSV", CSV.encode("utf-8-sig")),
        ("unicode.txt", CSV.replace(",", "\t").encode("utf-16")),
        ("semicolons.csv", CSV.replace(",", ";").encode()),
        ("titled.csv", f"接続詞の一覧,,\n\n{CSV},,\n".encode()),
        ("names.csv", CSV.replace("first,second,connective", "前文, Sentence2 ,LABEL").encode()),
        ("label.csv", CSV.replace(",しかし", ", しかし、").encode()),
        ("packed.csv.gz", gzip.compress(CSV.encode())),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert list(read_pairs(tmp_path / name)) == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "first,connective\n犬だ,また\n", "no column named second"),
        ("a.csv", CSV + "犬だ,猫だ,また,余り\n", "a.csv:4: The row has more cells"),
        ("a.csv", CSV + '"犬だ,猫だ,また\n', "a.csv:4.*quotation"),
        ("a.jsonl", '\n{"first": "犬だ"', "a.jsonl:2: This isn't valid JSON"),
        ("a.jsonl", '{"first": "犬だ", "second": 3}', "must be text"),
        ("a.xlsx", CSV, "as a workbook"),
        ("a.jsonl.xz", CSV, "Can't read"),
        ("a.pdf", CSV, "use .jsonl"),
    ],
)
def test_a_bad_file_names_the_place_and_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(TsunagiError, match=cause):
        list(read_pairs(tmp_path / name))


def test_a_label_that_its_tool_rejected_is_not_measured_or_trained_on(tmp_path):
    rows = (
        f'{{"first": "雨だ", "second": "寒い", "label": "また", "answer": "{a}"}}\n'
        for a in ("accept", "reject")
    )
    (tmp_path / "a.jsonl").write_text("".join(rows), encoding="utf-8")
    assert [p.extra["answer"] for p in read_pairs(tmp_path / "a.jsonl", labelled=True)] == [
        "accept"
    ]
