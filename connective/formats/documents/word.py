"""The text of a Word document as it shows with its changes accepted, and fixes that keep the rest.

The XML is read with lxml. python-docx has no footnotes, and refuses Strict files and the NULL
relationships that some converters leave.
"""

import io
import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from zipfile import ZipFile

from lxml import etree

from connective.errors import Message
from connective.formats.archives import opened_archive
from connective.formats.documents.blocks import Edit, Piece, Skipped, has_sentence
from connective.formats.documents.prose import HARD_BREAK, Prose
from connective.formats.files import past_limit

MAX_UNPACKED_MIB = 200
# Each takes up to 250 bytes once parsed. A heavily formatted text of full length has 400,000.
MAX_TAGS_AND_ATTRIBUTES = 1_500_000
MAX_PARAGRAPHS = 100_000

_WORD = Message("a Word document", " Word 文書")
_BEFORE_XML = b"\xef\xbb\xbf\xfe\xff\0 \t\r\n"  # byte-order marks and white space
_MARKS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# Properties, text that was moved away or deleted, and a text box's second copy.
_UNSEEN = {"pPr", "rPr", "sdtPr", "moveFrom", "del", "Fallback"}
_APART = {"tc", "txbxContent", "footnote", "endnote"}
_HEADINGS = ("heading", "title", "subtitle", "caption", "toc", "見出し", "表題", "副題", "図表番号")
_CODE = ("source code", "code", "html preformatted")
# Ruby as Word 97 wrote it, and as Word still does in places: EQ \o\ad(\s\up 9(そうち),装置)
_RUBY_FIELD = re.compile(
    r"\s*EQ\b[^(]*\\o[^(]*\(\s*\\s\s*\\(?:up|do)[^(]*\([^)]*\)[,;](.*)\)", re.I
)
_UNREAD = {
    "header": Message("a header", "ヘッダー"),
    "footer": Message("a footer", "フッター"),
    "diagramData": Message("a SmartArt diagram", "SmartArt"),
    "aFChunk": Message("an embedded document", "埋め込まれた文書"),
}


class _Run(NamedTuple):
    start: int
    text: str
    elements: list[Any]  # a <w:t>, a formula, or all of a word with ruby; none for a mark


@dataclass
class _Field:
    elements: list[Any]
    code: str = ""
    shows_result: bool = False


@contextmanager
def opened_word(content: bytes, name: str) -> Iterator["WordFile"]:
    """Some damage shows only on saving, so the block is within the archive's guard too."""
    with opened_archive(content, name, _WORD, MAX_UNPACKED_MIB) as archive:
        _check_markup(archive, name)
        yield WordFile(archive, name)


class WordFile:
    """`text` has a paragraph to a line: the body, then the footnotes, then the endnotes."""

    def __init__(self, archive: ZipFile, name: str) -> None:
        self._archive = archive
        main = dict(self._related(""))["officeDocument"]
        related = list(self._related(main))
        paths = [main, *(dict(related).get(kind) for kind in ("footnotes", "endnotes"))]
        self._trees = {path: self._parsed(path) for path in paths if path}
        if _name(self._trees[main]) != "document":
            raise ValueError("it holds another kind of document")
        if sum(1 for tree in self._trees.values() for _ in tree.iter("{*}p")) > MAX_PARAGRAPHS:
            raise past_limit(name, f"{MAX_PARAGRAPHS:,} paragraphs", f"{MAX_PARAGRAPHS:,}段落")
        styles = dict(related).get("styles")
        reader = _Reader(_styles(self._parsed(styles)) if styles else {})
        for tree in self._trees.values():
            reader.read_blocks(tree)
        self._runs, self.parts = reader.runs, reader.prose.parts
        self.text = "".join(run.text for run in self._runs).removesuffix("\n")
        for kind, path in dict.fromkeys(related):
            if kind == "aFChunk" or (
                kind in _UNREAD and has_sentence("".join(self._parsed(path).itertext()))
            ):
                self.parts.append(Skipped(len(self.text), len(self.text), _UNREAD[kind]))

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        """The archive again. Only the XML parts that an edit touches are written anew."""
        starts = [run.start for run in self._runs]
        texts: dict[int, str] = {}
        prefixes: dict[int, str] = {}
        for edit in sorted(edits, reverse=True):
            new, last = edit.text, max(edit.end - 1, edit.start)
            first, last = (bisect_right(starts, at) - 1 for at in (edit.start, last))
            if edit.start == edit.end and first and not self._runs[first].elements:
                first = last = first - 1  # at a paragraph's end
            for number in range(max(first, 0), last + 1):
                start, text, elements = self._runs[number]
                if elements and edit.end == start and _name(elements[0]) != "t":
                    prefixes[number] = new
                elif elements:  # the new text goes into the first run that it touches
                    old = texts.get(number, text)
                    texts[number] = (
                        old[: max(0, edit.start - start)] + new + old[edit.end - start :]
                    )
                    new = ""
        changed = {self._runs[n].elements[0].getroottree().getroot() for n in texts | prefixes}
        for number, text in prefixes.items():
            _put_before(self._runs[number].elements[0], text)
        for number, text in texts.items():
            _put_before(self._runs[number].elements[0], text)
            for element in self._runs[number].elements:  # a changed word loses its ruby
                element.getparent().remove(element)
        return self._saved({path: tree for path, tree in self._trees.items() if tree in changed})

    def _saved(self, trees: dict[str, Any]) -> bytes:
        with ZipFile(saved := io.BytesIO(), "w") as archive:
            for part in self._archive.infolist():
                content = self._archive.read(part)
                if (tree := trees.get(part.filename)) is not None:
                    content = etree.tostring(tree.getroottree(), encoding="UTF-8", standalone=True)
                archive.writestr(part, content)
        return saved.getvalue()

    def _parsed(self, path: str) -> Any:
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        return etree.fromstring(self._archive.read(path), parser)

    def _related(self, path: str) -> Iterator[tuple[str, str]]:
        """The kind and the path of each part that `path` refers to, and that exists."""
        folder, name = posixpath.split(path)
        links, names = (
            posixpath.join(folder, "_rels", f"{name}.rels"),
            set(self._archive.namelist()),
        )
        for link in (
            self._parsed(links).iter("{*}Relationship") if links in names or not path else ()
        ):
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", "")))[1:]
            if target in names:
                yield link.get("Type", "").rpartition("/")[2], target


class _Reader:
    """Elements are matched by their local names, which Strict and Transitional files share."""

    def __init__(self, styles: dict[str, set[str]]) -> None:
        self.runs: list[_Run] = []
        self.prose = Prose()
        self._styles = styles
        self._fields: list[_Field] = []
        self._boxes: list[Any] = []
        self._at = 0
        self._raised_from: int | None = None  # the first piece of a superscript

    def read_blocks(self, parent: Any) -> None:
        for element in parent.iterchildren("{*}*"):
            name = _name(element)
            is_separator = name.endswith("note") and _value(element, "type") not in ("", "normal")
            if name == "p":
                self._read_paragraph(element)
            elif not (name in _UNSEEN or is_separator or _has(element, "trPr/del")):
                if name in _APART:
                    self.prose.end_passage()
                self.read_blocks(element)
                if name in _APART:
                    self.prose.end_passage()

    def _read_paragraph(self, paragraph: Any) -> None:
        traits = self._traits(paragraph, "pPr", "pStyle")
        if "item" in traits and not self.prose.pieces:
            self.prose.end_passage()
        self._read_inline(paragraph, set())
        is_removed = _has(paragraph, "pPr/rPr/del") or _has(paragraph, "pPr/rPr/moveFrom")
        if is_removed and next(paragraph.itersiblings("{*}p"), None) is not None:
            return  # its mark is deleted, so it runs on into the next
        self._add("\n", [], set())
        self.prose.end_paragraph(is_heading="heading" in traits)
        if "item" in traits:
            self.prose.end_passage()
        boxes, self._boxes = self._boxes, []
        for box in boxes:
            self.prose.end_passage()
            self.read_blocks(box)
            self.prose.end_passage()

    def _read_inline(self, parent: Any, traits: set[str]) -> None:
        for element in parent.iterchildren("{*}*"):
            name = _name(element)
            if name == "t":
                self._add(element.text or "", [element], traits)
            elif name in _MARKS:
                self._add(_MARKS[name], [], traits)
            elif name == "ruby":
                base = element.iterfind("{*}rubyBase//{*}t")
                self._add("".join(text.text or "" for text in base), [element], traits)
            elif name in ("fldChar", "instrText"):
                self._read_field(element, traits)
            elif name == "fldSimple" and (ruby := _RUBY_FIELD.match(_value(element, "instr"))):
                self._add(ruby[1], [element], traits)
            elif name == "oMathPara":
                self.prose.end_passage()
            elif name == "oMath":
                formula = "".join(text.text or "" for text in element.iter("{*}t"))
                self._add(formula, [element], {"formula"})
            elif name == "txbxContent":
                self._boxes.append(element)
            elif name not in _UNSEEN:
                own = self._traits(element, "rPr", "rStyle") if name == "r" else traits
                self._read_inline(element, own)

    def _read_field(self, element: Any, traits: set[str]) -> None:
        step = _value(element, "fldCharType")
        if step == "begin":
            self._fields.append(_Field([]))
        if not self._fields:
            return
        current = self._fields[-1]
        current.elements.append(element)
        current.code = (current.code + (element.text or ""))[:2000]
        current.shows_result = current.shows_result or step == "separate"
        if step == "end":
            self._fields.pop()
            has_result = self.runs and self.runs[-1].elements[:1] and current.shows_result
            if (ruby := _RUBY_FIELD.match(current.code)) and not (
                has_result and self.runs[-1].text == ruby[1]
            ):
                self._add(ruby[1], current.elements, traits)

    def _add(self, text: str, elements: list[Any], traits: set[str]) -> None:
        if not text or "hidden" in traits:
            return
        if "raised" not in traits and self._raised_from is not None:
            self.prose.end_superscript(self._raised_from)
            self._raised_from = None
        elif "raised" in traits and self._raised_from is None:
            self._raised_from = len(self.prose.pieces)
        end = self._at + len(text)
        if "formula" in traits:
            self.prose.pieces.append(Piece.literal(text, self._at, end))
        else:
            self.prose.add(self._at, HARD_BREAK if text == "\n" else text)
        self.runs.append(_Run(self._at, text, elements))
        self._at = end

    def _traits(self, element: Any, properties: str, style: str) -> set[str]:
        if (own := element.find(f"{{*}}{properties}")) is None:
            return set()
        return self._styles.get(_value(own.find(f"{{*}}{style}")), set()) | _own_traits(own)


def _styles(root: Any) -> dict[str, set[str]]:
    """Each style's traits, with those of the styles that it is based on."""
    own, bases = {}, {}
    for style in root.iter("{*}style"):
        key, name = _value(style, "styleId"), _value(style.find("{*}name")).lower()
        own[key] = set().union(*map(_own_traits, style.iterchildren("{*}pPr", "{*}rPr")))
        own[key] |= {"heading"} if name.startswith(_HEADINGS + _CODE) else set()
        own[key] |= {"item"} if name.startswith("list") else set()
        bases[key] = _value(style.find("{*}basedOn"))
    for _ in range(10):  # styles may be based on each other in a circle
        own = {key: traits | own.get(bases[key], set()) for key, traits in own.items()}
    return own


def _own_traits(properties: Any) -> set[str]:
    found = {_name(child): _value(child) for child in properties.iterchildren("{*}*")}
    tests = {
        "raised": found.get("vertAlign") == "superscript",
        "hidden": found.get("vanish", "0") not in ("0", "false", "off"),
        "heading": found.get("outlineLvl", "9") != "9",
        "item": "numPr" in found and _value(properties.find("{*}numPr/{*}numId")) != "0",
    }
    return {trait for trait, holds in tests.items() if holds}


def _put_before(element: Any, text: str) -> None:
    root = element.getroottree().getroot()
    namespace = root.tag.removesuffix(_name(root))
    new = element.makeelement(f"{namespace}t")
    new.text = text
    new.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    if _name(element.getparent()) != "r":  # a simple field or a formula stands beside the runs
        (run := element.makeelement(f"{namespace}r")).append(new)
        new = run
    element.addprevious(new)


def _name(element: Any) -> str:
    return str(element.tag.rpartition("}")[2])


def _value(element: Any, attribute: str = "val") -> str:
    if element is None:
        return ""
    return str(element.get(element.tag.removesuffix(_name(element)) + attribute, ""))


def _has(element: Any, path: str) -> bool:
    return element.find("{*}" + path.replace("/", "/{*}")) is not None


def _check_markup(archive: ZipFile, name: str) -> None:
    """Counted before any part is made into a tree."""
    marks = 0
    for part in archive.infolist():
        with archive.open(part) as binary:
            block = binary.read(1 << 20)
            is_xml = block.lstrip(_BEFORE_XML)[:1] in (b"<", b"")
            while is_xml and block:
                marks += block.count(b"<") + block.count(b"=")
                if marks > MAX_TAGS_AND_ATTRIBUTES:
                    most = f"{MAX_TAGS_AND_ATTRIBUTES:,}"
                    raise past_limit(name, f"{most} XML tags and attributes", f"タグと属性{most}個")
                block = binary.read(1 << 20)
