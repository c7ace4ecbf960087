"""Splitting a paragraph, as Enter does, and joining two, as Delete does at a paragraph's end."""

from connective.formats.documents.word.markup import (
    MARKERS,
    Element,
    ancestor,
    child,
    has,
    name_of,
    next_paragraph,
    qualified,
)
from connective.formats.documents.word.revisions import OF_TEXT, Revisions

# A content control or a simple field would be doubled by a split.
_DIVISIBLE = {"hyperlink", "smartTag", "customXml", "dir", "bdo", "ins", "moveTo"}


def can_split_at(run: Element) -> bool:
    """Where it can't be, a line break does for Enter."""
    control = ancestor(run, "sdt")
    is_one_paragraph = has(control, "sdtPr/text")
    return not is_one_paragraph and len(divisible_around(run)) == len(containers_of(run))


def containers_of(run: Element) -> list[Element]:
    """What stands between it and its paragraph, the innermost first."""
    containers = []
    while name_of(run := run.getparent()) != "p":
        containers.append(run)
    return containers


def divisible_around(run: Element) -> list[Element]:
    containers = []
    while name_of(run := run.getparent()) in _DIVISIBLE:
        containers.append(run)
    return containers


def lift(run: Element, revisions: Revisions) -> None:
    """Out of its container, such as a link, which is split in two around it."""
    container = run.getparent()
    settings = [each for each in container[:1] if name_of(each).endswith("Pr")]
    rest = revisions.renumber(container.makeelement(container.tag, container.attrib))
    rest.extend([*map(revisions.copy, settings), *run.itersiblings()])
    container.addnext(run)
    run.addnext(rest)
    for half in container, rest:
        if not half[len(settings) : len(settings) + 1]:
            half.getparent().remove(half)


def split_at(run: Element, revisions: Revisions, is_tracked: bool) -> None:
    """The run gives way to a paragraph's end. The second half keeps the old one."""
    for _ in containers_of(run):
        lift(run, revisions)
    paragraph = run.getparent()
    paragraph.addprevious(first := paragraph.makeelement(paragraph.tag))
    properties = child(paragraph, "pPr")
    if properties is not None:
        first.append(copy := revisions.copy(properties))
        for own in list(copy.iter("{*}sectPr", *OF_TEXT)):
            own.getparent().remove(own)
        if (page_break := child(properties, "pageBreakBefore")) is not None and not is_tracked:
            properties.remove(page_break)
    first.extend(
        [each for each in run.itersiblings(preceding=True) if each is not properties][::-1]
    )
    paragraph.remove(run)
    if is_tracked:
        _mark_of(first).insert(0, revisions.new("ins"))


def join_to_next(paragraph: Element, revisions: Revisions, is_tracked: bool) -> None:
    """The two take the style of the first, unless nothing is left of it."""
    if is_tracked:
        mark = _mark_of(paragraph)
        mark.insert(int(has(mark, "ins")), revisions.new("del"))
        return
    following = next_paragraph(paragraph)
    assert following is not None  # or its end would have been an edge
    own, theirs = child(paragraph, "pPr"), child(following, "pPr")
    content = [each for each in paragraph if each is not own]
    has_text = any(name_of(each) not in MARKERS for each in content)
    while (marker := paragraph.getnext()) is not following:
        content.append(marker)
        marker.getparent().remove(marker)
    at = int(theirs is not None)
    following[at:at] = content
    if has_text:
        following[:at] = [] if own is None else [own]
        if (section := child(theirs, "sectPr")) is not None:
            _properties_of(following).append(section)
    paragraph.getparent().remove(paragraph)


def _properties_of(paragraph: Element) -> Element:
    if (properties := child(paragraph, "pPr")) is None:
        paragraph.insert(0, properties := paragraph.makeelement(qualified(paragraph, "pPr")))
    return properties


def _mark_of(paragraph: Element) -> Element:
    """The formatting of its end, which is where a change to that end is recorded."""
    properties = _properties_of(paragraph)
    if (mark := child(properties, "rPr")) is None:
        at = sum(name_of(each) not in ("sectPr", "pPrChange") for each in properties)
        properties.insert(at, mark := paragraph.makeelement(qualified(paragraph, "rPr")))
    return mark
