import io

import docx
import pytest

from connective.formats.documents.manuscript import Manuscript
from tests.manuscripts import assert_placed, outline
from tests.office_files import BODY, with_paragraphs
from tests.word_documents import LINKS, RAISED, W, field, opened, paragraph, rubies, run, unzipped


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        *((paragraph("この", ruby, "は軽い。"), "この装置は軽い。") for ruby in rubies("装置")),
        (paragraph("図", field("REF a", "1"), "に示す。"), "図1に示す。"),
        (
            paragraph("動く。", run("1)", RAISED), "また、軽い", run("2", RAISED), "。"),
            "動く。/また、軽い。",
        ),
        (paragraph("広さは5 m", run("2", RAISED), "だ。"), "広さは5 m2だ。"),
        (
            paragraph("雪", run("隠す。", "<w:vanish/>"), run("だ。", '<w:vanish w:val="0"/>')),
            "雪だ。",
        ),
        (
            paragraph(
                f"<w:del>{run('消す。')}</w:del><w:moveFrom>{run('移す。')}</w:moveFrom>",
                f"<w:ins>{run('足す。')}</w:ins><w:moveTo>{run('移す。')}</w:moveTo>",
            ),
            "足す。/移す。",
        ),
        (
            paragraph("屋外", properties="<w:rPr><w:del/></w:rPr>") + paragraph("で使う。"),
            "屋外で使う。",
        ),
        (paragraph("雪が降り、", "<w:r><w:br/></w:r>", "寒い。"), "雪が降り、寒い。"),
        (
            f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph('消す。')}</w:tc></w:tr>"
            f"<w:tr><w:tc>{paragraph('左だ。')}</w:tc><w:tc>{paragraph('右だ。')}</w:tc></w:tr></w:tbl>",
            "左だ。||右だ。",
        ),
        (
            paragraph(
                "雪だ。",
                f"<w:r><w:txbxContent>{paragraph('枠だ。')}</w:txbxContent></w:r>",
                "寒い。",
            ),
            "雪だ。/寒い。||枠だ。",
        ),
        (
            paragraph("題だ。", properties='<w:outlineLvl w:val="0"/>') + paragraph("雪だ。"),
            "雪だ。",
        ),
        (
            paragraph("雪だ。") + paragraph("これまでの研究と、残された課題") + paragraph("風だ。"),
            "雪だ。||風だ。",
        ),
    ],
    ids=lambda value: value[-8:],
)
def test_the_text_is_what_word_shows(xml, expected):
    manuscript = opened(with_paragraphs(xml, ""))
    assert_placed(manuscript)
    assert outline(manuscript) == expected


def with_notes():
    parts = with_paragraphs("", "雨だ。また、寒い。")
    links = '<Relationship Id="x" Type="a/image" Target="../NULL"/>'
    for kind in "footnote", "endnote", "header":
        link = kind if kind == "header" else f"{kind}s"
        links += f'<Relationship Id="{kind}" Type="a/{link}" Target="{kind}.xml"/>'
        note = f"<w:{kind}>{paragraph('雪だ。また、白い。')}</w:{kind}>"
        parts[f"word/{kind}.xml"] = f'<w:notes xmlns:w="{W}">{note * 2}</w:notes>'.encode()
    closer = b"</Relationships>"
    return parts | {LINKS: parts[LINKS].replace(closer, links.encode() + closer)}


@pytest.mark.parametrize("namespace", [W, "http://purl.oclc.org/ooxml/wordprocessingml/main"])
def test_notes_are_read_apart_and_a_fix_changes_only_its_own_part(namespace):
    parts = {
        name: xml.replace(W.encode(), namespace.encode()) for name, xml in with_notes().items()
    }
    manuscript = opened(parts)
    assert outline(manuscript) == "雨だ。/また、寒い。" + "||雪だ。/また、白い。" * 4
    assert [skipped.reason.en for skipped in manuscript.skipped] == ["a header"]
    content = manuscript.with_edits([manuscript.edit(manuscript.passages[2][1], 0, 2, "しかし")])
    saved = unzipped(content)
    assert list(saved) == list(parts)
    assert [name for name in parts if saved[name] != parts[name]] == ["word/footnote.xml"]
    assert opened(saved).text.split("\n")[1:3] == ["雪だ。また、白い。", "雪だ。しかし、白い。"]


@pytest.mark.parametrize("ruby", rubies("又"), ids=["element", "field", "simple field"])
def test_a_word_with_ruby_is_never_fixed_but_another_can_go_before_it(ruby):
    manuscript = opened(with_paragraphs(paragraph("雨だ。", ruby, "、寒い。"), ""))
    [[_, second]] = manuscript.passages
    assert manuscript.edit(second, 0, 1, "また") is None
    content = manuscript.with_edits([manuscript.edit(second, 0, 0, "しかし")])
    assert Manuscript.from_bytes(content, "a.docx").text.strip() == "雨だ。しかし又、寒い。"
    assert "よみ".encode() in unzipped(content)[BODY]


def test_a_word_can_go_before_a_formula():
    formula = '<m:oMath xmlns:m="m"><m:r><m:t>n!</m:t></m:r></m:oMath>'
    manuscript = opened(with_paragraphs(paragraph("雨だ。") + paragraph(formula, "は大きい。"), ""))
    content = manuscript.with_edits([manuscript.edit(manuscript.passages[0][1], 0, 0, "また、")])
    assert outline(Manuscript.from_bytes(content, "a.docx")) == "雨だ。//また、n!は大きい。"
    assert docx.Document(io.BytesIO(content)).paragraphs[1].runs[0].text == "また、"


def test_edits_in_one_run_and_across_runs():
    xml = paragraph("雨だ。例", run("えば、寒い。また、", "<w:b/>"), "暗い。")
    manuscript = opened(with_paragraphs(xml, ""))
    [[_, second, third]] = manuscript.passages
    edits = [manuscript.edit(second, 0, 3, "しかし"), manuscript.edit(third, 0, 3, "")]
    runs = docx.Document(io.BytesIO(manuscript.with_edits(edits))).paragraphs[0].runs
    assert [(r.text, r.bold) for r in runs] == [
        ("雨だ。しかし", None),
        ("、寒い。", True),
        ("暗い。", None),
    ]
