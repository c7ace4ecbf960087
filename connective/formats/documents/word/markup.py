"""Elements are matched by their local names, which Strict and Transitional files share."""

from typing import Any

Element = Any  # lxml's

OFF = ("0", "false", "off")
# These mark a place, and may stand between two paragraphs as well as inside one.
MARKERS = {"proofErr"} | {
    kind + side
    for kind in ("bookmark", "commentRange", "perm", "moveFromRange", "moveToRange")
    for side in ("Start", "End")
}


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def qualified(element: Element, name: str) -> str:
    """`name` in the element's own namespace."""
    return str(element.tag).removesuffix(name_of(element)) + name


def value_of(element: Element | None, attribute: str = "val") -> str:
    return "" if element is None else str(element.get(qualified(element, attribute), ""))


def child(element: Element | None, path: str) -> Element | None:
    return None if element is None else element.find("{*}" + path.replace("/", "/{*}"))


def has(element: Element | None, path: str) -> bool:
    return child(element, path) is not None


def is_on(setting: Element | None) -> bool:
    return setting is not None and value_of(setting) not in OFF


def any_named(*names: str) -> list[str]:
    """For lxml's `iter` and its kin."""
    return [f"{{*}}{name}" for name in names]


def ancestor(element: Element, name: str) -> Element | None:
    return next(element.iterancestors(f"{{*}}{name}"), None)


def next_paragraph(paragraph: Element) -> Element | None:
    """The one that it could be joined to: none if a table or its container's end comes first."""
    following = next((e for e in paragraph.itersiblings("{*}*") if name_of(e) not in MARKERS), None)
    return following if following is not None and name_of(following) == "p" else None
