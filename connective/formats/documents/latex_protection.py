"""The parts of a LaTeX source that aren't known to be the writer's own prose.

Any macro or environment may read what follows it verbatim, where a lone { or $ would mislead a
parser. So this scans the source by itself, and passes over whatever it doesn't know.
"""

import re
from collections.abc import Collection, Iterator

from connective.formats.documents.blocks import Protected

_PROSE_ENVIRONMENTS = {
    *("document", "abstract", "jabstract", "acknowledgment", "acknowledgments", "appendices"),
    *("itemize", "enumerate", "description", "center", "flushleft", "flushright", "minipage"),
    *("figure", "subfigure", "wrapfigure", "table", "tabular", "tabularx", "longtable"),
    *("multicols", "frame", "columns", "column", "block", "alertblock", "itembox", "screen"),
    *("theorem", "lemma", "proposition", "corollary", "definition", "remark", "proof"),
    *("CJK", "otherlanguage", "spacing", "landscape", "small", "footnotesize"),
}
_TYPEFACES = {
    *("bf", "it", "em", "rm", "sf", "sl", "gt", "mc", "bfseries", "itshape", "rmfamily"),
    *("sffamily", "gtfamily", "mcfamily", "footnotesize", "small", "normalsize", "large", "Large"),
    *("tiny", "scriptsize", "LARGE", "huge", "Huge", "normalfont", "raggedright", "raggedleft"),
}
_DECLARED = re.compile(
    r"\\(?:\w*?(?:[Ee]nvironment|[Cc]ommand|tcblisting|tcbtheorem|TCBListing|excludecomment)"
    r"|(?:[egx]?def|let)\b)"
    r"\*?\s*+(?:\[[^\[\]]*+\]\s*+)?\{?\\?([A-Za-z]++)",
    re.ASCII,
)
_THEOREM = re.compile(r"\\newtheorem\*?\{([A-Za-z]++)\}")
_SHORT_VERBATIM = re.compile(
    r"\\(?:MakeShortVerb|DefineShortVerb|lstMakeShortInline)\*?(?:\[[^\[\]]*+\])?\{?\\?([^\w\s])"
)
_TOKEN = re.compile(
    r"%.*+|[{}\[\]]|\\(?P<edge>begin|end)\s*+\{(?P<environment>[^{}]*+)\}"
    r"|\\(?:verb|lstinline)\*?(?P<bar>[^\w\s\[{]).{0,500}?(?P=bar)|\\(?:url|href)\{[^{}]*+\}"
    r"|(?P<file>\\input\s++[^\s{}\\%]++)|\\(?P<macro>[A-Za-z@]++|(?=[^\W\d_]))(?P<japanese>[^\W\d_]*+)|\\(?s:.)"
)
# What may stand before an argument: one line break, a comment, a star, #1, beamer's <2->.
_BEFORE_ARGUMENT = re.compile(
    r"(?:[ \t*]|#\d|<[^<>\n]*+>|\([ -'*-~]*+\)|%.*+\n|\n(?![ \t]*+\n))*+(?=[{\[])"
)
_DELIMITED = re.compile(r"\*?([|!+/=\"@;:]).{0,500}?\1")  # as \verb takes its argument


def protected_in(source: str, known_macros: Collection[str]) -> Iterator[Protected]:
    """`known_macros` are those whose arguments the reader can tell prose from the rest in."""
    declared = set(_DECLARED.findall(source))
    macros = {*known_macros, *_TYPEFACES} - declared
    environments = {*_PROSE_ENVIRONMENTS, *_THEOREM.findall(source)} - declared
    closers: dict[int, int] = {}  # where each group ends, by where it starts
    opened: list[int] = []
    unknown: list[tuple[re.Match[str], int | None]] = []  # with the start of the group around it
    at = 0
    while token := _TOKEN.search(source, at):
        at, mark = token.end(), token[0]
        if token["edge"] == "begin" and token["environment"].rstrip("*") not in environments:
            at = _end_of_environment(source, token)
            yield Protected(token.start(), at)
        elif mark in ("{", "[") or token["edge"] == "begin":
            opened.append(token.start())
        elif mark == "]" and opened and source[opened[-1]] == "[":
            closers[opened.pop()] = at
        elif mark == "}" or token["edge"]:
            while opened and source[opened[-1]] == "[":  # as in the interval [0, 1)
                opened.pop()
            if opened:
                closers[opened.pop()] = at
        elif token["file"]:
            yield Protected(*token.span())
        elif token["japanese"] or (token["macro"] and source.startswith("<", at)):
            # pLaTeX takes Japanese for more of the name, and beamer's <2> misleads the reader.
            unknown.append((token, None))
        elif token["macro"] and token["macro"] not in macros:
            unknown.append((token, opened[-1] if opened else None))
    for token, group in unknown:
        start, end = token.start(), _end_of_arguments(source, token.end(), closers)
        opens_bare_group = group == start - 1 and not re.search(
            r"[A-Za-z}\]]$", source[max(0, start - 2) : start - 1]
        )
        if opens_bare_group or token["macro"] in ("tt", "ttfamily"):  # it holds to the group's end
            end = len(source) if group is None else closers.get(group, len(source))
        yield Protected(start, end)
    for bar in set(_SHORT_VERBATIM.findall(source)):
        pattern = rf"(?<!\\){re.escape(bar)}.*?{re.escape(bar)}"
        yield from (Protected(*found.span()) for found in re.finditer(pattern, source))


def _end_of_environment(source: str, begin: re.Match[str]) -> int:
    name, depth, at = begin["environment"], 1, begin.end()
    opener, closer = f"\\begin{{{name}}}", f"\\end{{{name}}}"
    while depth:
        if (end := source.find(closer, at)) < 0:
            return len(source)
        depth, at = depth + source.count(opener, at, end) - 1, end + len(closer)
    return at


def _end_of_arguments(source: str, at: int, closers: dict[int, int]) -> int:
    """An argument whose brace never closes takes the rest of the source."""
    while gap := _BEFORE_ARGUMENT.match(source, at):
        if gap.end() not in closers:
            return len(source) if source[gap.end()] == "{" else at
        at = closers[gap.end()]
    return delimited.end() if (delimited := _DELIMITED.match(source, at)) else at
