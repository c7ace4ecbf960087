"""A Word document's archive: the parts that hold its text, and the same archive after edits."""

import io
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from zipfile import ZipFile

from lxml import etree

from connective.errors import Message
from connective.formats.archives import opened_archive
from connective.formats.documents.blocks import Edit, Part, Skipped, has_sentence
from connective.formats.documents.word.copies import copy_to_data, copy_to_fallback
from connective.formats.documents.word.markup import Element, child, is_on, name_of, value_of
from connective.formats.documents.word.outline import parts_of
from connective.formats.documents.word.reading import Reading, styles_of
from connective.formats.documents.word.revisions import Revisions, has_revisions
from connective.formats.documents.word.writing import Writing
from connective.formats.files import past_limit

MAX_UNPACKED_MIB = 200
# Each takes up to 250 bytes once parsed. A heavily formatted text of full length has 400,000.
MAX_TAGS_AND_ATTRIBUTES = 1_500_000
MAX_PARAGRAPHS = 100_000

_WORD = Message("a Word document", " Word 文書")
_BEFORE_XML = b"\xef\xbb\xbf\xfe\xff\0 \t\r\n"  # byte-order marks and white space
_UNREAD = {
    "header": Message("a header", "ヘッダー"),
    "footer": Message("a footer", "フッター"),
    "diagramData": Message("a SmartArt diagram", "SmartArt"),
    "aFChunk": Message("an embedded document", "埋め込まれた文書"),
}
_PROPERTIES = ("core-properties", "extended-properties", "extendedProperties")


@contextmanager
def opened_word(content: bytes, name: str) -> Iterator["WordFile"]:
    """Some damage shows only on saving, so the block is within the archive's guard too."""
    with opened_archive(content, name, _WORD, MAX_UNPACKED_MIB) as archive:
        _check_markup(archive, name)
        yield WordFile(archive, name)


class WordFile:
    """`text` has a paragraph to a line: the body, then the footnotes, then the endnotes."""

    def __init__(self, archive: ZipFile, name: str) -> None:
        self._archive, self._names = archive, set(archive.namelist())
        main = dict(self._related(""))["officeDocument"]
        self._links = list(dict.fromkeys(self._related(main)))
        paths = [main, *(dict(self._links).get(kind) for kind in ("footnotes", "endnotes"))]
        self._trees = {path: self._parsed(path) for path in paths if path}
        if name_of(self._trees[main]) != "document":
            raise ValueError("it holds another kind of document")
        if sum(1 for tree in self._trees.values() for _ in tree.iter("{*}p")) > MAX_PARAGRAPHS:
            raise past_limit(name, f"{MAX_PARAGRAPHS:,} paragraphs", f"{MAX_PARAGRAPHS:,}段落")
        styles = self._linked("styles")
        self._reading = Reading({} if styles is None else styles_of(styles))
        for tree in self._trees.values():
            self._reading.read_blocks(tree, set())
        self.text, self.outline = self._reading.text, self._reading.outline
        self._parsed_stores: dict[str, Element] = {}

    @property
    def parts(self) -> list[Part]:
        parts = parts_of(self.text, self.outline)
        for kind, path in self._links:
            if kind == "aFChunk" or (
                kind in _UNREAD and has_sentence("".join(self._parsed(path).itertext()))
            ):
                parts.append(Skipped(len(self.text), len(self.text), _UNREAD[kind]))
        return parts

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        """The archive again. Only the XML parts that an edit touches are written anew.

        It can be called once, since it changes the trees that were read.
        """
        revisions = Revisions(list(self._trees.values()))
        writing = Writing(self._reading, revisions, self._is_tracked())
        touched = writing.apply(edits)
        changed = [element for element in touched if element.getparent() is None]
        for element in touched:  # the innermost first, so a box is copied with all that it holds
            if name_of(element) == "txbxContent":
                for copy in copy_to_fallback(element):
                    revisions.renumber(copy)
            elif name_of(element) == "sdt":
                changed += copy_to_data(element, self._stores())
        trees = self._trees | self._parsed_stores
        return self._saved({path: tree for path, tree in trees.items() if tree in changed})

    def _is_tracked(self) -> bool:
        """Also while others' changes await review, among which ours must not pass unseen."""
        settings = self._linked("settings")
        is_enforced = value_of(child(settings, "documentProtection"), "edit") == "trackedChanges"
        is_set = is_on(child(settings, "trackRevisions"))
        return is_set or is_enforced or any(map(has_revisions, self._trees.values()))

    def _stores(self) -> Iterator[tuple[str, Element]]:
        """The data that a content control can be bound to, each with its id if it states one."""
        for path, key in self._store_keys.items():
            if path not in self._parsed_stores:
                self._parsed_stores[path] = self._parsed(path)
            yield key, self._parsed_stores[path]

    @cached_property
    def _store_keys(self) -> dict[str, str]:
        keys = {path: "" for kind, path in self._related("") if kind in _PROPERTIES}
        for path in (path for kind, path in self._links if kind == "customXml"):
            properties = dict(self._related(path)).get("customXmlProps")
            keys[path] = value_of(self._parsed(properties), "itemID") if properties else ""
        return keys

    def _saved(self, trees: dict[str, Element]) -> bytes:
        with ZipFile(saved := io.BytesIO(), "w") as archive:
            for part in self._archive.infolist():
                content = self._archive.read(part)
                if (tree := trees.get(part.filename)) is not None:
                    content = etree.tostring(tree.getroottree(), encoding="UTF-8", standalone=True)
                archive.writestr(part, content)
        return saved.getvalue()

    def _linked(self, kind: str) -> Element | None:
        path = dict(self._links).get(kind)
        return self._parsed(path) if path else None

    def _parsed(self, path: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        return etree.fromstring(self._archive.read(path), parser)

    def _related(self, path: str) -> Iterator[tuple[str, str]]:
        """The kind and the path of each part that `path` refers to, and that exists."""
        folder, name = posixpath.split(path)
        links = posixpath.join(folder, "_rels", f"{name}.rels")
        if path and links not in self._names:
            return
        for link in self._parsed(links).iter("{*}Relationship"):
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", "")))[1:]
            if target in self._names:
                yield link.get("Type", "").rpartition("/")[2], target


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
