"""Edits to a Word document's text: where each goes in the XML, and which formatting it takes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from connective.formats.documents.blocks import Edit
from connective.formats.documents.word import paragraphs
from connective.formats.documents.word.markup import (
    MARKERS,
    Element,
    ancestor,
    any_named,
    child,
    name_of,
    value_of,
)
from connective.formats.documents.word.reading import Field, Reading, Stretch
from connective.formats.documents.word.revisions import Revisions
from connective.formats.documents.word.runs import Runs

_WHOLE = {"ruby", "formula"}  # these can only be replaced whole
_SET_APART = {"raised", "code", "formula", "generated"}  # text typed beside them is ordinary
_NEAR = 20  # stretches, among which an ordinary one is looked for
_SENTENCE_END = re.compile("[。．！？!?][」』）) \u3000]*$")
# These belong to the text before them, so what is typed there comes after them.
_TRAILING = any_named(
    *("footnoteReference", "endnoteReference", "footnoteRef", "endnoteRef"),
    *("commentReference", "commentRangeEnd", "bookmarkEnd", "fldChar"),
)


class Writing:
    def __init__(self, reading: Reading, revisions: Revisions, is_tracked: bool) -> None:
        self._stretches, self._text = reading.stretches, reading.text
        self._fields = sorted(reading.fields, key=lambda field: field.start)
        self._edges = {span.start for span in reading.outline if span.trait == "edge"}
        self._revisions, self._is_tracked = revisions, is_tracked
        self._runs = Runs(revisions)
        self._starts = [stretch.start for stretch in self._stretches]
        self._touched: dict[Element, int] = {}  # how deep each lies
        self._enters: list[Element] = []

    def apply(self, edits: Iterable[Edit]) -> list[Element]:
        """Returns the text boxes, content controls and roots that changed, the innermost first.

        An edge stays where it is, whatever an edit says.
        """
        edits = self._widened(sorted(edits, key=lambda edit: edit[:2]))
        if edits and not self._stretches:
            raise ValueError("it has no paragraph to write in")
        self._cut_at(sorted({at for edit in edits for at in edit[:2]}))
        # New text is placed beside the old, so it goes in while all of that is still there.
        for edit in reversed(edits):
            self._insert(edit)
        old = [stretch for edit in edits for stretch in self._within(edit)]
        self._delete(old, [field for edit in edits for field in self._fields_lost(edit)])
        for run in reversed(self._enters):
            paragraphs.split_at(run, self._revisions, self._is_tracked)
        for stretch in reversed(old):
            if stretch.ends_paragraph and stretch.start not in self._edges:
                paragraphs.join_to_next(stretch.elements[0], self._revisions, self._is_tracked)
        self._runs.merge()
        for control in (each for each in self._touched if name_of(each) == "sdt"):
            if (placeholder := child(control, "sdtPr/showingPlcHdr")) is not None:
                placeholder.getparent().remove(placeholder)  # it holds the writer's text now
        return sorted(self._touched, key=self._touched.__getitem__, reverse=True)

    def _widened(self, edits: Sequence[Edit]) -> list[Edit]:
        """So that none ends inside a formula or a word with ruby, which becomes plain text."""
        widened: list[Edit] = []
        for start, end, text in edits:
            (low, _), (_, high) = self._whole_around(start), self._whole_around(end)
            lead = self._text[low:start]
            if widened and low < widened[-1].end:
                low, last_end, lead = widened.pop()
                lead = lead[: len(lead) - (last_end - start)]
            if start < end or text:
                widened.append(Edit(low, high, lead + text + self._text[end:high]))
        return widened

    def _whole_around(self, at: int) -> tuple[int, int]:
        for stretch in self._stretches[(n := bisect_right(self._starts, at)) - 1 : n]:
            if stretch.traits & _WHOLE and stretch.start < at:
                return stretch.start, stretch.end
        return at, at

    def _cut_at(self, offsets: Sequence[int]) -> None:
        """Afterwards every edit covers whole stretches."""
        stretches = []
        for stretch in self._stretches:
            start, text, elements, traits = stretch
            inside = offsets[bisect_right(offsets, start) : bisect_left(offsets, stretch.end)]
            if not inside:
                stretches.append(stretch)
                continue
            parts = self._runs.cut(elements[0], [at - start for at in inside])
            for at, end, part in zip([start, *inside], [*inside, stretch.end], parts, strict=True):
                stretches.append(Stretch(at, text[at - start : end - start], [part], traits))
        self._stretches, self._starts = stretches, [stretch.start for stretch in stretches]

    def _within(self, edit: Edit) -> list[Stretch]:
        first, last = (bisect_left(self._starts, at) for at in edit[:2])
        return self._stretches[first:last]

    def _fields_lost(self, edit: Edit) -> Iterator[Field]:
        """Those whose whole result goes, and which Word would otherwise fill in again."""
        first, last = (bisect_left(self._fields, at, key=lambda f: f.start) for at in edit[:2])
        for field in self._fields[first:last]:
            is_reworded = edit.text and (field.start, field.end) == edit[:2]
            if field.start < field.end <= edit.end and not is_reworded:
                yield field

    def _insert(self, edit: Edit) -> None:
        if not edit.text:
            return
        replaced = _in_paragraph(self._within(edit))
        anchor, formatting = self._in_place_of(replaced) if replaced else self._at(edit.start)
        for part in reversed(re.findall("\n|[^\n]+", edit.text)):
            anchor.addnext(run := self._runs.new(part, formatting))
            self._touch(run)
            if part == "\n" and paragraphs.can_split_at(run):
                self._enters.append(run)
            elif self._is_tracked:
                self._track(run)
        anchor.getparent().remove(anchor)

    def _track(self, run: Element) -> None:
        """Inside another person's insertion, it would show as theirs."""
        while any(name_of(each) in ("ins", "moveTo") for each in paragraphs.divisible_around(run)):
            paragraphs.lift(run, self._revisions)
        run.addprevious(change := self._revisions.new("ins"))
        change.append(run)

    def _in_place_of(self, replaced: Sequence[Stretch]) -> tuple[Element, Element | None]:
        """A temporary element that the new text is to follow, and the text's formatting."""
        first = next((n for n, each in enumerate(replaced) if not each.traits & _SET_APART), 0)
        last = self._runs.alone(replaced[first].elements[-1])
        for stretch in replaced[first + 1 :]:  # a word may be in several runs
            if self._runs.alone(stretch.elements[0]) is not last.getnext():
                break
            last = self._runs.alone(stretch.elements[-1])
        last.addnext(anchor := self._runs.element("r"))
        return anchor, _formatting_of(replaced[first])

    def _at(self, offset: int) -> tuple[Element, Element | None]:
        """The same for text that replaces nothing."""
        number = bisect_left(self._starts, offset)
        before = _in_paragraph(self._stretches[max(0, number - _NEAR) : number][::-1])
        after = _in_paragraph(self._stretches[number : number + _NEAR])
        left = self._runs.alone(before[0].elements[-1]) if before else None
        right = self._runs.alone(after[0].elements[0]) if after else None
        holder = left if before else right
        paragraph = self._stretches[number].elements[0] if holder is None else ancestor(holder, "p")
        anchor = self._runs.element("r")
        _put_between(anchor, paragraph, left, right)
        is_inside = before and after and before[0].traits & after[0].traits & _SET_APART
        if is_inside or (before and ancestor(anchor, "hyperlink") is not None):
            return anchor, _formatting_of(before[0])
        models = [next(filter(_is_ordinary, side), None) for side in (before, after)]
        choices = [_formatting_of(model) for model in models if model]
        if _SENTENCE_END.search(self._text[max(0, offset - 8) : offset]):
            # A new sentence doesn't go on with the emphasis of the one before it, or after it.
            choices.reverse()
            choices.sort(key=lambda each: 0 if each is None else len(each))
        return anchor, choices[0] if choices else child(paragraph, "pPr/rPr")

    def _delete(self, old: Sequence[Stretch], fields: Sequence[Field]) -> None:
        elements = [e for each in old if not each.ends_paragraph for e in each.elements]
        hidden = {e for each in old if "ruby" in each.traits for e in each.elements}
        for stretch in old:
            self._touch(stretch.elements[0])
        for element in [*elements, *(e for field in fields for e in field.elements)]:
            if name_of(element) != "fldSimple":
                runs = [self._runs.alone(element)]
            else:  # the result of a field for ruby isn't a stretch of its own
                result = list(element.iterchildren("{*}r")) if element in hidden else []
                runs = [*self._runs.of_field(element), *result]
            for run in runs:
                self._runs.delete(run, self._is_tracked)

    def _touch(self, element: Element) -> None:
        for depth, container in enumerate(reversed(list(element.iterancestors()))):
            if not depth or name_of(container) in ("sdt", "txbxContent"):
                self._touched[container] = depth


def _in_paragraph(stretches: Iterable[Stretch]) -> list[Stretch]:
    return list(takewhile(lambda stretch: not stretch.ends_paragraph, stretches))


def _is_ordinary(stretch: Stretch) -> bool:
    return not stretch.traits & _SET_APART and ancestor(stretch.elements[0], "hyperlink") is None


def _formatting_of(stretch: Stretch) -> Element | None:
    element = stretch.elements[0]
    if "formula" in stretch.traits:
        return None
    if "placeholder" in stretch.traits:
        return child(ancestor(element, "sdt"), "sdtPr/rPr")
    if (base := child(element, "rubyBase/r/rPr")) is not None:
        return base
    return child(element.getparent(), "rPr")


def _put_between(
    new: Element, paragraph: Element, left: Element | None, right: Element | None
) -> None:
    """Outside any link or field that only one of the two runs is in, and after a note's mark."""
    if right is not None and ancestor(right, "p") is not paragraph:
        right = None  # the paragraph's end is deleted, and it runs on into the next
    lefts, rights = (
        [] if run is None else [run, *paragraphs.containers_of(run)] for run in (left, right)
    )
    parent = next((each for each in lefts if each in rights), paragraph)
    if parent is paragraph and (control := _sole_control(paragraph, [*lefts, *rights])) is not None:
        parent = control
    last, stop = (
        next((e for e in side if e.getparent() is parent), None) for side in (lefts, rights)
    )
    between = parent.iterchildren() if last is None else last.itersiblings()
    depth = 0  # of the fields that begin in between
    for sibling in takewhile(lambda each: each is not stop, between):
        trailing = [e for e in sibling.iter(*_TRAILING) if ancestor(e, "p") is paragraph]
        for step in (value_of(each, "fldCharType") for each in trailing):
            depth = max(0, depth + (step == "begin") - (step == "end"))
        if name_of(sibling) == "pPr" or (trailing and not depth):
            last = sibling
    if last is None:
        parent.insert(0, new)
    else:
        last.addnext(new)


def _sole_control(paragraph: Element, around: Sequence[Element]) -> Element | None:
    """The content of a control that is all of its paragraph, and so takes what is typed there."""
    content = next((each for each in around if name_of(each) == "sdtContent"), None)
    if content is None or content.getparent().getparent() is not paragraph:
        return None
    others = (each for each in paragraph if each is not content.getparent())
    return content if all(name_of(each) in (*MARKERS, "pPr") for each in others) else None
