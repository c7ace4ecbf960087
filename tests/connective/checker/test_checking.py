import io
import json
from dataclasses import replace

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from connective import TsunagiError
from connective.checker.checking import check, joints_of
from connective.checker.fit import Thresholds, want_of_one
from connective.formats.documents.manuscript import Manuscript, revised
from connective.inventory import shipped_inventory
from connective.japanese.register import registers_for
from connective.pairs import Pair

MISFIT = "皿は安い。例えば、鍵は高い。"


def written(text, is_markdown=False):
    return Manuscript.from_text(text, "a.md" if is_markdown else "a.txt")


def joints(text, is_markdown=False):
    found = joints_of(written(text, is_markdown), shipped_inventory())
    return [(j.pair.first, text[j.start : j.end], j.pair.second) for j in found]


def accepted(predictor, manuscript, word="しかし"):
    return [finding.suggestions[word] for finding in check(predictor, manuscript)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (MISFIT, "皿は安い。しかし、鍵は高い。"),
        ("皿は安い。例えば鍵は高い。", "皿は安い。しかし、鍵は高い。"),
        ("皿は安い．例えば，鍵は高い．", "皿は安い．しかし，鍵は高い．"),
        (
            "\ufeff題\r\n\r\n　皿は安い。\r\n　例えば、鍵は高い。",
            "\ufeff題\r\n\r\n　皿は安い。\r\n　しかし、鍵は高い。",
        ),
        ("皿は安い。しかし、鍵は高い。", "皿は安い。しかし、鍵は高い。"),
    ],
)
def test_a_misfit_is_replaced_and_nothing_else_changes(predictor, text, expected):
    assert revised(text, accepted(predictor, written(text))) == expected


def test_markdown_keeps_its_code_and_markup(predictor):
    left_alone = "---\nx: @\n---\n# @\n\n```\n@\n```\n\n    @\n\n`@`\n\n".replace("@", MISFIT)
    text = left_alone + "> - [皿](a.md#。)は安い。\n>   **例えば**、鍵は高い。\n"
    edits = accepted(predictor, written(text, is_markdown=True))
    assert revised(text, edits) == text.replace("**例えば**", "**しかし**")


def test_no_joint_crosses_a_heading_or_a_list_item():
    assert joints("雨が降った。\n第二章\n風が吹いた。\n・傘を買う。\n・靴を買う。") == []
    assert joints("雨が降った。\n\n# 章\n\n風が吹いた。\n\n- 傘を買う。\n- 靴を買う。", True) == []


def test_what_is_not_prose_is_no_sentence():
    assert joints("・傘を買う。\n\n風が吹いた。") == []
    for block in ("![図の説明です。](a.png)",):
        assert joints(f"雨が降った。\n\n{block}\n\n風が吹いた。", True) == []


def test_a_word_file_is_read_as_word_shows_it():
    document = docx.Document()
    document.add_heading("第二章　これまでの研究と、そこに残された課題について")
    paragraph = document.add_paragraph()
    ruby = (
        "<w:rt><w:r><w:t>ばら</w:t></w:r></w:rt><w:rubyBase><w:r><w:t>薔薇</w:t></w:r></w:rubyBase>"
    )
    paragraph._p.append(parse_xml(f"<w:r {nsdecls('w')}><w:ruby>{ruby}</w:ruby></w:r>"))
    paragraph.add_run("が咲いた。\nしかし、散った。")
    for text in "価格は安い。", "納期は遅い。":
        document.add_paragraph(text, "List Bullet")
    for cell in document.add_table(1, 2).rows[0].cells:
        cell.text = "品質は高い。"
    document.save(saved := io.BytesIO())
    manuscript = Manuscript.from_bytes(saved.getvalue(), "a.docx")
    assert "薔薇が咲いた。\nしかし" in manuscript.text
    [joint] = joints_of(manuscript, shipped_inventory())
    assert joint.pair == Pair("薔薇が咲いた。", "散った。", "しかし")


@pytest.mark.parametrize(
    ("start", "encoding"), [(b"\xfe\xff", "utf-16-be"), (b"\xfb\xfc", "cp932")], ids=["BOM", "髙"]
)
def test_the_other_bytes_stay_as_they_were(predictor, start, encoding):
    draft = Manuscript.from_bytes(start + f"橋の店について\n{MISFIT}".encode(encoding), "a.txt")
    edited = draft.with_edits(accepted(predictor, draft))
    assert edited == draft.content.replace("例えば".encode(encoding), "しかし".encode(encoding))


def test_a_last_sentence_needs_no_full_stop():
    assert joints("皿は安い。\nしかし、鍵は高い") == [("皿は安い。", "しかし", "鍵は高い")]


def test_a_wrapped_line_goes_on():
    first = "昨日の夕方から降り始めた雨は朝になっても全く"
    assert joints(f"{first}\nやまない。しかし、出かけた。") == [
        (f"{first}やまない。", "しかし", "出かけた。")
    ]


PARTS = [
    "雨だ",
    "しかし",
    "また",
    "、",
    "。",
    "\n",
    "\r\n",
    "\r",
    "\n\n",
    " ",
    "　",
    "**",
    "`",
    "```",
    "- ",
    "> ",
]


@given(
    st.lists(st.sampled_from([*PARTS, "雨だ。しかし、", "「", "」", "\ufeff", "ｶﾞ", "\x0c"])),
    st.booleans(),
)
def test_a_joint_points_at_its_connective(parts, is_markdown):
    text = "風だ。" + "".join(parts)
    found = list(joints_of(written(text, is_markdown), shipped_inventory()))
    assert [joint.start for joint in found] == sorted({joint.start for joint in found})
    for joint in found:
        letters = [c for c in text[joint.start : joint.end] if c.isalpha()]
        assert "".join(letters) == (joint.pair.connective or "")


def test_a_word_is_flagged_from_its_third_use_running(predictor, monkeypatch):
    monkeypatch.setitem(predictor.version.notes, "thresholds", {"unlikely_below": 0})
    text = "皿を売っている。" + "".join(f"また、{noun}も置いてある。" for noun in "本傘靴")
    assert [joint.run for joint in joints_of(written(text), shipped_inventory())] == [1, 2, 3]
    [finding] = check(predictor, written(text))
    assert (finding.kind, finding.second) == ("repeated", "靴も置いてある。")
    assert revised(text, [finding.suggestions["なし"]]).endswith("傘も置いてある。靴も置いてある。")


def test_a_joint_wants_one_only_if_none_is_unlikely_and_the_relation_is_clear(predictor):
    clear = replace(
        predictor.predict("皿は安い", "鍵は高い", "extended"),
        probabilities={"しかし": 0.9, "また": 0.1},
    )
    torn = replace(clear, probabilities={"しかし": 0.5, "また": 0.5})
    cases = (clear, 0.1), (clear, 0.9), (clear, None), (torn, 0.1)
    assert [
        want_of_one(replace(p, no_connective=none)) > Thresholds().missing_above
        for p, none in cases
    ] == [
        True,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("sentences", "allowed", "barred"),
    [
        (["雨が降った。", "中止である。", "「困るよね」"], ["だが", "しかし"], ["でも", "ですが"]),
        (["雨が降りました。", "中止です。"], ["ですが", "しかし"], ["だが", "でも"]),
        (["雨である。", "ユーザー", "サーバー", "高さ"], ["だが"], ["でも"]),
        (["増えました（図1）。", "減りました[2]。", "価格", "納期", "品質"], ["ですが"], ["だが"]),
        (["雨だったよ！", "中止だね。"], ["でも"], ["しかしながら", "ですが"]),
    ],
)
def test_the_register_follows_the_endings(sentences, allowed, barred):
    fitting = [
        w for w in allowed + barred if shipped_inventory()[w].register in registers_for(sentences)
    ]
    assert fitting == allowed


def test_suggestions_keep_the_register(predictor):
    for ending, barred in ("", {"でも", "ですが"}), ("です", {"でも", "だが", "が"}):
        [finding] = check(predictor, written(f"皿は安い{ending}。例えば、鍵は高い{ending}。"))
        assert len(finding.suggestions) == 4 and not barred & set(finding.suggestions)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932", "euc_jp"])
def test_a_file_comes_back_in_its_own_encoding(predictor, encoding):
    text = f"ある店の値段について\r\n{MISFIT}\r\n"
    draft = Manuscript.from_bytes(text.encode(encoding), "a.txt")
    assert draft.with_edits(accepted(predictor, draft)) == text.replace("例えば", "しかし").encode(
        encoding
    )


def test_a_word_file_keeps_its_runs(predictor):
    document = docx.Document()
    document.add_heading("値段")
    paragraph = document.add_paragraph("皿は安い。例")
    paragraph.add_run("えば、鍵").bold = True
    paragraph.add_run("は高い。")
    document.add_heading("表")
    document.add_table(1, 1).cell(0, 0).text = MISFIT
    document.save(saved := io.BytesIO())
    draft = Manuscript.from_bytes(saved.getvalue(), "a.docx")
    result = docx.Document(io.BytesIO(draft.with_edits(accepted(predictor, draft))))
    runs = [(run.text, run.bold) for run in result.paragraphs[1].runs]
    assert runs == [("皿は安い。しかし", None), ("、鍵", True), ("は高い。", None)]
    assert result.tables[0].cell(0, 0).text == "皿は安い。しかし、鍵は高い。"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", b"PK", "Word document"),
        ("a.md", b"a" * 200_001, "200,000"),
    ],
    ids=["broken", "long"],
)
def test_a_bad_file_is_named(name, content, cause):
    with pytest.raises(TsunagiError, match=cause):
        Manuscript.from_bytes(content, name)


def test_the_command_gives_places_and_fails_on_findings(tsunagi, tiny, tmp_path):
    (file := tmp_path / "a.md").write_text(f"\ufeff# 題\r\n\r\n- {MISFIT}\n", encoding="utf-8")
    result = tsunagi("check", file, "--model", tiny)
    assert result.returncode == 1 and result.stdout.startswith(f"{file}:3:8: unlikely: 例えば")
    [row] = json.loads(tsunagi("check", file, "--model", tiny, "--json").stdout)
    assert (row["line"], row["column"], row["suggestions"][0]) == (3, 8, "しかし")
    file.write_text("皿は安い。しかし、鍵は高い。", encoding="utf-8")
    assert tsunagi("check", file, "--model", tiny).returncode == 0
    assert tsunagi("check", tmp_path / "missing.md").returncode == 2
