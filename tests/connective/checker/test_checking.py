import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from connective import TsunagiError, check
from connective.checker.checking import Check
from connective.checker.configuration import Configuration
from connective.checker.genre import suits
from connective.checker.joints import joints_of
from connective.checker.judging.verdicts import Verdict
from connective.formats.documents.manuscript import Manuscript
from connective.inventories.inventory import shipped_inventory
from connective.japanese.register import tone_of
from connective.pairs.pair import Pair
from tests.checks import findings_of
from tests.toys import revised

MISFIT = "皿は安い。例えば、鍵は高い。"


def written(text, is_markdown=False):
    return Manuscript.from_text(text, "a.md" if is_markdown else "a.txt")


def joints(text, is_markdown=False):
    found = joints_of(written(text, is_markdown), shipped_inventory())
    return [(j.pair.first, j.word or "", j.pair.second) for j in found if j.pair]


def accepted(predictor, manuscript, word="しかし"):
    found = findings_of(manuscript, predictor)
    return [s.edit for finding in found for s in finding.suggestions if s.word == word]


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
    text = left_alone + "- [皿](a.md#。)は安い。\n  **例えば**、鍵は高い。\n"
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
    [pair] = filter(None, (joint.pair for joint in joints_of(manuscript, shipped_inventory())))
    assert pair == Pair("薔薇が咲いた。", "散った。", "しかし")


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
def test_a_finding_points_at_its_word_and_its_fix_leaves_the_rest(parts, is_markdown):
    manuscript = written("風だ。しかし、雨だ。しかし、" + "".join(parts), is_markdown)
    for finding in findings_of(manuscript):
        marked = manuscript.text[finding.start : finding.end]
        assert list(filter(str.isalpha, marked)) == list(filter(str.isalpha, finding.written))
        for suggestion in finding.suggestions:
            changed = revised(manuscript.text, [suggestion.edit])
            assert [changed.count(mark) for mark in "*`「」"] == [
                manuscript.text.count(mark) for mark in "*`「」"
            ]


@pytest.mark.parametrize(
    ("sentences", "allowed", "barred"),
    [
        (["雨が降った。", "中止である。", "「困るよね」"], ["だが", "しかし"], ["でも", "ですが"]),
        (["雨が降りました。", "中止です。"], ["ですが", "しかし", "でも"], ["だが", "けど"]),
        (["景気は回復しました。", "雇用環境も改善傾向です。"], ["しかし"], ["でも"]),
        (["雨である。", "ユーザー", "サーバー", "高さ"], ["だが"], ["でも"]),
        (["増えました（図1）。", "減りました[2]。", "価格", "納期", "品質"], ["ですが"], ["だが"]),
        (["雨だったよ！", "中止だね。"], ["でも"], ["しかしながら", "ですが"]),
    ],
)
def test_the_register_follows_the_endings(sentences, allowed, barred):
    fitting = [
        w for w in allowed + barred if suits(shipped_inventory()[w], tone_of(sentences), None)
    ]
    assert fitting == allowed


def test_suggestions_keep_the_register(predictor):
    # The tiny model knows the pair in its plain form only, so other sentences set the register.
    polite = "本です。机です。傘です。靴です。" * 2
    for before, barred in ("", {"でも", "ですが"}), (polite, {"けど", "だが", "が"}):
        [finding] = findings_of(written(f"{before}\n\n皿は安い。例えば、鍵は高い。"), predictor)
        words = [suggestion.word for suggestion in finding.suggestions]
        assert words[0] == "しかし" and len(words) > 2 and barred.isdisjoint(words)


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


RUN = "電池で動く。また、軽い。また、丈夫だ。また、安い。"
NO_MODEL = {"rules": {"unlikely": "off", "missing": "off"}}


def kinds(text, name="a.md", **settings):
    found = check(text, name, settings=NO_MODEL | settings)["findings"]
    return [(row["line"], row["kind"]) for row in found]


def test_the_function_takes_a_text_or_a_file(predictor, tmp_path):
    (file := tmp_path / "a.md").write_bytes(f"# 題\r\n\r\n- {MISFIT}".encode("cp932"))
    found = check(file, predictor=predictor, settings={"language": "ja"})
    [row] = found["findings"]
    assert [row[key] for key in ("line", "column", "end_line", "end_column")] == [3, 8, 3, 11]
    assert "しかし（予想に反することを続ける）" in row["message"]
    assert (found["joints"], found["not_checked"]) == (1, [])
    with pytest.raises(TsunagiError, match="no rule 'unlikly'"):
        check(MISFIT, settings={"rules": {"unlikly": "off"}})
    with pytest.raises(TsunagiError, match="must be strings"):
        check(["雨だ。"])


def test_a_run_of_three_gets_one_finding():
    [row] = check(RUN, settings=NO_MODEL)["findings"]
    assert (row["kind"], row["column"]) == ("repeated", RUN.rindex("また") + 1)
    off = {"rules": NO_MODEL["rules"] | {"repeated": "off"}}
    assert kinds(RUN, **off) == [(1, "consecutive")] * 2


@pytest.mark.parametrize(
    ("lines", "found_on"),
    [
        (["<!-- tsunagi-disable -->", "@", "<!-- tsunagi-enable -->", "@"], [3]),
        (["<!-- tsunagi-disable spelling, repeated -- a quotation -->", "@"], []),
        (["<!-- tsunagi-disable spelling -->", "@"], [1]),
        (["<!-- tsunagi-disable -->", "<!-- tsunagi-enable repeated -->", "@"], [2]),
        (["<!-- tsunagi-disable-next-line -->", "@", "# 章", "@"], [3]),
        (["<!-- tsunagi-disable-next-line repeated -->", "<!-- another tool -->", "@"], []),
        (["```", "<!-- tsunagi-disable -->", "```", "@"], [3]),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_comments_turn_rules_off(lines, found_on, end):
    text = (end * 2).join(lines).replace("@", "風が吹く。" + RUN)
    assert kinds(text) == [(2 * number + 1, "repeated") for number in found_on]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "it is empty"),
        ("This is English. It has two sentences.", "isn't Japanese"),
        ("# 見出しだけ\n\n```\nコード。\n```", "no sentence was found"),
        ("雨だ。\n\nThis line is English.\n\n風だ。", "isn't Japanese, on line 3"),
        ("雨だ。\n\n" + "長い、" * 700 + "文だ。", "over 2,000 characters, on line 3"),
        ("<!-- tsunagi-disable -->\n\n雨だ。", "a comment turns off, on line 3"),
        ("<!-- tsunagi-disable repeat -->\n\n雨だ。", "'repeat', which is no rule"),
    ],
    ids=range(7),
)
def test_what_is_not_checked_is_said(text, said):
    [note] = check(text, "a.md", settings=NO_MODEL)["not_checked"]
    assert said in note


def test_code_headings_and_quotations_are_never_respelt():
    style = {"preset": "公用文", "preferred": {"Github": "GitHub"}}
    text = "# 犬および猫\n\n`Github` と `犬および猫` と「犬および猫」と書く。\n\nGithub を使う。"
    assert kinds(text, style=style) == [(5, "house-style")]


def test_a_suggestion_keeps_to_the_text_and_doubles_nothing():
    text = "従って，雨だ。風も強い。だが，出かけた。そのため，濡れた。そのため，寒い。"
    settings = NO_MODEL | {"style": {"banned": ["このため"]}}
    [row] = check(text, settings=settings)["findings"]
    assert row["suggestions"] == ["従って", "よって", "それゆえ", "なし"]
    [row] = check("安い。また、軽い。また、しかも丈夫だ。", settings=NO_MODEL)["findings"][:1]
    assert (row["kind"], row["suggestions"]) == ("consecutive", ["なし"])


@pytest.mark.parametrize("sentence", ["**また、**安い。", "*また*、安い。", "\nまた、\n安い。"])
def test_no_removal_leaves_a_shell(sentence):
    for finding in findings_of(written("動く。また、軽い。 " + sentence, True)):
        assert "なし" not in [suggestion.word for suggestion in finding.suggestions]


@pytest.mark.parametrize(
    ("name", "comment"),
    [("a.tex", "% @"), ("a.mdx", "{/* @ */}"), ("a.rst", ".. @"), ("a.txt", "<!-- @ -->")],
)
def test_each_format_has_its_own_comments(name, comment):
    assert kinds(f"{comment.replace('@', 'a note')}\n\n{RUN}\n", name) == [(3, "repeated")]
    for directive in "tsunagi-disable", "tsunagi-disable-next-line repeated":
        assert kinds(f"{comment.replace('@', directive)}\n\n{RUN}\n", name) == []


def test_the_likeliest_relation_leads_even_if_its_word_is_out_of_register():
    checking = Check(written(MISFIT), Configuration(), shipped_inventory())
    [joint] = checking.asked
    joint.verdict = Verdict(True, {"でも": 0.6, "そして": 0.2, "具体的には": 0.1})
    [finding] = checking.report().findings
    assert [s.word for s in finding.suggestions] == ["しかし", "だが", "そして", "なし"]
