import json
import lzma
from collections import Counter

from connective.formats.documents.reading import read_documents
from connective.inventories.inventory import shipped_inventory
from connective.pairs.mining import MiningRules, cap_by_connective, mine
from tests.toys import toy_pairs

FIRST, SECOND = "朝から強い雨が降っていた。", "試合は予定どおり行われた。"
TEXT = f"{FIRST}しかし、{SECOND}"


def mined(path, **rules):
    inventory = shipped_inventory()
    pairs = mine(read_documents([path]), inventory, inventory, MiningRules(**rules))
    return [(pair.first, pair.connective, pair.second) for pair in pairs]


def written(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def test_aozora_markup_legend_and_colophon_are_left_out(tmp_path):
    rule, aside = "-" * 55, "これは本文の外の文である。また、これも本文の外の文である。"
    body = TEXT.replace("試合", "｜試合《しあい》").replace("雨", "雨［＃「雨」に傍点］")
    lines = [
        "題",
        "著者",
        "",
        rule,
        "【テキスト中に現れる記号について】",
        aside,
        rule,
        f"　{body}",
        "底本：全集",
        aside,
    ]
    assert mined(written(tmp_path / "a.txt", "\r\n".join(lines), "cp932")) == [
        (FIRST, "しかし", SECOND)
    ]


def test_markdown_gives_its_prose_alone(tmp_path):
    code = "```\nこれはコードの中の文である。また、これもコードの中の文である。\n```"
    prose = TEXT.replace("強い雨", "**強い**[雨](a.html)").replace("しかし", "\nしかし")
    path = written(tmp_path / "a.md", f"---\ntitle: 題\n---\n# 見出し\n\n{code}\n\n{prose}\n")
    assert mined(path) == [(FIRST, "しかし", SECOND)]


def test_a_folder_is_read_through_compression_without_duplicates(tmp_path):
    (tmp_path / "news.jsonl.xz").write_bytes(
        lzma.compress(json.dumps({"id": "n1", "text": TEXT}).encode())
    )
    written(tmp_path / "same.txt", TEXT.replace("、", "，"))
    inventory = shipped_inventory()
    [pair] = mine(read_documents([tmp_path]), inventory, inventory, MiningRules())
    assert pair.extra == {"source": "news", "document": "n1", "origin": "mined"}


def test_no_trace_of_the_answer_is_left(tmp_path):
    assert mined(written(tmp_path / "a.txt", f"{FIRST}しかし、それでも、{SECOND}")) == []


def test_paragraphs_and_bare_joints_are_taken_on_request(tmp_path):
    across = written(tmp_path / "a.txt", TEXT.replace("しかし", "\nしかし"))
    assert (len(mined(across)), len(mined(across, across_paragraphs=True))) == (0, 1)
    bare = written(tmp_path / "b.txt", FIRST + SECOND)
    assert (mined(bare), mined(bare, no_connective=1.0)) == ([], [(FIRST, "なし", SECOND)])


def test_a_sentence_to_a_line_needs_no_flag(tmp_path):
    path = written(tmp_path / "a.txt", f"昨日は晴れていた。\n{FIRST}\nしかし、{SECOND}\n")
    assert mined(path) == [(FIRST, "しかし", SECOND)]


def test_context_reaches_across_paragraphs_but_not_headings(tmp_path):
    path = written(tmp_path / "a.md", f"前日は晴れた。\n\n{TEXT}\n\n# 翌日\n\n翌日も晴れた。")
    inventory = shipped_inventory()
    [pair] = mine(read_documents([path]), inventory, inventory, MiningRules(context=True))
    assert (pair.extra["before"], "after" in pair.extra) == ("前日は晴れた。", False)


def test_capping_and_balancing():
    pairs = toy_pairs(100)
    assert set(Counter(p.connective for p in cap_by_connective(pairs, 5)).values()) == {5}
    rarest = min(Counter(p.connective for p in pairs).values())
    assert len(cap_by_connective(pairs, None, balance=True)) == 4 * rarest
