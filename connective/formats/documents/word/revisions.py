"""Tracked changes: Tsunagi's own, and the ids of those that an edit has to copy."""

from collections.abc import Sequence
from copy import deepcopy
from datetime import UTC, datetime
from itertools import count

from connective.formats.documents.word.markup import Element, any_named, qualified, value_of

AUTHOR = "Tsunagi"
OF_TEXT = any_named("ins", "del", "moveFrom", "moveTo")
OF_FORMATTING = any_named("rPrChange", "pPrChange")


def has_revisions(root: Element) -> bool:
    return next(root.iter(*OF_TEXT, *OF_FORMATTING), None) is not None


class Revisions:
    def __init__(self, roots: Sequence[Element]) -> None:
        self.document = roots[0]  # new elements take its namespace
        used = {value_of(element, "id") for root in roots for element in root.iter("{*}*")}
        # Well above Word's own, so that headers and comments, which aren't read, won't have them.
        self._ids = (key for key in map(str, count(100_001)) if key not in used)
        self._date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def new(self, kind: str) -> Element:
        """An empty <w:ins> or <w:del>."""
        said = {"id": next(self._ids), "author": AUTHOR, "date": self._date}
        attributes = {qualified(self.document, name): value for name, value in said.items()}
        return self.document.makeelement(qualified(self.document, kind), attributes)

    def wrap(self, element: Element, kind: str) -> None:
        """Neighbours share one change, which a reviewer then accepts in one step."""
        change = element.getprevious()
        is_shared = (
            change is not None
            and change.tag == qualified(self.document, kind)
            and (value_of(change, "author"), value_of(change, "date")) == (AUTHOR, self._date)
        )
        if not is_shared:
            element.addprevious(change := self.new(kind))
        change.append(element)

    def copy(self, element: Element) -> Element:
        return self.renumber(deepcopy(element))

    def renumber(self, copy: Element) -> Element:
        """No two changes may have one id."""
        for change in copy.iter(*OF_TEXT, *OF_FORMATTING):
            change.set(qualified(change, "id"), next(self._ids))
        return copy
