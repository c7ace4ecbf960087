"""Runs are taken apart for an edit, so that each holds one thing, and put together after it."""

import re
from collections.abc import Iterable
from copy import deepcopy
from itertools import groupby, pairwise

from lxml import etree

from connective.formats.documents.word.markup import (
    Element,
    child,
    name_of,
    qualified,
    value_of,
)
from connective.formats.documents.word.revisions import OF_FORMATTING, OF_TEXT, Revisions

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_MARKS = {"\t": "tab", "\n": "br"}
_PLAIN = {"rPr", "t", "tab", "br"}


class Runs:
    def __init__(self, revisions: Revisions) -> None:
        self._word, self._revisions = revisions.document, revisions
        self._made: dict[Element, None] = {}  # only these are merged again

    def element(self, name: str, text: str | None = None, **attributes: str) -> Element:
        named = {qualified(self._word, key): value for key, value in attributes.items()}
        element = self._word.makeelement(qualified(self._word, name), named)
        if text is not None:
            element.text = text
            element.set(_SPACE, "preserve")
        return element

    def new(self, text: str, formatting: Element | None) -> Element:
        run = self.element("r")
        if formatting is not None:
            run.append(own := deepcopy(formatting))
            for other in own.findall("*"):  # what was done to the old text isn't so of the new
                if f"{{*}}{name_of(other)}" in (*OF_TEXT, *OF_FORMATTING, "{*}vanish"):
                    own.remove(other)
        for part in filter(None, re.split("([\t\n])", text)):
            run.append(self.element(_MARKS[part]) if part in _MARKS else self.element("t", part))
        self._made[run] = None
        return run

    def cut(self, text: Element, offsets: Iterable[int]) -> list[Element]:
        """Several <w:t> in the place of one."""
        whole = text.text
        parts = [self.element("t", whole[i:j]) for i, j in pairwise([0, *offsets, len(whole)])]
        for part in parts:
            text.addprevious(part)
        text.getparent().remove(text)
        return parts

    def alone(self, element: Element) -> Element:
        """The run that holds only `element`, or the element itself if it stands beside runs."""
        run = element.getparent()
        if name_of(run) != "r":
            return element
        formatting = child(run, "rPr")
        self._made[run] = None
        for other in [each for each in run if each is not formatting][:0:-1]:
            run.addnext(part := run.makeelement(run.tag, run.attrib))
            part.extend(
                [other] if formatting is None else [self._revisions.copy(formatting), other]
            )
            self._made[part] = None
        return element.getparent()

    def of_field(self, simple: Element) -> list[Element]:
        """Spell a <w:fldSimple> out in runs, which can be deleted one by one. Returns its own."""
        begin, code, separate, end = runs = [self.element("r") for _ in range(4)]
        code.append(self.element("instrText", value_of(simple, "instr")))
        for run, step in (begin, "begin"), (separate, "separate"), (end, "end"):
            run.append(self.element("fldChar", fldCharType=step))
        result = [each for each in simple if name_of(each) != "fldData"]
        for each in begin, code, separate, *result, end:
            simple.addprevious(each)
        simple.getparent().remove(simple)
        return runs

    def delete(self, run: Element, is_tracked: bool) -> None:
        if is_tracked:
            names = {qualified(self._word, "t"): "delText"}
            names[qualified(self._word, "instrText")] = "delInstrText"
            for text in list(run.iter(*names)):
                text.tag = qualified(self._word, names[text.tag])
            self._revisions.wrap(run, "del")
            return
        parent = run.getparent()
        parent.remove(run)
        if name_of(parent) in ("hyperlink", "smartTag") and next(iter(parent), None) is None:
            self.delete(parent, is_tracked)

    def merge(self) -> None:
        for first in self._made:
            if first.getparent() is None or not self._is_plain(first):
                continue
            while (run := first.getnext()) in self._made and self._is_plain(run):
                if _formatting(run) != _formatting(first):
                    break
                first.extend([each for each in run if name_of(each) != "rPr"])
                run.getparent().remove(run)
            _merge_texts(first)

    @staticmethod
    def _is_plain(run: Element) -> bool:
        return all(name_of(each) in _PLAIN for each in run)


def _formatting(run: Element) -> bytes:
    formatting = child(run, "rPr")
    return b"" if formatting is None else bytes(etree.tostring(formatting, with_tail=False))


def _merge_texts(run: Element) -> None:
    for name, neighbours in groupby(list(run), name_of):
        first, *others = neighbours
        if name == "t" and others:
            first.text = "".join(text.text or "" for text in (first, *others))
            first.set(_SPACE, "preserve")
            for text in others:
                run.remove(text)
