"""`check --fix` on generated documents changes all of their prose, and nothing else.

In a block, Ｐ is a sentence that must be fixed, Ｋ is the same sentence where it must be kept, and
every other サーバ must be kept too. A wrapper holds other blocks at its @.
"""

import random
import re
from textwrap import indent

import lxml.html
import pytest
from docutils import core, nodes
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from pylatexenc import latexwalker

from connective.formats.documents.registry import FORMATS

WRITTEN, FIXED = "まずサーバを止めます。", "まずサーバーを止めます。"
DOCUMENTS = 25

SITES = [
    "{% highlight js %}\n// Ｋ\n\nconst サーバ = 1; // Ｋ\n{% endhighlight %}",
    "{%- raw -%}\n\nＫ\n\n{%- endraw -%}",
    "{{< highlight go >}}\nＫ\n\nＫ\n{{< /highlight >}}",
    '{{% quote by="Ｋ" %}}Ｋ{{% /quote %}}',
    "{% quote(by='a') %}\nＫ\n{% end %}",
    "{# Ｋ\n\nＫ #}",
    'Ｐ値は{{ site["サーバ"] | f({"a": "サーバ"}) }}です。Ｐ',
    "Ｐ詳細は[[サーバの設定|サーバの節]]にあります。",
    "<% if サーバ # Ｋ %>",
    "Ｐ値は\\(サーバ\\)です。Ｐ",
    "値は サーバ_id と user_サーバ と ~/サーバ/log と サーバ/設定.md にあります。Ｐ",
]
INLINE_HTML = [
    "Ｐまず<ruby>サーバ<rt>server</rt></ruby>を止めます。Ｐ",
    "彼は<q>Ｋ</q>と言います。<code>サーバ</code>と<cite>サーバの本</cite>です。Ｐ",
    '<a href="#サーバ">サーバの節</a>を見ます。<a href="a.html" title="Ｋ">Ｐ</a>',
    '値は<span translate="no">サーバ</span>と<x-term>サーバ</x-term>です。<b>Ｐ</b>',
]
MARKDOWN = [
    *("Ｐ", "Ｐ\nＰ", "**Ｐ**Ｐ", "- Ｐ\n- Ｐ\n\n***", "## Ｋ", "Ｋ\n===", "```js\n// Ｋ\n```"),
    "|Ｐ|`サーバ`|\n|-|-|\n|Ｐ|Ｐ|",
    "[Ｐ](サーバ.md)[サーバの節](#サーバ)と![Ｋ](サーバ.png)を見ます。",
    "[サーバ]と[本][サーバ]と[サーバの本][]を見ます。Ｐ\n\n[サーバ]: a.md",
    "Ｐ[^サーバ]\n\n[^サーバ]: Ｐ\n\n***",
    "Ｐ{ref}`サーバ`と$サーバ$と #サーバ を見ます。",
    "> Ｋ\nＫ",
    "Ｐ^[Ｐ]",
    "`{{` で始めます。Ｐ`}}` で閉じます。",
    "```\n{% for a in b %} <?php\n```\n\nＰ\n\n```\n{% endfor %} ?>\n```",
    "> [!NOTE]\n> Ｐ",
    "まず｜サーバ《server》を止めます。まず[サーバ]{server}を止めます。Ｐ",
    *INLINE_HTML,
]
BLOCKS = {
    "markdown": [
        *MARKDOWN,
        *SITES,
        "[Ｐ]({{ site.url }}/サーバ/)を見ます。Ｐ\n\n[a]: {{ site.url }}/サーバ/ 'Ｋ'",
        "まず{サーバ|server}を止めます。",
        "<details><summary>例</summary>\n```js\n// Ｋ\n```\nＰ\n</details>",
        "<div><pre>\n\nＫ\n\n</pre></div>",
    ],
    "mdx": [
        *MARKDOWN,
        *("{/* Ｋ */}", '<Chart title="Ｋ" />', "Ｐ値は{サーバ}と<Term>サーバ</Term>です。"),
    ],
    "html": [
        *("<p>Ｐ</p>", "<ul><li>Ｐ<li>Ｐ</ul>", "<h2 id='サーバ'>Ｋ</h2>", "<pre>Ｋ</pre>"),
        *("<script>// Ｋ</script>", "<!-- Ｋ -->", "<xmp>Ｋ</xmp>", "<p><?php $a->b('Ｋ') ?></p>"),
        "<script>a = '{{['</script><p>Ｐ</p><script>b = {c: {d: ']'}}</script>",
        '<p><font face="Courier New">Ｋ</font><span style="font-family: Consolas">Ｋ</span></p>',
        *(f"<p>{block}</p>" for block in (*INLINE_HTML, *SITES)),
    ],
    "latex": [
        *("Ｐ", "Ｐ% Ｋ\nＰ", "\\emph{Ｐ}{\\bf Ｐ}\\footnote{Ｐ}", "\\section{Ｋ}\\label{サーバ}"),
        "\\begin{code}\nmsg = $ } % Ｋ\nＫ\n\\end{code}",
        "\\begin{pythoncode}\nＫ\n\\end{pythoncode}",
        "\\begin{verbatim}\nＫ\n\\end{verbatim}",
        "\\ref{サーバ}と\\verb|サーバ|と\\texttt{サーバ}と$サーバ$を見ます。Ｐ",
        "\\own[サーバの値]{Ｋ}\n{Ｋ}Ｐ",
        "\\hyperref[サーバの節]{Ｋ}\\href{http://a.example/%20}{Ｐ}",
        "値は\\mintinline{c}|サーバ|と{\\tt サーバ}と{\\ownfont サーバ}と|サーバ|です。Ｐ",
        "\\method は速いです。Ｐ値は\\myサーバ です。\\kenten{Ｋ}",
        "まず\\ruby{サーバ}{server}を止めます。Ｐ",
        "\\input サーバの章",
        "\\begin{thm}\nＰ\n\\end{thm}\n{\\LARGE Ｐ}",
        "Ｐ\\includegraphics<2>{Ｋ}",
    ],
    "rst": [
        *("Ｐ", "Ｐ\nＰ", "**Ｐ** Ｐ", "* Ｐ\n* Ｐ", "Ｐ\n\n::\n\n   Ｋ", ".. Ｋ", "Ｐ\n\n   Ｋ"),
        *(".. own::\n\n   Ｋ", ".. code:: c\n\n   Ｋ", ".. _Ｋ:\n\n.. list-table::\n\n   * - Ｐ"),
        "``サーバ`` と `サーバ` と :ref:`サーバの節` と :own:`Ｋ` と `Ｋ`:own: です。Ｐ",
        "サーバ_ と `サーバの節`_ と `サーバの本 <a.html>`_ と |サーバ| と [サーバ]_ です。Ｐ",
        "`Ｐ <a.html>`__ _`サーバの値` です。",
        *(":tags: Ｋ\n:param a: Ｐ", ".. function:: f(a,\n   b=Ｋ)\n\n   Ｐ"),
        "{% raw %}\n\nＫ\n\n{% endraw %}",
        "``{{`` で始めます。Ｐ ``}}`` で閉じます。",
        ".. code:: text\n\n   {% if a %}\n\nＰ\n\n::\n\n   {% endif %}",
    ],
    "plain": [
        *("Ｐ", "　Ｐ", "・Ｐ\n・Ｐ", "> Ｋ\n> Ｋ", "＞Ｋ", "　　Ｋ", "\tＫ", "```\nＫ\n```"),
        *(
            "まず｜サーバ《さーば》を止めます。Ｐ",
            "まずサーバ《server》を止めます。",
            "<!-- Ｋ -->",
        ),
        "まずサーバを［＃「サーバを」に傍点］止めます。Ｐ",
        "［＃ここから２字下げ］\nＫ\nＫ\n［＃ここで字下げ終わり］",
    ],
}
# A wrapper, what goes before each line in it, and whether prose in it is still the writer's own.
QUOTATION = ("<blockquote>\n\n@\n\n</blockquote>", "", False)
BOXES = [
    *(("::::: tip\n@\n:::::", "", True), ("::::: code-group\n@\n:::::", "", False)),
    *(("!!! note\n\n@\n\n***", "    ", True), ("!!! quote\n\n@\n\n***", "    ", False)),
    *(("@", "> ", False), QUOTATION),
]
WRAPPERS = {
    "markdown": [*BOXES, ("{% capture a %}\n\n@\n\n{% endcapture %}", "", False)],
    "mdx": [*BOXES, ("<Note>\n\n@\n\n</Note>", "", True), ("<Demo>\n\n@\n\n</Demo>", "", False)],
    "html": [
        *(QUOTATION, ("<section>@</section>", "", True), ('<div class="wide">@</div>', "", True)),
        *(('<div class="highlight">@</div>', "", False), ("<x-demo>@</x-demo>", "", False)),
    ],
    "latex": [
        (f"\\begin{{{name}}}\n@\n\\end{{{name}}}", "", name in ("center", "proof"))
        for name in ("center", "proof", "quote", "quotation", "own", "remark")
    ],
    "rst": [(".. note::\n\n@", "   ", True), (".. epigraph::\n\n@", "   ", False)],
    "plain": [("@", "> ", False)],
}
FRAMES = {
    "markdown": "---\ntitle: Ｋ\n---\n\n@\n",
    "mdx": "export const a = 'Ｋ'\n\n@\n",
    "html": "<html><title>Ｋ</title><body>\n@\n</body></html>\n",
    "latex": "\\lstnewenvironment{code}{}{}\\newminted{python}{}\\MakeShortVerb{\\|}\n"
    "\\newtheorem{thm}{定理}\\newenvironment{remark}{Ｋ}{}\\renewcommand{\\kenten}[1]{Ｋ}\n"
    "\\begin{document}\n@\n\\end{document}\n",
    "rst": "Ｋ\n========================\n\n@\n",
    "plain": "Ｐ\n\n@\n",
}


def generated(format, chance):
    def blocks(most):
        return "\n\n".join(chance.choices(BLOCKS[format], k=chance.randint(1, most)))

    def wrapped():
        wrapper, margin, is_own = chance.choice(WRAPPERS[format])
        inner = indent(blocks(3), margin, lambda _: True)
        return wrapper.replace("@", inner if is_own else inner.replace("Ｐ", "Ｋ"))

    body = "\n\nＰ\n\n".join(chance.choice([blocks(3), wrapped()]) for _ in range(4))
    return FRAMES[format].replace("@", body).replace("\n", chance.choice(["\n", "\r\n"]))


def as_before(prose):
    return prose.replace("サーバー", "サーバ")


def markdown_structure(text):
    quotes = 0
    parser = MarkdownIt("commonmark", {"alerts": True}).enable("table").use(footnote_plugin)
    for block in parser.parse(text):
        quotes += block.nesting * block.type.startswith("blockquote")
        for token in block.children or [block]:
            # CommonMark takes the body of MkDocs' admonitions for code.
            is_prose = token.type in ("text", "code_block", "html_block") and not quotes
            yield token.type, token.attrs, as_before(token.content) if is_prose else token.content


def html_structure(text):
    for element in lxml.html.fromstring(text).iter():
        is_prose = element.tag in ("p", "li", "a", "b") and not element.xpath(
            "ancestor::blockquote"
        )
        own = as_before(element.text or "") if is_prose else element.text
        yield element.tag, dict(element.attrib), own, as_before(element.tail or "")


def rst_structure(text):
    settings = {"report_level": 5, "halt_level": 5, "syntax_highlight": "none"}
    for node in core.publish_doctree(text, settings_overrides=settings).findall():
        if isinstance(node, nodes.literal | nodes.block_quote | nodes.comment | nodes.title):
            yield node.astext()
        if isinstance(node, nodes.Element):
            yield node.tagname, [node.get(key) for key in ("ids", "names", "refname", "refuri")]


def latex_structure(text):
    def walk(parsed):
        for node in filter(None, parsed):
            name = getattr(node, "macroname", None) or getattr(node, "environmentname", None)
            is_kept = name in ("ref", "label", "verb", "verbatim", "quote", "quotation")
            yield type(node), name, node.latex_verbatim() if is_kept else None
            yield from walk(getattr(node, "nodelist", ()))

    # As it comes, pylatexenc knows neither an address nor a declared environment to be verbatim.
    return walk(latexwalker.LatexWalker(re.sub(r"\$ \}|%20", "", text)).get_latex_nodes()[0])


STRUCTURES = {
    "markdown": markdown_structure,
    "html": html_structure,
    "latex": latex_structure,
    "rst": rst_structure,
}


@pytest.mark.parametrize("format", BLOCKS)
def test_all_the_prose_is_fixed_and_nothing_else(tsunagi, tmp_path, format):
    chance = random.Random(format)
    (folder := tmp_path / "texts").mkdir()
    (folder / "tsunagi.toml").write_text('style.preferred."サーバ" = "サーバー"', encoding="utf-8")
    texts = [FRAMES[format].replace("@", f"{block}\n\nＰ") for block in BLOCKS[format]]
    texts += [generated(format, chance) for _ in range(DOCUMENTS)]
    files = {
        folder / f"{number}{FORMATS[format][0]}": text.replace("Ｋ", WRITTEN)
        for number, text in enumerate(texts)
    }
    for file, text in files.items():
        file.write_bytes(text.replace("Ｐ", WRITTEN).encode())

    tsunagi("check", "--no-model", "--fix", folder)

    for file, text in files.items():
        after = file.read_bytes().decode()
        assert after == text.replace("Ｐ", FIXED)
        if structure := STRUCTURES.get(format):
            assert list(structure(after)) == list(structure(text.replace("Ｐ", WRITTEN)))
