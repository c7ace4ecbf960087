"""Markdown, MDX, HTML, LaTeX and reStructuredText. In a case, A and B stand for two sentences."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connective.formats.documents import markdown, rst
from connective.formats.documents.manuscript import Manuscript
from tests.manuscripts import assert_placed, fixed, read

A, B = "雨が降った。", "しかし、出かけた。"

CASES = {
    "markdown": [
        ("---\nt: Ａ\n---\n# Ａ\n\nＡ\nＢ\n\nＡ\n===\n\n```\nＡ\n```\nＢ", "Ａ/Ｂ||Ｂ"),
        ('+++\nt = "Ａ"\n+++\nＡ\n\nＢ', "Ａ//Ｂ"),
        ("> - Ａ\n>   Ｂ\n> - [x] Ａ\n\n1. Ａ\n\n\tＢ", "Ａ/Ｂ||Ａ||Ａ//Ｂ"),
        ("|Ａ|ＡＢ|\n|-|-|\n|Ａ|a\\|b だ。|", "Ａ||Ａ/Ｂ||Ａ||a|b だ。"),
        ("Ａ_しかし_、出かけた。*しかし*、出かけた。__しかし、__出かけた。", "Ａ/Ｂ/Ｂ/Ｂ"),
        ("**Ａ**Ｂ~~Ａ~~Ｂ==Ａ==Ｂ***Ａ***Ｂ", "Ａ/Ｂ/Ａ/Ｂ/Ａ/Ｂ/Ａ/Ｂ"),
        ("空は**「雨」**だ。a_b_c と 2 * 3 だ。", "空は「雨」だ。/a_b_c と 2 * 3 だ。"),
        ("Ａ[しかし][1]、[出かけた](出かけた。)。[1] Ｂ\n\n[1]: http://a.example", "Ａ/Ｂ/Ｂ"),
        ("Ａ&#x3057;かし、出かけた&#12290;&nbsp;R&amp;D は\\*印だ。", "Ａ/Ｂ/R&D は*印だ。"),
        ("Ａ[^1]Ｂ^[ＡＢ]Ａ\n\n[^1]: Ａ\n\n    Ｂ\n[^2]: Ｂ", "Ａ/Ｂ/Ａ||Ａ/Ｂ||Ａ//Ｂ||Ｂ"),
        ("Ａ\n$$\na\n- b\n=\n$$\nＢ\n\\[\nx\n\\]\nＡ\n$$x$$ Ｂ", "Ａ||Ｂ||Ａ||Ｂ"),
        ("Ａ\n\\begin{align}\nx\n\\end{align}\nＢ", "Ａ||Ｂ"),
        (
            "値は $n!$ で $5 か $6 だ。$HOME を見る。また、$PATH も見る。",
            "値は n! で $5 か $6 だ。/$HOME を見る。/また、$PATH も見る。",
        ),
        ("`a。b` と `x?` を使う。`しかし`、は語だ。", "a。b と x? を使う。/`しかし`、は語だ。"),
        (
            'Ａ\n!!! note "題"\n    ＡＢ\n\n??? tip\n\n    Ａ\n\n=== "題"\n\n    Ｂ',
            "Ａ||Ａ/Ｂ||Ａ||Ｂ",
        ),
        ("Ａ\n:::note warn\nＡＢ\n:::\nＢ\n\n/// note | 題\nＡ\n///", "Ａ||Ａ/Ｂ||Ｂ||Ａ"),
        ("> [!NOTE]\n> ＡＢ\n\n> [!info]- 題です\n> Ａ", "Ａ/Ｂ||Ａ"),
        ("```{note}\nＡＢ\n```\nＡ", "Ａ/Ｂ||Ａ"),
        ('Ａ\n{% hint style="info" %}\nＡ{{< br >}}Ｂ\n{% endhint %}', "Ａ||Ａ/Ｂ"),
        ("<details><summary>Ａ</summary>\nＡＢ\n</details>\n\nＡ", "Ａ/Ｂ||Ａ"),
        ("<ruby>雨<rt>あめ</rt></ruby>が降った。<sup>1</sup><b>しかし</b>、出かけた。", "Ａ/Ｂ"),
        ("Ａ\n\n<!-- ＡＢ -->\n\nＢ<!-- Ａ -->Ａ", "Ａ//Ｂ/Ａ"),
        ("Ａ\n\n![Ａ](a.png)\n\nＢ\n\n**題名**\n\nＡ", "Ａ||Ｂ||Ａ"),
        ("雨が\n降った\nＢuse the\nAPI だ。", "雨が降った/Ｂ/use the API だ。"),
        ("> **Note**\n> ＡＢ\n\n**雨**\nが降った。", "Ａ/Ｂ||Ａ"),
        ("用語\n: ＡＢ\n\n・Ａ\n・Ｂ", "Ａ/Ｂ||・Ａ||・Ｂ"),
    ],
    "mdx": [
        ("import A from 'a'\nexport const b = {\n\n c: 'Ａ'\n}\n\nＡ{/* Ａ */}Ｂ", "Ａ/Ｂ"),
        ("Ａ\n\n{/*\nＡ\n\nＢ\n*/}\n\nＢ\n\n<!--\nＡ\n\nＡ\n-->", "Ａ//Ｂ"),
        (
            '<Tabs>\n  <Tab a={{b: "Ａ>"}}\n   c="d">\n    Ａ\n    Ｂ\n  </Tab>\n</Tabs>\nＡ',
            "Ａ/Ｂ||Ａ",
        ),
        ("Ａ<Em on={() => 1}>しかし</Em>、出かけた。{props.n} 個だ。", "Ａ/Ｂ/props.n 個だ。"),
        ("<Note>ＡＢ</Note>\n\n{show && <p>Ａ</p>}", "Ａ/Ｂ"),
    ],
    "html": [
        (
            "<title>Ａ</title><style>p{}</style><h1>Ａ</h1><p>Ａ\n  Ｂ<p>Ａ<script>'Ａ'</script>",
            "Ａ/Ｂ//Ａ",
        ),
        (
            "<ul><li>Ａ<li>ＡＢ</ul><table><tr><td>Ａ<td>Ｂ</table>Ａ<pre>Ａ</pre>Ｂ",
            "Ａ||Ａ/Ｂ||Ａ||Ｂ||Ａ||Ｂ",
        ),
        (
            "<p><ruby>雨<rp>(<rt>あめ<rp>)</ruby>が<del>雪</del>降った。<sup><a>[1]</a></sup>Ｂ",
            "Ａ/Ｂ",
        ),
        ("<p>5 m<sup>2</sup> &lt; <code>a.b!</code> &amp x &#; だ。", "5 m2 < a.b! & x &#; だ。"),
        ("<p>題名<br>Ａ<q>ＡＢ</q>と言う。", "Ａ/「ＡＢ」と言う。"),
        ('<div>Ａ</div><div>Ｂ</div><div class="note">Ａ</div>Ｂ', "Ａ//Ｂ||Ａ||Ｂ"),
        ("<p>雨が<br>降った<br/>風も吹いた。<br>Ｂ<![x]>", "雨が降った/風も吹いた。/Ｂ"),
        ('<p>Ａ<math display="block"><mi>x</mi></math>Ｂ<img alt="Ａ">', "Ａ||Ｂ"),
    ],
    "latex": [
        (
            "\\title{Ａ}\n\\begin{document}\n\\section{Ａ}\nＡ\nＢ\n\nＡ\n\\end{document}\nＡ",
            "Ａ/Ｂ//Ａ",
        ),
        ("雨が% Ａ\n降った。\\cite{a}\\textbf{しかし}、{\\bf 出かけた}。% a\n\nＡ", "Ａ/Ｂ//Ａ"),
        ("雨が\\footnote{ＡＢ}降った。\\label{a}\\noindentＢ", "Ａ/Ｂ||Ａ/Ｂ"),
        ("Ａ\\[x\\]Ｂ\\begin{align*}a&b%\n\\end{align*}Ａ$$x$$Ｂ", "Ａ||Ｂ||Ａ||Ｂ"),
        ("図~\\ref{a}の$n!$は5\\%だ．\\method は\\verb|a%|だ．", "図 1のn!は5%だ．/methodはa%だ．"),
        ("\\begin{itemize}\\item Ａ\\item[a] ＡＢ\\end{itemize}", "Ａ||Ａ/Ｂ"),
        ("\\begin{tabular}{ll}Ａ&Ｂ\\\\\nＡ&Ｂ\\end{tabular}", "Ａ||Ｂ||Ａ||Ｂ"),
        ("\\begin{lstlisting}\n{$Ａ\n\\end{lstlisting}\nＡ\\iffalse Ａ\\fi Ｂ", "Ａ/Ｂ"),
        ("\\newcommand{\\b}[1]{\\begin{a}Ａ}\n\\ruby{雨}{あめ}が\\own[a]{b}{降った}。Ｂ", "Ａ/Ｂ"),
        ("Ａ\\href{http://a.example/%20}{しかし}、出かけた。}Ａ", "Ａ/Ｂ/Ａ"),
        ("\\begin{figure}[t]\\includegraphics[a]{b}\\caption{ＡＢ}\\end{figure}Ａ", "Ａ/Ｂ||Ａ"),
    ],
    "rst": [
        ("Ａ\n============\n\nＡ\nＢ\n\n.. Ａ\n\nＡ\n\n* Ａ\n* Ａ\n  Ｂ", "Ａ/Ｂ//Ａ||Ａ||Ａ/Ｂ"),
        ("Ａ\\ **しかし**\\ 、出かけた。*しかし*、`出かけた <a.html>`_。", "Ａ/Ｂ/Ｂ"),
        ("雨が降った [#]_。[1]_ Ｂ\n\n.. [#] ＡＢ\n.. [1] Ｂ", "Ａ/Ｂ||Ａ/Ｂ||Ｂ"),
        ("``a。`` と :func:`f` と :ref:`雨 <a>` と a_b だ。", "a。 と f と 雨 と a_b だ。"),
        ("Ａ\n\n::\n\n  Ｂ\n\nＢ\n\n.. code-block:: c\n   :linenos:\n\n   Ａ\n\nＡ", "Ａ||Ｂ||Ａ"),
        (
            ".. note:: Ａ\n   Ｂ\n\n.. versionadded:: 2\n   ＡＢ\n\n.. math:: x\n\nＡ",
            "Ａ/Ｂ||Ａ/Ｂ||Ａ",
        ),
        (".. list-table::\n\n   * - Ａ\n     - ＡＢ\n\n.. include:: a.rst\n\nＡ", "Ａ||Ａ/Ｂ||Ａ"),
        ("+------+------+\n|雨が降|雨が降|\n|った。|った。|\n+------+------+\n\nＡ", "Ａ||Ａ||Ａ"),
    ],
}


def filled(text):
    return text.replace("Ａ", A).replace("Ｂ", B)


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        pytest.param(format, *case, id=f"{format}-{number}")
        for format, cases in CASES.items()
        for number, case in enumerate(cases)
    ],
)
def test_only_the_prose_is_read(format, text, expected):
    assert read(filled(text), format) == filled(expected)


@pytest.mark.parametrize(
    ("format", "source", "old", "expected"),
    [
        ("markdown", "**しかし**、", "しかし", "**また**、"),
        ("markdown", "**しかし**、", "しかし、", None),
        ("markdown", "**強い**", "", "また**強い**"),
        ("markdown", "[`x`](a)の", "", "また[`x`](a)の"),
        ("markdown", "しか\nし、", "しかし", "また、"),
        ("html", "<ruby>然<rt>しか</rt></ruby>し、", "然し", None),
        ("html", "<b>強い</b>", "", "また<b>強い</b>"),
        ("latex", "\\emph{強い}", "", "また\\emph{強い}"),
        ("latex", "\\emph{しかし}、", "しかし", "\\emph{また}、"),
        ("rst", " **しかし** 、", "しかし", " **また** 、"),
    ],
)
def test_a_fix_keeps_the_markup_whole(format, source, old, expected):
    result = fixed(f"{A}{source}風だ。", format, old, "また")
    assert result == (expected and f"{A}{expected}風だ。")


def test_a_fix_keeps_a_drawn_table_in_line():
    table = f"+{'-' * 30}+\n|{A}{B}|\n+{'-' * 30}+\n"
    assert fixed(table, "rst", "しかし", "また") is None
    assert fixed(table, "rst", "しかし", "そして") == table.replace("しかし", "そして")


@pytest.mark.parametrize(
    ("format", "comment"),
    [
        *((format, "<!-- off -->") for format in ("plain", "markdown", "mdx", "html")),
        ("mdx", "{/* off */}"),
        ("latex", "% off"),
        ("rst", ".. off"),
    ],
)
def test_a_comment_has_its_span_and_breaks_no_joint(format, comment):
    text = f"{comment}\r\n\r\n{A}\r\n\r\n{comment}\r\n\r\n{B}\r\n\r\n{comment}"
    manuscript = Manuscript.from_text(text, format=format)
    assert [(text[c.start : c.end], c.text) for c in manuscript.comments] == [(comment, "off")] * 3
    assert len(manuscript.passages) == 1


@pytest.mark.parametrize(
    ("format", "text", "reason"),
    [
        ("markdown", "    ＡＢ", "indented"),
        ("markdown", "$$\n\nＡ\n\n$$", "formula"),
        ("html", "<pre>ＡＢ", "<pre>"),
        ("html", "<p>Ａ<a href='ＡＢ", "never closes"),
        ("latex", "$ ＡＢ", "formula"),
        ("latex", "{" * 2000 + "Ａ", "too deeply"),
        ("rst", ".. own::\n\n   ＡＢ", "own"),
        ("rst", "+-" * 60 + "+\n|Ａ|", "50 columns"),
        ("rst", "* Ａ\n" * 5001, "5,000 lines"),
        ("markdown", "^[" * 9 + "Ａ" + "]" * 9, "too intricate"),
        ("rst", "- " * 500 + "Ａ", "too deeply"),
    ],
    ids=lambda value: value[:10],
)
def test_prose_that_is_passed_over_is_reported(format, text, reason):
    manuscript = Manuscript.from_text(filled(text), format=format)
    [skipped] = manuscript.skipped
    assert reason in skipped.reason.en and A in manuscript.text[skipped.start : skipped.end]


def test_a_long_file_is_read_in_chunks_to_the_same_result(monkeypatch):
    text = filled("Ａ\nＢ\n\n- Ａ\n\n  Ｂ\n\n```\nＡ\n\nＡ\n```\n\n!!! note\n    Ａ\n\n") * 9
    whole = Manuscript.from_text(text, "a.md").passages
    monkeypatch.setattr(markdown, "_CHUNK_CHARACTERS", 30)
    assert Manuscript.from_text(text, "a.md").passages == whole


@pytest.mark.parametrize("format", CASES)
@settings(max_examples=120, deadline=None, derandomize=True)
@given(data=st.data())
def test_cut_and_mixed_markup_keeps_every_place(format, data):
    texts = st.sampled_from([text for text, _ in CASES[format]])
    cuts = data.draw(st.lists(st.tuples(texts, st.integers(0, 50), st.integers(1, 40)), max_size=5))
    text = filled("".join(text[start : start + length] for text, start, length in cuts))
    opening = "<p>晴れた。</p>\n" if format == "html" else "晴れた。\n\n"
    manuscript = Manuscript.from_text(opening + text, format=format)
    assert_placed(manuscript)
    if "\\begin{document}" not in text:  # or what comes before it is a preamble
        assert manuscript.passages[0][0].text == "晴れた。"


def test_a_long_rst_file_is_read_in_chunks_to_the_same_result(monkeypatch):
    table = "====== ==\n雨だ。 a\n\n風だ。 b\n====== ==\n\n"
    text = (
        filled(f"題\n==\n\nＡ\n\nＢ::\n\n> Ａ\n\n* Ａ\n\n  Ｂ\n\n{table}.. note::\n\n   Ａ\n\n") * 3
    )
    whole = Manuscript.from_text(text, "a.rst").passages
    monkeypatch.setattr(rst, "_CHUNK_LINES", 1)
    assert Manuscript.from_text(text, "a.rst").passages == whole and len(whole) == 15
