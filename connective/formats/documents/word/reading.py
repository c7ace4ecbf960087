"""A Word document's text, its outline, and the elements that each stretch of it comes from."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from connective.formats.documents.word.markup import (
    OFF,
    Element,
    any_named,
    child,
    has,
    name_of,
    next_paragraph,
    value_of,
)
from connective.formats.documents.word.outline import OF_PARAGRAPHS, Span, Trait

_MARKS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# Properties, text that was moved away or deleted, and a text box's second copy.
_UNSEEN = {"pPr", "rPr", "sdtPr", "moveFrom", "del", "Fallback"}
_APART = {"tc", "txbxContent", "footnote", "endnote"}
_PICTURES = any_named("drawing", "pict", "object", "oMathPara")
_OF_RUNS: tuple[Trait, ...] = (
    "quotation",
    "raised",
    "code",
    "monospaced",
    "formula",
    "ruby",
    "generated",
    "placeholder",
    "reference",
)
_STYLE_NAMES = {
    "heading": re.compile("^(heading|title|subtitle|caption|toc|見出し|表題|副題|図表番号)"),
    "item": re.compile("^list"),
    "quotation": re.compile("quot(e|ation)|block text|引用|ブロック"),
    "code": re.compile(
        r"\bcode|code\b|verbatim|preformatted|macro text|コード|プログラム"
        "|html (typewriter|keyboard|sample|variable)"
    ),
}
_CODE_FONTS = re.compile(r"consol|courier|menlo|monaco|\bmono\b|\bcode\b", re.I)
# Content controls whose text is chosen or computed, not written.
_CHOSEN = {"dropDownList", "comboBox", "date", "checkbox", "citation"}
# Ruby as Word 97 wrote it, and as Word still does in places: EQ \o\ad(\s\up 9(そうち),装置)
_RUBY_FIELD = re.compile(
    r"\s*EQ\b[^(]*\\o[^(]*\(\s*\\s\s*\\(?:up|do)[^(]*\([^)]*\)[,;](.*)\)", re.I
)

Styles = dict[str, set[str]]  # each one's traits, by its id


class Stretch(NamedTuple):
    start: int
    text: str
    # A <w:t>, a mark such as <w:tab>, a formula, all of a word with ruby, or the <w:p> that it ends
    elements: list[Element]
    traits: set[str]

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def ends_paragraph(self) -> bool:
        return name_of(self.elements[0]) == "p"


@dataclass
class Field:
    """`start` and `end` are those of its result."""

    start: int
    end: int = 0
    elements: list[Element] = field(default_factory=list)  # all of it but the result
    code: str = ""


class Reading:
    """The text has a paragraph to a line. A text box's lines follow the paragraph that holds it."""

    def __init__(self, styles: Styles) -> None:
        self.stretches: list[Stretch] = []
        self.outline: list[Span] = []
        self.fields: list[Field] = []
        self._styles = styles
        self._open_fields: list[Field] = []
        self._boxes: list[Element] = []
        self._at = self._paragraph_start = 0
        self._has_picture = False

    @property
    def text(self) -> str:
        return "".join(stretch.text for stretch in self.stretches).removesuffix("\n")

    def read_blocks(self, parent: Element, traits: set[str]) -> None:
        for element in parent.iterchildren("{*}*"):
            name = name_of(element)
            is_separator = name.endswith("note") and value_of(element, "type") not in ("", "normal")
            if name == "p":
                self._read_paragraph(element, traits)
            elif name in _APART and not is_separator:
                self._read_apart(element, traits)
            elif not (name in _UNSEEN or is_separator or has(element, "trPr/del")):
                self.read_blocks(element, traits | _control_traits(element))

    def _read_apart(self, element: Element, traits: set[str]) -> None:
        self._break()
        self.read_blocks(element, traits)
        self._break()

    def _read_paragraph(self, paragraph: Element, around: set[str]) -> None:
        traits = self._traits(paragraph, "pPr", "pStyle")
        self.read_inline(paragraph, around | traits & {"code", "monospaced"})
        self._has_picture |= next(paragraph.iter(*_PICTURES), None) is not None
        is_removed = has(paragraph, "pPr/rPr/del") or has(paragraph, "pPr/rPr/moveFrom")
        if is_removed and next(paragraph.itersiblings("{*}p"), None) is not None:
            return  # its mark is deleted, so it runs on into the next
        start, end = self._paragraph_start, self._at
        # A picture's own paragraph looks like an empty line, which anyone might take out.
        is_a_picture = self._has_picture and start == end
        if is_a_picture and start:
            self.outline.append(Span(start - 1, start, "edge"))
        is_last = next_paragraph(paragraph) is None or has(paragraph, "pPr/sectPr")
        if is_last or is_a_picture or self._boxes:
            self.outline.append(Span(end, end + 1, "edge"))
        self.outline += [Span(start, end + 1, trait) for trait in OF_PARAGRAPHS if trait in traits]
        self._add("\n", [paragraph], set())
        self._paragraph_start, self._has_picture = self._at, False
        boxes, self._boxes = self._boxes, []
        for box in boxes:
            self._read_apart(box, set())

    def read_inline(self, parent: Element, traits: set[str]) -> None:
        for element in parent.iterchildren("{*}*"):
            name = name_of(element)
            if name == "t":
                self._add(element.text or "", [element], traits)
            elif name in _MARKS:
                self._add(_MARKS[name], [element], traits)
            elif name == "ruby":
                base = element.iterfind("{*}rubyBase//{*}t")
                self._add("".join(text.text or "" for text in base), [element], traits | {"ruby"})
            elif name in ("fldChar", "instrText"):
                self._read_field(element, traits)
            elif name == "fldSimple":
                self._read_simple_field(element, traits)
            elif name in ("footnoteReference", "endnoteReference"):
                self.outline.append(Span(self._at, self._at, "note"))
            elif name == "oMathPara":
                self._break()
            elif name == "oMath":
                formula = "".join(text.text or "" for text in element.iter("{*}t"))
                self._add(formula, [element], {"formula"})
            elif name == "txbxContent":
                self._boxes.append(element)
            elif name == "hyperlink" and value_of(element, "anchor"):
                self.read_inline(element, traits | {"reference"})
            elif name == "r":
                self.read_inline(element, traits | self._traits(element, "rPr", "rStyle"))
            elif name not in _UNSEEN:
                self.read_inline(element, traits | _control_traits(element))

    def _read_simple_field(self, element: Element, traits: set[str]) -> None:
        start = self._at
        if ruby := _RUBY_FIELD.match(value_of(element, "instr")[:2000]):
            self._add(ruby[1], [element], traits | {"ruby"})
        else:
            self.read_inline(element, traits | {"generated"})
            self.fields.append(Field(start, self._at, [element]))

    def _read_field(self, element: Element, traits: set[str]) -> None:
        step = value_of(element, "fldCharType")
        if step == "begin":
            self._open_fields.append(Field(self._at))
        if not self._open_fields:
            return
        current = self._open_fields[-1]
        current.elements.append(element)
        current.code = (current.code + (element.text or ""))[:2000]
        if step == "end":
            self._open_fields.pop()
            current.end = self._at
            if current.start == current.end and (ruby := _RUBY_FIELD.match(current.code)):
                self._add(ruby[1], current.elements, traits | {"ruby"})
            else:
                self.fields.append(current)

    def _add(self, text: str, elements: list[Element], traits: set[str]) -> None:
        if not text or "hidden" in traits:
            return
        text = text.replace("\r", " ")  # Word shows it so, and a text box would change it
        traits = traits | {"generated"} if self._open_fields else traits
        stretch = Stretch(self._at, text, elements, traits)
        if not stretch.ends_paragraph:
            self._mark(stretch)
        self.stretches.append(stretch)
        self._at = stretch.end

    def _mark(self, stretch: Stretch) -> None:
        start, end = stretch.start, stretch.end
        self.outline += [Span(start, end, t) for t in _OF_RUNS if t in stretch.traits]
        if "\n" in stretch.text:
            ends = (at for at, mark in enumerate(stretch.text, start) if mark == "\n")
            self.outline += [Span(at, at + 1, "line") for at in ends]

    def _break(self) -> None:
        if self.outline[-1:] != [span := Span(self._at, self._at, "break")]:
            self.outline.append(span)

    def _traits(self, element: Element, properties: str, style: str) -> set[str]:
        if (own := child(element, properties)) is None:
            return set()
        return self._styles.get(value_of(child(own, style)), set()) | _own_traits(own)


def styles_of(root: Element) -> Styles:
    """Each style's traits, with those of the styles that it is based on."""
    own, bases = {}, {}
    for style in root.iter("{*}style"):
        key, name = value_of(style, "styleId"), value_of(child(style, "name")).lower()
        own[key] = set().union(*map(_own_traits, style.iterchildren("{*}pPr", "{*}rPr")))
        if value_of(style, "default") not in ("", *OFF):
            own[key].discard("monospaced")  # the font of the whole text sets nothing apart
        own[key] |= {trait for trait, names in _STYLE_NAMES.items() if names.search(name)}
        bases[key] = value_of(child(style, "basedOn"))
    for _ in range(10):  # styles may be based on each other in a circle
        own = {key: traits | own.get(bases[key], set()) for key, traits in own.items()}
    return own


def _own_traits(properties: Element) -> set[str]:
    found = {name_of(each): value_of(each) for each in properties.iterchildren("{*}*")}
    tests = {
        "raised": found.get("vertAlign") == "superscript",
        "hidden": found.get("vanish", "0") not in OFF,
        "heading": found.get("outlineLvl", "9") != "9",
        "item": "numPr" in found and value_of(child(properties, "numPr/numId")) != "0",
        "monospaced": "rFonts" in found
        and _CODE_FONTS.search(value_of(child(properties, "rFonts"), "ascii")),
    }
    return {trait for trait, holds in tests.items() if holds}


def _control_traits(element: Element) -> set[str]:
    if name_of(element) != "sdt" or (properties := child(element, "sdtPr")) is None:
        return set()
    settings = {name_of(each): each for each in properties.iterchildren("{*}*")}
    is_locked = "ontentLocked" in value_of(settings.get("lock"))
    # Word 2013 binds formatted text to a whole embedded document, and says so in its own namespace.
    binding = settings.get("dataBinding")
    is_bound_whole = binding is not None and binding.prefix != properties.prefix
    is_bound_whole &= "repeatingSection" not in settings
    if is_locked or is_bound_whole or _CHOSEN & settings.keys():
        return {"generated"}
    return {"placeholder"} if "showingPlcHdr" in settings else set()
