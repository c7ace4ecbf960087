import subprocess
import sys
from pathlib import Path

import pytest

from connective.errors import TsunagiError
from connective.formats.documents.blocks import Edit
from connective.formats.documents.manuscript import Manuscript
from connective.formats.documents.reading import read_documents
from connective.formats.documents.registry import SUFFIXES
from connective.inventories.inventory import shipped_inventory
from connective.pairs.mining import MiningRules, mine
from tests.manuscripts import assert_placed, outline

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    "name",
    [
        *("control.txt", "citation-after-stop.txt", "emoji-after-stop.md", "footnote-text.md"),
        *("footnotes.docx", "mkdocs-admonition.md", "strict.docx", "null-relationship.docx"),
        "tracked-paragraph-mark.docx",
    ],
)
def test_three_sentences_running_open_with_one_word(name):
    manuscript = Manuscript.read(CASES / name)
    assert_placed(manuscript)
    assert [s.text.startswith("また、") for s in manuscript.passages[-1]] == [
        False,
        True,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mdx-comment.mdx", "この装置は電池だけで動く。//本体は片手で持てるほど軽い。"),
        ("math-block.md", "面積は次の式で求められる。||ただし、半径は正の数とする。"),
        ("eq-ruby.docx", "この装置は電池だけで動く。/また、本体は片手で持てるほど軽い。"),
        (
            "footnote-definitions.md",
            "この装置は電池で動き、軽く、雨に強い。||単三電池 2 本で動く。"
            "||また、重さは 200 g である。||水深 1 m まで耐える。",
        ),
    ],
)
def test_what_is_a_sentence(name, expected):
    assert outline(Manuscript.read(CASES / name)) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("aozora-warichu", {"一行は港に着いて": "しかし"}),
        ("ascii-period", {"提案手法は": "しかし", "測定した値を": "ただし"}),
        ("ellipsis-end", {"昨日は": "しかし"}),
        ("exclaim-in-name", {"私は毎朝": "しかし"}),
        ("fullwidth-stop-digit", {"２回目は": "しかし"}),
        ("heading-no-stop", {"点検は": "ただし"}),
        ("narrow-wrap", {"私たちは毎年夏になると山の小屋で": "しかし"}),
        ("quoted-with-to", {"窓を": "しかし", "これで": "しかし", "彼は": "しかし"}),
        ("straight-quotes", {"店長は": "そして"}),
        ("stray-closer", {"朝から": "しかし", "会場は": "そして"}),
        (
            "title-brackets",
            {"展覧会では絵画《睡蓮》": "しかし", "隣の部屋には大作《ひまわり》": "そして"},
        ),
    ],
)
def test_mining_gives_whole_sentences(name, expected):
    inventory = shipped_inventory()
    pairs = mine(read_documents([CASES / f"{name}.txt"]), inventory, inventory, MiningRules())
    for pair, (start, word) in zip(pairs, expected.items(), strict=True):
        assert (pair.first[: len(start)], pair.connective) == (start, word)


@pytest.mark.parametrize("path", sorted(CASES.iterdir()), ids=lambda path: path.name)
def test_checking_and_mining_see_the_same_sentences(path):
    [document] = read_documents([path])
    mined = [text for block in document.blocks for text in block.sentence_texts()]
    assert mined == [s.text for passage in Manuscript.read(path).passages for s in passage]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_empty_file_is_an_empty_text(tmp_path, suffix):
    (file := tmp_path / f"a{suffix}").touch()
    manuscript = Manuscript.read(file)
    assert (manuscript.passages, manuscript.with_edits([])) == ([], b"")
    assert [list(document.paragraphs) for document in read_documents([file])] == [[]]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932", "euc_jp", "iso2022_jp"]
)
def test_edits_keep_the_encoding_and_line_ends(encoding):
    text = "<p>皿は安い。例えば、鍵は高い。\r\n例えば、本も高い。</p>\r\n"
    manuscript = Manuscript.from_bytes(text.encode(encoding), "a.html")
    edits = [manuscript.edit(s, 0, 3, "また") for s in manuscript.passages[0][1:]]
    assert manuscript.with_edits(edits) == text.replace("例えば", "また").encode(encoding)
    assert [manuscript.place_of(edit.start) for edit in edits] == [(1, 9), (2, 1)]


@pytest.mark.parametrize(
    ("encoding", "rare"),
    [
        ("euc_jis_2004", "①".encode("euc_jis_2004")),
        ("euc_jp", b"\x8f\xb0\xa1"),  # JIS X 0212, which euc_jis_2004 would write in two bytes
        ("cp932", b"\xfb\xfc"),  # one of the two codes of 髙
        ("iso2022_jp", b"\x1b$@0!\x1b(B"),  # an older escape than the one that Python writes
    ],
)
def test_edits_keep_rare_characters_as_they_were_stored(encoding, rare):
    def stored(word):
        text = f"の話をする。\n\n皿は安いと思う。{word}、鍵は高いと思う。\n"
        return rare + text.encode(encoding)

    manuscript = Manuscript.from_bytes(stored("例えば"), "a.md")
    edit = manuscript.edit(manuscript.passages[-1][-1], 0, 3, "また")
    assert manuscript.with_edits([edit]) == stored("また")


@pytest.mark.parametrize("encoding", ["euc_jp", "iso2022_jp"])
def test_a_character_that_the_files_own_encoding_lacks_is_refused(encoding):
    manuscript = Manuscript.from_bytes("皿は安いと思う。鍵は高いと思う。".encode(encoding), "a.md")
    with pytest.raises(TsunagiError, match="can't hold ①"):
        manuscript.with_edits([Edit(0, 1, "①")])


@pytest.mark.parametrize("name", ["a.adoc", "a.re", "a.org", "a.py", "Makefile"])
def test_a_format_with_no_reader_is_plain_text_that_is_never_edited(name):
    text = "# 題\n\n皿は安い。例えば、鍵は高い。"
    for manuscript in Manuscript.from_text(text, name), Manuscript.from_bytes(text.encode(), name):
        assert (manuscript.format, manuscript.is_format_known) == ("plain", False)
        assert manuscript.edit(manuscript.passages[0][1], 0, 3, "また") is None


@pytest.mark.parametrize(
    ("name", "text", "is_put"),
    [
        *(("a.md", "@[[鍵]]は高い。", True), ("a.md", "@{ref}`鍵`は高い。", True)),
        *(("a.md", "> @鍵は高い。", False), ("a.txt", "> @鍵は高い。", False)),
        *(("a.tex", "@\\emph{鍵}は高い。", True), ("a.tex", "\\own@{鍵は高い。}", False)),
        *(("a.rst", "@`鍵`_ は高い。", True), ("a.rst", "@鍵_ は高い。", False)),
        *(("a.rst", "  @鍵は高い。", False), ("a.html", "<blockquote>@鍵は高い。", False)),
    ],
)
def test_a_word_may_be_put_before_protected_source_but_not_in_it(name, text, is_put):
    manuscript = Manuscript.from_text(text.replace("@", ""), name)
    at = text.index("@")
    edit = manuscript.edit(manuscript.passages[0][0], 0, 0, "また、")
    assert edit == (Edit(at, at, "また、") if is_put else None)


@pytest.mark.parametrize(
    ("name", "inclusion"),
    [
        *(("a.tex", command) for command in ("\\input{b/c}", "\\input b/c", "\\import{b/}{c}")),
        ("a.rst", ".. include:: b/c\n   :start-line: 2"),
        *(("a.md", tag) for tag in ("{% include b/c %}", "```{include} b/c\n```", '--8<-- "b/c"')),
        ("a.html", '<!--#include file="b/c" -->'),
    ],
)
def test_an_inclusion_is_listed_with_its_place(name, inclusion):
    manuscript = Manuscript.from_text(f"雨だ。\n\n{inclusion}\n", name)
    [found] = manuscript.inclusions
    assert (found.target, manuscript.place_of(found.start)) == ("b/c", (3, 1))


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("雨だ。x < 3 だ。", "plain"),
        ("**雨**だ。", "markdown"),
        ("# 題\n\\begin{align}x\\end{align}", "markdown"),
        ("<p>雨だ。</p>", "html"),
        ("雨だ\\cite{a}。", "latex"),
        (".. note:: **雨**だ。", "rst"),
    ],
)
def test_the_format_of_pasted_text_is_guessed(text, format):
    assert Manuscript.from_text(text).format == format


def test_a_page_may_have_more_markup_than_a_text_may_have_characters():
    page = f"<script>{'x' * 300_000}</script><p>雨だ。"
    assert outline(Manuscript.from_text(page, "a.html")) == "雨だ。"
    with pytest.raises(TsunagiError, match="200,000"):
        Manuscript.from_text("雨" * 200_001, "a.html")


def test_plain_text_loads_no_parser_and_no_torch():
    program = (
        "import sys; from connective.formats.documents.manuscript import Manuscript;"
        "Manuscript.from_text('a').passages;"
        "print({'torch', 'markdown_it', 'lxml', 'docutils', 'pylatexenc'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
