"""What `check --fix` and the page's download do to a Word file."""

import io
import random
import re
from itertools import count, pairwise

import docx
import pytest
from lxml import etree

from connective.checker.checking import Check
from connective.checker.configuration import Configuration
from connective.checker.editing import WordDraft
from connective.formats.documents.blocks import Edit
from connective.formats.documents.manuscript import Manuscript
from connective.inventories.inventory import shipped_inventory
from tests.manuscripts import outline
from tests.office_files import BODY
from tests.word_documents import (
    BOLD,
    DATA,
    NOTE,
    RAISED,
    W,
    control,
    document,
    field,
    formula,
    inserted,
    paragraph,
    rubies,
    run,
    shown,
    style,
    table,
    text_box,
    tokens,
    unzipped,
)

HOUSE_STYLE = Configuration.of({"style": {"preset": "公用文"}}).without_model()
PICTURE = "<w:r><w:drawing/></w:r>"


def report_of(manuscript):
    return Check(manuscript, HOUSE_STYLE, shipped_inventory()).report()


def fixed(content):
    manuscript = Manuscript.from_bytes(content, "a.docx")
    return manuscript.with_edits(report_of(manuscript).fixes)


def drafted(content, edits):
    """As the page would send it after these edits."""
    source = text = WordDraft.of(content, "a.docx").text
    changes, shift = [], 0
    for start, end, new in edits:
        text = text[: start + shift] + new + text[end + shift :]
        changes.append(Edit(start + shift, start + shift + len(new), source[start:end]))
        shift += len(new) - (end - start)
    draft = WordDraft.of(content, "a.docx", text, changes)
    assert draft.changes == changes
    return draft


def typed(content, marked):
    """`marked` is the text with each edit as [old>new]."""
    edits, source = [], ""
    for kept, old, new in re.findall(r"([^\[]*)\[([^>]*)>([^\]]*)\]", marked):
        source += kept + old
        edits.append(Edit(len(source) - len(old), len(source), new))
    assert WordDraft.of(content, "a.docx").text == source + marked.rpartition("]")[2]
    return drafted(content, edits)


def p(*runs):
    return paragraph(*runs)


def bold(text):
    return run(text, BOLD)


CARRIED = [
    (
        p("雨だ。", bold("また"), "、寒い。"),
        "雨だ。[また>そのため]、寒い。",
        "雨だ。*そのため*、寒い。¶",
    ),
    (
        p("雨だ。", bold("ため"), "、寒い。"),
        "雨だ。[ため>そのため]、寒い。",
        "雨だ。*そのため*、寒い。¶",
    ),
    (p(bold("雨だ。"), "寒い。"), "雨だ。[>また、]寒い。", "*雨だ。*また、寒い。¶"),
    (p("雨だ。", bold("風"), "もだ。"), "雨だ。[>また、]風もだ。", "雨だ。また、*風*もだ。¶"),
    (p(bold("雨"), "だ。"), "雨[>水]だ。", "*雨水*だ。¶"),
    (p("雨だ。", NOTE), "雨だ。[>風だ。]", "雨だ。†風だ。¶"),
    (p("雨だ。", NOTE), "雨[だ。>だった。風だ。]", "雨だった。†風だ。¶"),
    (p("雨だ。", NOTE, "寒い。"), "雨だ。[>また、]寒い。", "雨だ。†また、寒い。¶"),
    (p("雨だ。", NOTE, "寒い。"), "雨だ。[>\n]寒い。", "雨だ。†¶寒い。¶"),
    (p("雨だ。", run("1)", RAISED)), "雨だ。1)[>風だ。]", "雨だ。^1)^風だ。¶"),
    (p("雨だ。", run("1)", RAISED)), "雨だ。1[>2])", "雨だ。^12)^¶"),
    (p("図", field("REF a", "1")), "図1[>だ。]", "図{1}だ。¶"),
    (p(field("REF a", "図1"), "だ。"), "[>また、]図1だ。", "また、{図1}だ。¶"),
    (p("雨だ。", field("REF a", "図1"), "だ。"), "雨だ。[図1だ。>]", "雨だ。¶"),
    (p(bold("雨だ。寒い。")), "雨だ。[>\n\t]寒い。", "*雨だ。*¶→*寒い。*¶"),
    (p("雨だ。") + p(bold("寒い。")), "雨だ。[\n>]寒い。", "雨だ。*寒い。*¶"),
    (p("雨だ。", "<w:r><w:br/></w:r>", "寒い。"), "雨だ。[\n>]寒い。", "雨だ。寒い。¶"),
    (table(p("左"), p(), p(), p("右")), "左\n\n[>中]\n右", "左¶|¶|中¶|右¶|"),
    (table(p("左"), p("右")), "左[>\n下]\n右", "左¶下¶|右¶|"),
    (table(p("左"), p("右")), "左\n[>上\n]右", "左¶|上¶右¶|"),
    (p("雨") + p("風") + table(p("左")), "雨\n[風\n>]左", "雨¶左¶|"),
    (p(control(run("雨だ。"))), "雨だ。[>\n風だ。]", "雨だ。↵風だ。¶"),
]


@pytest.mark.parametrize("is_tracked", [False, True])
@pytest.mark.parametrize(("xml", "marked", "expected"), CARRIED, ids=[c[1] for c in CARRIED])
def test_an_edit_is_carried_into_the_file(xml, marked, expected, is_tracked):
    content = document(xml, is_tracked=is_tracked)
    draft = typed(content, marked)
    written = draft.written_into(content)
    assert shown(written) == expected and draft.caveats() == []
    assert shown(written, "rejected") == (shown(content) if is_tracked else expected)


@pytest.mark.parametrize(
    ("xml", "text", "expected"),
    [
        (
            p("雨だ。", bold("また"), "、寒い。"),
            "雨だ。そのため、寒い。",
            "雨だ。*そのため*、寒い。¶",
        ),
        (p("雨だ。", NOTE), "雪だ。風だ。", "雪だ。†風だ。¶"),
        (p("雨だ。", NOTE), "風だ。雨だ。\n雪だ。", "風だ。雨だ。†¶雪だ。¶"),
        (table(p(), p(), p("右"), p(), p()), "左\n\n右\n\n端", "左¶|¶|右¶|¶|端¶|"),
    ],
)
def test_a_text_that_comes_without_its_changes_is_compared(xml, text, expected):
    content = document(xml)
    assert shown(WordDraft.of(content, "a.docx", text).written_into(content)) == expected


@pytest.mark.parametrize(
    ("xml", "marked", "caveat", "expected"),
    [
        (table(p("左"), p("右")), "左[\n>]右", "Line 1: The line break", "左¶|右¶|"),
        (p("雨") + p(PICTURE) + p("風"), "雨\n[\n>]風", "Line 2: The line break", "雨¶¶風¶"),
        (p("雨") + p(formula("x+1")), "雨\nx+[1>2]", "Line 2: An edited formula", "雨¶x+2¶"),
        (p("雨だ。風だ。", NOTE), "雨だ。[風だ。>]", "had a note's mark", "雨だ。†¶"),
        (p(rubies("装置")[0]), "装[置>備]", "loses its ruby", "装備¶"),
        (p(field("REF a", "図1")), "図[1>2]", "may put the old text back", "{図2}¶"),
        (p("雨"), "雨[>\f風]", "control characters", "雨風¶"),
    ],
)
def test_an_edit_that_cant_be_carried_as_it_is_has_a_caveat(xml, marked, caveat, expected):
    draft = typed(content := document(xml), marked)
    [said] = draft.caveats()
    assert caveat in said.en and shown(draft.written_into(content)) == expected


@pytest.mark.parametrize(
    ("marked", "styles"),
    [
        ("題\n引用[>\n続き]\n本文", ["H", "Q", "Q", ""]),
        ("題[>\n前文]\n引用\n本文", ["H", "Q", "Q", ""]),
        ("題[\n>]引用\n本文", ["H", ""]),
        ("[題\n>]引用\n本文", ["Q", ""]),
        ("題[\n引用>]\n本文", ["H", ""]),
    ],
)
def test_paragraphs_keep_their_styles_through_enter_and_delete(marked, styles):
    blocks = paragraph("題", properties=style("H")), paragraph("引用", properties=style("Q"))
    content = document(*blocks, p("本文"))
    ends = [t for t in tokens(typed(content, marked).written_into(content)) if t.text == "¶"]
    assert [end.formatting.removeprefix("pStyle") for end in ends] == styles


def test_a_fix_inside_anothers_insertion_is_our_own_change():
    written = fixed(document(p("雨だ。", inserted(bold("寒い。但し、乾く。")))))
    [paragraph] = etree.fromstring(unzipped(written)[BODY]).iter("{*}p")
    changes = [
        (etree.QName(each).localname, each.get(f"{{{W}}}author"), "".join(each.itertext()))
        for each in paragraph.iter("{*}ins", "{*}del")
    ]
    assert changes == [
        ("ins", "佐藤", "寒い。但し"),
        ("del", "Tsunagi", "但し"),
        ("ins", "Tsunagi", "ただし"),
        ("ins", "佐藤", "、乾く。"),
    ]
    assert shown(written) == "雨だ。*寒い。ただし、乾く。*¶"


@pytest.mark.parametrize("is_tracked", [False, True])
def test_a_text_boxs_second_copy_and_a_controls_data_follow(is_tracked):
    text = "雨だ。但し、暖かい。"
    blocks = p(text_box(p(text))), p(control(run(text)))
    written = fixed(document(*blocks, data=text, is_tracked=is_tracked))
    assert (
        shown(written)
        == shown(written, branch="Fallback")
        == "雨だ。ただし、暖かい。¶¶雨だ。ただし、暖かい。¶"
    )
    assert "<b>雨だ。ただし、暖かい。</b>" in unzipped(written)[DATA].decode()


def test_a_control_that_shows_the_documents_title_changes_the_title():
    binding = (
        """<w:dataBinding w:prefixMappings="xmlns:a='http://purl.org/dc/elements/1.1/' """
        """xmlns:b='http://schemas.openxmlformats.org/package/2006/metadata/core-properties'" """
        """w:xpath="/b:coreProperties[1]/a:title[1]" w:storeItemID="{6C3C8BC8}"/><w:text/>"""
    )
    written = fixed(document(control(p("雨だ。但し、暖かい。"), binding)))
    assert docx.Document(io.BytesIO(written)).core_properties.title == "雨だ。ただし、暖かい。"


NOT_PROSE = [
    *(p("雨だ。", ruby, "、暖かい。") for ruby in rubies("但し")),
    p("雨だ。", field("REF a", "但し、暖かい。")),
    p("雨だ。", f'<w:fldSimple w:instr="REF a">{run("但し、暖かい。")}</w:fldSimple>'),
    p("雨だ。", f'<w:hyperlink w:anchor="a">{run("但し、暖かい。")}</w:hyperlink>'),
    p("雨だ。", run("但し", style("V")), "、暖かい。"),
    p("雨だ。", run("但し", '<w:rFonts w:ascii="Consolas"/>'), "、暖かい。"),
    *(paragraph("雨だ。但し、暖かい。", properties=style(key)) for key in "QBS"),
    *(
        p(control(run("雨だ。但し、暖かい。"), kind))
        for kind in ("<w:showingPlcHdr/>", "<w:dropDownList/>")
    ),
]


@pytest.mark.parametrize("xml", NOT_PROSE, ids=range(len(NOT_PROSE)))
def test_only_prose_is_fixed_in_the_file_or_on_the_page(xml):
    content = document(xml, p("風だ。但し、弱い。"))
    assert shown(fixed(content)) == shown(content).replace("但し、弱い", "ただし、弱い")
    draft = drafted(content, [Edit(0, 0, "夜だ。")])
    assert [draft.text[end:] for _, end, _ in report_of(draft.as_manuscript()).fixes] == [
        "、弱い。"
    ]


def test_no_word_is_put_at_the_head_of_a_quotation():
    content = document(p("雨だ。"), paragraph("寒い。", properties=style("Q")), p("暗い。"))
    manuscript = Manuscript.from_bytes(content, "a.docx")
    edits = [manuscript.edit(sentence, 0, 0, "また、") for sentence in manuscript.passages[0]]
    assert [bool(edit) for edit in edits] == [True, False, True]


def test_the_page_reads_an_edited_text_as_it_would_read_the_download():
    heading = paragraph("題は雨だ。", properties=style("H"))
    content = document(
        heading, p("雨だ。", run("1)", RAISED)), table(p("左だ。"), p(), p("右だ。"))
    )
    marked = (
        "題は[雨>雪]だ。[>\n夜だ。]\n雨だ。1)[>風だ。]\n[左>上]だ。[>\n下だ。]\n[>中だ。]\n右だ。"
    )
    draft = typed(content, marked)
    expected = "夜だ。//雨だ。/風だ。||上だ。//下だ。||中だ。||右だ。"
    assert outline(draft.as_manuscript()) == expected
    assert outline(Manuscript.from_bytes(draft.written_into(content), "a.docx")) == expected


class Generator:
    """No kanji comes twice, so each can be found again after the edits."""

    def __init__(self, seed):
        self.random, self.numbers, self.data = random.Random(seed), count(1), None
        self.has_revisions = seed % 3 == 0

    def words(self):
        kanji = "".join(chr(0x7000 + next(self.numbers)) for _ in range(self.random.randint(1, 4)))
        return kanji + self.random.choice(["", "だ。", "だ。但し、"])

    def run(self):
        return run(self.words(), self.random.choice(["", "", BOLD, "<w:i/>", RAISED, style("V")]))

    def bound(self):
        if self.data is not None:
            return control(self.run(), "")
        self.data = self.words()
        return control(run(self.data))

    def inline(self, depth):
        number = next(self.numbers)
        kinds = [self.run] * 8 + [
            lambda: NOTE,
            lambda: PICTURE,
            lambda: f"<w:r><w:t>{self.words()}</w:t><w:tab/><w:br/><w:t>{self.words()}</w:t></w:r>",
            lambda: f"<w:hyperlink>{self.run()}{self.run()}</w:hyperlink>",
            lambda: (
                f'<w:bookmarkStart w:id="{number}"/>{self.run()}<w:bookmarkEnd w:id="{number}"/>'
            ),
            lambda: field("REF bookmark", self.words()),
            lambda: f'<w:fldSimple w:instr="REF a">{self.run()}</w:fldSimple>',
            lambda: self.random.choice(rubies(self.words())),
            lambda: formula(self.words()) if depth else self.bound(),
            lambda: self.run() if depth else text_box(self.paragraphs(depth + 1)),
        ]
        if self.has_revisions:
            gone = "<w:r><w:delText>a</w:delText></w:r>"
            deleted = f'<w:del w:id="{number}" w:author="佐藤">{gone}</w:del>'
            kinds += [lambda: inserted(self.run() + self.run(), number), lambda: deleted]
        return self.random.choice(kinds)()

    def paragraphs(self, depth=0):
        styles = ["", "", "", style("H"), style("Q"), '<w:jc w:val="center"/>']
        return "".join(
            paragraph(
                *(self.inline(depth) for _ in range(self.random.randint(0, 4))),
                properties=self.random.choice(styles),
            )
            for _ in range(self.random.randint(1, 3))
        )

    def documents(self):
        """The same one, untracked and tracked."""
        blocks = (
            self.paragraphs(),
            table(self.paragraphs(1), p(), self.paragraphs()),
            self.paragraphs(),
        )
        note = p("<w:r><w:footnoteRef/></w:r>", self.run())
        return [document(*blocks, note=note, data=self.data, is_tracked=t) for t in (False, True)]

    def edits(self, text):
        starts = sorted(self.random.sample(range(len(text) + 1), min(len(text), 6)))
        for start, limit in pairwise([*starts, len(text) + 1]):
            end = min(limit - 1, start + self.random.choice([0, 0, 1, 2, 5, 12]))
            yield Edit(
                start, end, self.random.choice(["", "あ", "ああ。あ", "\n", "あ\nあ", "\n\n"])
            )


def texts(found, among):
    return [token.text for token in found if token.text in among]


def assert_sound(written):
    """What Word would call damage."""
    parts = unzipped(written)
    body = etree.fromstring(parts[BODY])
    ids = [
        change.get(f"{{{W}}}id")
        for change in body.iter("{*}ins", "{*}del")
        if change.get(f"{{{W}}}author") == "Tsunagi"
    ]
    assert len(ids) == len(set(ids))
    for path in "//w:r/w:r", "//w:del//w:t", "//w:delText[not(ancestor::w:del)]", "//w:p/w:p":
        assert not body.xpath(path, namespaces={"w": W}), path
    for path in "//w:tc[not(w:p)]", "//w:pPr[preceding-sibling::*]", "//w:r[not(*)]", "//w:p/w:t":
        assert not body.xpath(path, namespaces={"w": W}), path
    for ours in "accepted", "rejected":
        assert shown(written, ours) == shown(written, ours, "Fallback")
        steps = "".join(texts(tokens(written, ours), ("<begin>", "<separate>", "<end>")))
        assert re.fullmatch("(<begin>(<separate>)?<end>)*", steps)
    bound = [t.text for t in tokens(written) if "sdt" in t.within and len(t.text) == 1]
    data = etree.fromstring(parts[DATA])[0].text or ""
    assert data == "None" or data.replace("\n", "") in "".join(bound)


@pytest.mark.parametrize("seed", range(40))
def test_any_edits_of_any_document_leave_the_rest_as_it_was(seed):
    generator = Generator(seed)
    untracked, tracked = generator.documents()
    source = WordDraft.of(tracked, "a.docx").text
    edits = list(generator.edits(source))
    draft, before = drafted(tracked, edits), tokens(tracked)
    kept = {"<tc>", "</tc>", "<tbl>", "<footnoteReference>", "<footnoteRef>", "<drawing>"}
    kept |= {"<bookmarkStart>", "<bookmarkEnd>", "<txbxContent>", "<sdtContent>", "<sectPr>"}
    caveats = " ".join(caveat.en for caveat in draft.caveats())
    results = [draft.written_into(content) for content in (untracked, tracked)]
    for written in results:
        assert_sound(written)
        after = tokens(written)
        assert texts(after, kept) == texts(before, kept)
        text = WordDraft.of(written, "a.docx").text
        if "line break" not in caveats and "<txbxContent>" not in texts(before, kept):
            assert text == draft.text
        if "ruby" not in caveats and "formula" not in caveats:
            kanji = {character for character in draft.text if "\u7000" <= character <= "\u7fff"}
            assert [t for t in after if t.text in kanji] == [t for t in before if t.text in kanji]
    assert tokens(results[1], "rejected") == before
    assert [t.text for t in tokens(results[0])] == [t.text for t in tokens(results[1])]
    assert (b"Tsunagi" in unzipped(results[0])[BODY]) <= generator.has_revisions


@pytest.mark.parametrize("seed", range(20))
def test_fixing_any_document_changes_only_the_word_and_only_in_prose(seed):
    untracked, tracked = Generator(seed).documents()
    before = tokens(tracked)
    assert tokens(fixed(tracked), "rejected") == before
    for written in fixed(untracked), fixed(tracked):
        assert_sound(written)
        after = iter(tokens(written))
        is_in_field = False
        for number, old in enumerate(before):
            is_in_field = old.text == "<begin>" or (is_in_field and old.text != "<end>")
            if (new := next(after)) != old:
                assert (old.text, new.text, next(after).text) == ("但", "た", "だ")
                assert new.formatting == old.formatting != "rStyleV" and not is_in_field
                assert next(after).text == "し"
                after = iter([before[number + 1], *after])  # its し went with it
        assert next(after, None) is None
