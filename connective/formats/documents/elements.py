"""Which of a document's HTML and JSX elements are known to hold the writer's own prose."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from connective.formats.documents.blocks import Protected
from connective.formats.documents.protection import PROSE_BOXES

_WHOLE_PAGE = {"html", "head", "body", "main", "article"}
_PROSE = {
    *("a", "address", "aside", "b", "big", "button", "caption", "center", "dd", "dialog", "div"),
    *("dl", "dt", "em", "fieldset", "figcaption", "figure", "font", "footer", "form", "header"),
    *("i", "ins", "label", "li", "mark", "nav", "ol", "p", "s", "section", "small", "span"),
    *("strong", "sub", "sup", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "u", "ul", ""),
    *PROSE_BOXES,
}
_CODE = {
    *("code", "kbd", "samp", "tt", "var", "math", "pre", "xmp", "listing", "plaintext"),
    *("script", "style", "textarea"),
}
# Left open, one of these runs to the end. Any other name may be no tag at all, as in List<String>.
_NEVER_PROSE = {"blockquote", "q", "cite", "ruby", *_CODE}
_CODE_OR_QUOTATION = re.compile(
    r"code|highlight|hljs|language-|brush|prettyprint|literal|verbatim|terminal|console|mermaid"
    r"|plantuml|math|katex|notranslate|quot|epigraph|ruby|white-space: *pre|monospace"
    r"|consolas|courier|menlo|monaco",
    re.IGNORECASE,
)


class Elements:
    """It lasts for a whole document, since in Markdown an element may span many blocks."""

    def __init__(self) -> None:
        self._open: dict[str, list[tuple[int, bool]]] = defaultdict(list)  # start, is prose
        self._closed: list[Protected] = []

    def open(self, tag: str, start: int, attributes: Mapping[str, str | None]) -> None:
        self._open[tag].append((start, _holds_prose(tag, attributes)))

    def close(self, tag: str, end: int) -> None:
        if self._open[tag]:
            start, is_prose = self._open[tag].pop()
            if not is_prose:
                self._closed.append(Protected(start, end, is_code=tag in _CODE))

    def protected(self, end: int) -> Iterator[Protected]:
        """For a document that ends at `end`."""
        yield from self._closed
        for tag, unclosed in self._open.items():
            if tag in _NEVER_PROSE or tag in _PROSE:
                yield from (Protected(start, end) for start, is_prose in unclosed if not is_prose)


def _holds_prose(tag: str, attributes: Mapping[str, str | None]) -> bool:
    if tag in _WHOLE_PAGE:
        return True
    looks = " ".join(attributes.get(name) or "" for name in ("class", "style", "role", "face"))
    is_as_written = attributes.get("translate") == "no" or "v-pre" in attributes
    names_a_heading = (attributes.get("href") or "").startswith("#")
    return tag in _PROSE and not (
        is_as_written or names_a_heading or _CODE_OR_QUOTATION.search(looks)
    )
