"""LaTeX. The argument of a macro that isn't known is read as prose if it holds Japanese."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

from connective.errors import Message
from connective.formats.documents.blocks import (
    BREAK,
    Comment,
    Inclusion,
    Part,
    Piece,
    Skipped,
    has_japanese,
    has_sentence,
)
from connective.formats.documents.latex_protection import protected_in
from connective.formats.documents.prose import HARD_BREAK, PartCollector

# What a macro is for, its arguments as pylatexenc spells them, and the macros of that kind.
_KINDS = (
    ("heading", "*[{", "part chapter section subsection subsubsection paragraph subparagraph"),
    ("heading", "[{", "title author date frametitle framesubtitle jtitle etitle"),
    ("note", "[{", "footnote footnotetext endnote marginpar thanks caption subcaption todo"),
    ("item", "[", "item"),
    ("item", "[{", "bibitem"),
    ("break", "", "maketitle tableofcontents appendix hline"),
    ("break", "{", "bibliography"),
    ("inclusion", "{", "input include subfile subfileinclude"),
    ("inclusion", "*{{", "import subimport inputfrom subinputfrom includefrom subincludefrom"),
    ("paragraph", "", "par newpage clearpage medskip bigskip smallskip"),
    ("line", "*[", "\\"),
    ("line", "", "newline"),
    ("ruby", "[{{", "ruby jruby"),
    ("styled", "[{{", "textcolor colorbox"),
    ("styled", "{", "emph textbf textit textgt textmc textsf textrm underline uline mbox kenten"),
    ("raised", "{", "textsuperscript"),
    ("code", "{", "texttt"),
    ("reference", "*{", "ref eqref pageref autoref nameref cref Cref figref tabref secref"),
    ("reference", "[[{", "citet textcite"),
    ("silent", "*[[{", "cite citep parencite autocite footcite nocite includegraphics"),
    ("silent", "[{", "includepdf includesvg lstinputlisting verbatiminput"),
    ("silent", "*{", "label index vspace hspace color bibliographystyle pagestyle"),
    ("silent", "[", "footnotemark linebreak pagebreak"),
    ("silent", "", "noindent indent centering protect relax leavevmode"),
)
_KIND_OF = {name: kind for kind, _, names in _KINDS for name in names.split()}
_KIND_OF |= dict.fromkeys(("verb", "lstinline", "url", "path"), "code")
_DEFINITIONS = ("newcommand", "renewcommand", "providecommand", "newenvironment", "def")
_FORMULAS = "equation align alignat gather multline flalign eqnarray displaymath math"
_CODE = "verbatim Verbatim lstlisting minted alltt comment tikzpicture picture thebibliography"
_WITH_ARGUMENTS = {
    "[{": "tabular longtable minipage multicols subfigure itembox",
    "{{": "tabularx wrapfigure",
}
_NEW_CODE = re.compile(
    r"\\(lstnewenvironment|DefineVerbatimEnvironment|newminted|newtcblisting)\{([A-Za-z]++)\}"
)
_MOST_DECLARED = 100  # each takes a pass. The rest are unknown, so they are read but not edited
_MOST_UNBALANCED = 20
_RUN = re.compile(r"(?:[^\\{}\[\]%$~&`']++|`(?!`)|'(?!'))*+")
_UNBRACED_INPUT = re.compile(r"\\input\s++([^\s{}\\%]++)")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_BODY = re.compile(r"^[^%\n]*?(\\begin\{document\})", re.MULTILINE)
_GROUPS = re.compile(r"\\.|[{}\[\]]|\n\s*\n", re.DOTALL)
_PARTICLE = re.compile(r"(?:\{?\})?\s*[はがのをにでとも]")
_HIRAGANA = re.compile("[ぁ-ゖ]")
_TOO_DEEP = Message("LaTeX that is nested too deeply", "入れ子が深すぎる LaTeX")
_IN_FORMULA = Message("a formula", "数式")


class _Raw(macrospec.MacroStandardArgsParser):
    """Takes source in which % and \\begin mean nothing: up to `closer`, or else `groups` groups."""

    def __init__(self, closer: str = "", groups: int = 1) -> None:
        super().__init__("")
        self._closer, self._groups = closer, groups

    def parse_args(self, w: Any, pos: int, parsing_state: Any = None) -> tuple[Any, int, int]:
        if self._closer:
            end = w.s.find(self._closer, pos)
            end = len(w.s) if end < 0 else end
        else:
            end = self._end_of_groups(w, pos)
        return macrospec.ParsedMacroArgs(argspec="", argnlist=[]), pos, end - pos

    def _end_of_groups(self, walker: "_Walker", at: int) -> int:
        source: str = walker.s
        if options := re.compile(r"\*?(?:\[[^\]\n]*\])?(?=([^\s{\\\w]))").match(source, at):
            closer = source.find(options[1], options.end() + 1, options.end() + 500)
            if options[1] not in "*[":  # \verb|x|
                return closer + 1 if closer >= 0 else at
        depth, left = 0, self._groups
        for number, step in enumerate(_GROUPS.finditer(source, at, at + 5000)):
            if number > 3 and not depth and step[0][0] == "\\":
                break
            depth += (step[0] == "{") - (step[0] == "}")
            if step[0] == "}" and not depth and not (left := left - 1):
                return step.end()
            goes_on = source[step.end() : step.end() + 50].lstrip().startswith(("{", "["))
            if not depth and step[0][0] in "\n}" and not goes_on:
                return step.end()
        walker.unbalanced += bool(depth)
        if walker.unbalanced > _MOST_UNBALANCED:
            raise RecursionError  # as braces that never close do in the end
        return at


class _Walker(latexwalker.LatexWalker):
    """Takes text by runs. pylatexenc adds a character at a time to a string, in quadratic time."""

    unbalanced = 0  # raw arguments whose end was looked for in vain
    _text_end = -1  # of the last token, if that was text

    def get_token(self, pos: int, *arguments: Any, **options: Any) -> Any:
        token = super().get_token(pos, *arguments, **options)
        # A run's first character stays alone, as a macro may take it for its argument.
        if token.tok == "char" and pos == self._text_end and (run := _RUN.match(self.s, token.pos)):
            token.len = max(token.len, run.end() - token.pos)
            token.arg = self.s[token.pos : token.pos + token.len]
        self._text_end = token.pos + token.len if token.tok == "char" else -1
        return token


@cache
def _context() -> Any:
    macros = [
        macrospec.MacroSpec(name, arguments)
        for _, arguments, names in _KINDS
        for name in names.split()
    ]
    macros += [macrospec.MacroSpec(n, _Raw()) for n in ("verb", "lstinline", "url", "path", "href")]
    macros += [macrospec.MacroSpec(name, _Raw(groups=3)) for name in _DEFINITIONS]
    macros.append(macrospec.MacroSpec("iffalse", _Raw("\\fi")))
    environments = [
        macrospec.EnvironmentSpec(name + star, _Raw(f"\\end{{{name}{star}}}"))
        for name in f"{_FORMULAS} {_CODE}".split()
        for star in ("", "*")
    ]
    environments += [
        macrospec.EnvironmentSpec(name, arguments)
        for arguments, names in _WITH_ARGUMENTS.items()
        for name in names.split()
    ]
    context = macrospec.LatexContextDb()
    specials = [macrospec.SpecialsSpec(mark) for mark in ("~", "&", "``", "''")]
    context.add_context_category("prose", macros, environments, specials)
    context.set_unknown_macro_spec(macrospec.MacroSpec(""))
    context.set_unknown_environment_spec(macrospec.EnvironmentSpec("", "["))
    return context


@cache
def _symbol(macro: str) -> str:
    """What pylatexenc prints for \\% or \\alpha; "" for a macro that is no symbol."""
    if macro in "%&$#_{}":
        return macro
    spec = _text_context().get_macro_spec(macro)
    shown = spec.simplify_repl if spec else ""
    return shown if isinstance(shown, str) and "%" not in shown else ""


_text_context = cache(latex2text.get_default_latex_context_db)


def parse(lines: Iterable[str]) -> Iterator[Part]:
    source = "".join(lines).replace("\r\n", " \n").replace("\r", "\n")
    # pylatexenc would take the Japanese after a macro for more of its name.
    seen = re.sub(r"[^\0-\x7f]", "?", source)
    for name in _declared_as_code(source):
        inside = rf"(?s)(?<=\\begin\{{{name}\}}).*?(?=\\end\{{{name}\}}|\Z)"
        seen = re.sub(inside, lambda code: " " * len(code[0]), seen)
    walker = _Walker(seen, _context(), tolerant_parsing=True)
    start = body.start(1) if (body := _BODY.search(source)) else 0
    for comment in re.finditer(r"^[ \t]*(%(.*))", source[:start], re.MULTILINE):
        yield Comment(*comment.span(1), comment[2].strip())
    reader = _Reader(source)
    try:
        nodes = walker.get_latex_nodes(start)[0]
        reader.read(nodes[:1] if body else nodes)
    except RecursionError:
        yield Skipped(start, len(source), _TOO_DEEP)
    else:
        reader.prose.end_paragraph()
        yield from reader.prose.parts + reader.notes
        yield from protected_in(source, {*_KIND_OF, "href"})


def _declared_as_code(source: str) -> set[str]:
    """The verbatim environments that the source declares for itself."""
    declared = {name + "code" * (how == "newminted") for how, name in _NEW_CODE.findall(source)}
    return set(sorted(declared)[:_MOST_DECLARED])


class _Reader:
    def __init__(self, source: str) -> None:
        self.prose = PartCollector()
        self.notes: list[Part] = []
        self._source, self._in_table = source, False

    def read(self, nodes: Iterable[Any] | None) -> None:
        is_argument = False  # of a macro that isn't known
        for node in filter(None, nodes or ()):
            start, end = node.pos, node.pos + node.len
            source = self._source[start:end]
            if isinstance(node, latexwalker.LatexGroupNode):
                if has_japanese(source) or not is_argument:
                    since = len(self.prose.pieces)
                    self._read_styled(node.nodelist, start)
                    if is_argument and not _HIRAGANA.search(source):  # as in \gls{サーバ}
                        self.prose.end_name(since)
                continue
            if isinstance(node, latexwalker.LatexCharsNode):
                if is_argument and re.fullmatch(r"\*?(?:\[[^\]]*\])?", source):
                    continue
                self._add_text(source, start)
            elif isinstance(node, latexwalker.LatexCommentNode):
                comment = source.partition("\n")[0].rstrip()
                self.prose.parts.append(Comment(start, start + len(comment), comment.strip("% ")))
                if self._source[start - 1 : start] in "\n \t":
                    self.prose.pieces.append(Piece("\n", start, start))
            elif isinstance(node, latexwalker.LatexMathNode):
                self._add_formula(node.displaytype == "inline", source, start)
            elif isinstance(node, latexwalker.LatexEnvironmentNode):
                self._read_environment(node, source)
            elif isinstance(node, latexwalker.LatexMacroNode):
                self._read_macro(node, source)
            elif source == "&":
                self.prose.end_passage()
            else:
                self.prose.pieces.append(Piece({"``": "“", "''": "”"}.get(source, " "), start, end))
            if _BLANK_LINE.search(source, len(source.rstrip())):
                self.prose.end_paragraph()
            is_argument = getattr(node, "macroname", "item") not in _KIND_OF

    def _add_text(self, text: str, start: int) -> None:
        at = 0
        for blank in _BLANK_LINE.finditer(text):
            self.prose.add(start + at, text[at : blank.start()])
            self.prose.end_paragraph()
            at = blank.end()
        self.prose.add(start + at, text[at:])

    def _add_formula(self, is_inline: bool, source: str, start: int) -> None:
        end = start + len(source)
        if has_sentence(source):  # most likely a $ that never closes
            self.prose.end_passage()
            self.prose.parts.append(Skipped(start, end, _IN_FORMULA))
        elif not is_inline:
            self.prose.end_passage()
        elif not source.startswith("$^"):  # $^{1)}$ is a note's mark
            formula = source.strip("$") if source[0] == "$" else source[2:-2]
            self.prose.pieces.append(Piece.literal(formula, start, end))

    def _read_environment(self, node: Any, source: str) -> None:
        self.prose.end_passage()
        if node.environmentname.rstrip("*") in _FORMULAS.split():
            self._add_formula(False, source, node.pos)
        outer, self._in_table = self._in_table, "tab" in node.environmentname
        self.read(node.nodelist)
        self.prose.end_passage()
        self._in_table = outer

    def _read_macro(self, node: Any, source: str) -> None:
        name, start, end = node.macroname, node.pos, node.pos + len(source.rstrip())
        arguments = [a for a in (node.nodeargd.argnlist if node.nodeargd else ()) if a]
        kind, prose = _KIND_OF.get(name), self.prose
        inner = getattr(arguments[-1], "nodelist", arguments[-1:]) if arguments else []
        if kind in ("heading", "item", "break", "inclusion") or (name == "\\" and self._in_table):
            prose.end_passage()
        if kind == "heading":
            self.read(inner)
            prose.end_paragraph(is_heading=True)
        elif kind == "note":
            note = _Reader(self._source)
            note.read(inner)
            note.prose.end_passage()
            self.notes += [BREAK, *note.prose.parts, *note.notes]
        elif kind == "inclusion":
            bare = _UNBRACED_INPUT.match(self._source, start)
            target = bare[1] if bare else "".join(re.findall(r"\{([^{}]*)\}", source))
            prose.parts.append(Inclusion(start, end, target))
        elif kind == "paragraph":
            prose.end_paragraph()
        elif kind == "line":
            prose.pieces.append(Piece(HARD_BREAK, start, end))
        elif kind in ("styled", "raised"):
            since = len(prose.pieces)
            self._read_styled(inner, start)
            if kind == "raised":
                prose.end_superscript(since)
        elif kind == "ruby" and len(arguments) > 1:
            since = len(prose.pieces)
            self.read(arguments[-2:-1])
            prose.pieces.append(Piece(prose.take(since), start, end))
        elif kind == "code":
            prose.pieces.append(Piece.literal(source[len(name) + 2 : -1], start, end))
        elif kind == "reference":
            prose.pieces.append(Piece.literal("[1]" if "cite" in name else "1", start, end))
        elif kind is None and (symbol := _symbol(name)):
            prose.pieces.append(Piece(symbol, start, end))
        elif "cite" in name and prose.pieces and prose.pieces[-1].text == " ":
            prose.pieces.pop()  # the ~ before it
        elif name == "href":
            prose.open_markup(start)
        elif kind is None and name.isalpha() and _PARTICLE.match(self._source, end):
            prose.pieces.append(Piece.literal(name, start, end))  # the author's \method は

    def _read_styled(self, nodes: Iterable[Any], start: int) -> None:
        since = len(self.prose.pieces)
        self.prose.open_markup(start)
        self.read(nodes)
        if len(self.prose.pieces) == since + 1:
            self.prose.take(since)
