"""Between a file and a text box, which has no markup of Word's and only one kind of line end."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from connective.checker.comparing import edits_between
from connective.errors import Message, TsunagiError
from connective.formats.documents.blocks import Edit
from connective.formats.documents.manuscript import MAX_CHARACTERS, Manuscript
from connective.formats.documents.word import opened_word
from connective.formats.documents.word.outline import Span, Trait, moved, parts_of
from connective.japanese.text import check_storable

_THE_TEXT = Message("The text", "文章")
_LINE_END = re.compile(r"\r\n?|\n")
_ONE_WORD = re.compile(r"\w{1,12}")
_NOT_IN_XML = re.compile("[\0-\b\v-\x1f\ufffe\uffff]")
_CONTROL_CHARACTER = Message(
    "A Word file can't hold control characters, so the download leaves them out.",
    "Word 文書には制御文字を入れられないため、ダウンロードでは取り除きます。",
)
_CAVEATS: dict[Trait, Message] = {
    "edge": Message(
        "The line break at the edge of a cell, note, text box, picture or section can't be taken "
        "out of a Word file, so the download keeps it.",
        "セル、注、テキストボックス、図、セクションの境目の改行は Word 文書から消せないため、"
        "ダウンロードでは残ります。",
    ),
    "note": Message(
        "The deleted text had a note's mark, which stays at this place in the download.",
        "削除した部分には注の番号があります。ダウンロードでは、番号がこの位置に残ります。",
    ),
    "formula": Message(
        "An edited formula becomes plain text in the download.",
        "書き換えた数式は、ダウンロードでは普通の文字になります。",
    ),
    "ruby": Message(
        "An edited word loses its ruby in the download.",
        "書き換えた語のルビは、ダウンロードではなくなります。",
    ),
    "generated": Message(
        "Word fills in this text itself, so it may put the old text back.",
        "Word が自動で入れる文字のため、Word で元に戻ることがあります。",
    ),
}


def as_typed(text: str) -> str:
    return _LINE_END.sub("\n", text.removeprefix("\ufeff"))


def rewritten(manuscript: Manuscript, text: str) -> bytes:
    """A text file, changed only where `text` differs from `as_typed(manuscript.text)`."""
    check_storable(text, _THE_TEXT, MAX_CHARACTERS)
    source = manuscript.text
    line_end = first[0] if (first := _LINE_END.search(source)) else "\n"
    lead = int(source.startswith("\ufeff"))
    doubled = [found.start() - lead - n for n, found in enumerate(re.finditer("\r\n", source))]

    def in_source(at: int) -> int:
        return lead + at + bisect_left(doubled, at)

    edits = [
        Edit(in_source(start), in_source(end), new.replace("\n", line_end))
        for start, end, new in edits_between(as_typed(source), text)
    ]
    return manuscript.with_edits(edits) if edits else manuscript.content


@dataclass(frozen=True)
class WordDraft:
    """A Word file's text as it has been edited.

    `changes` would turn it back into the file's text. They tell where each edit was made, which
    a comparison can't always: a new line between two cells might belong to either.
    """

    name: str
    text: str
    changes: Sequence[Edit]  # in order
    outline: Sequence[Span]  # of the file's text

    @classmethod
    def of(
        cls, content: bytes, name: str, text: str | None = None, changes: Sequence[Edit] = ()
    ) -> "WordDraft":
        """If `changes` don't lead back to the file's text, the two texts are compared."""
        with opened_word(content, name) as word:
            draft = cls(name, word.text if text is None else text, changes, word.outline)
        if draft._source == word.text:
            return draft
        return replace(draft, changes=[Edit(0, len(draft.text), word.text)])

    def __post_init__(self) -> None:
        check_storable(self.text, _THE_TEXT, MAX_CHARACTERS)
        check_storable(self._source, _THE_TEXT, MAX_CHARACTERS)

    def as_manuscript(self) -> Manuscript:
        """For a check, which finds what it would find in the download."""
        parts = parts_of(self.text, list(moved(self.outline, self._edits)))
        return Manuscript(self.name, "word", self.text, parts, b"")

    def written_into(self, content: bytes) -> bytes:
        """All of the edits, but for what `caveats` says."""
        if not self._edits:
            return content
        with opened_word(content, self.name) as word:
            written = word.with_edits(
                edit._replace(text=_NOT_IN_XML.sub("", edit.text)) for edit in self._edits
            )
        with opened_word(written, self.name) as word:
            is_whole = _characters(word.text) == _characters(self.text)
        if not is_whole:
            raise TsunagiError(
                f"Some of the changes can't be written into {self.name}.",
                f"{self.name} に書き戻せない変更があります。",
            )
        return written

    def caveats(self) -> list[Message]:
        """What the download will have otherwise than the writer may expect, each kind once."""
        first_at: dict[Message, int] = {}
        if found := _NOT_IN_XML.search(self.text):
            first_at[_CONTROL_CHARACTER] = found.start()
        ends = [edit.end for edit in self._edits]
        for span in (span for span in self.outline if span.trait in _CAVEATS):
            number = bisect_right(ends, min(span.start, span.end - 1))
            if _CAVEATS[span.trait] in first_at or number == len(ends):
                continue
            if _disturbs(edit := self._edits[number], span):
                shift = sum(len(new) - (j - i) for i, j, new in self._edits[:number])
                first_at[_CAVEATS[span.trait]] = edit.start + shift
        lines = {caveat: self.text.count("\n", 0, at) + 1 for caveat, at in first_at.items()}
        return [Message(f"Line {n}: {en}", f"{n}行目：{ja}") for (en, ja), n in lines.items()]

    @cached_property
    def _source(self) -> str:
        kept, at = [], 0
        for start, end, was in self.changes:
            if not at <= start <= end:
                raise TsunagiError("The changes overlap.", "変更が重なっています。")
            kept += [self.text[at:start], was]
            at = end
        return "".join([*kept, self.text[at:]])

    @cached_property
    def _edits(self) -> list[Edit]:
        """Of the file's text."""
        edits: list[Edit] = []
        shift = 0
        for start, end, was in self.changes:
            now, at = self.text[start:end], start + shift
            if was != now and _ONE_WORD.fullmatch(was):  # そのため for ため has all its formatting
                edits.append(Edit(at, at + len(was), now))
            else:
                edits += edits_between(was, now, at)
            shift += len(was) - len(now)
        return list(self._by_paragraphs(edits))

    def _by_paragraphs(self, edits: Sequence[Edit]) -> Iterator[Edit]:
        """A paragraph can come or go with the line end before it or with its own.

        The text is the same either way, so the way is chosen that suits the document.
        """
        source, at = self._source, 0
        edges = {span.start for span in self.outline if span.trait == "edge"}
        heading_ends = {span.end - 1 for span in self.outline if span.trait == "heading"}
        line_ends = {span.start for span in self.outline if span.trait == "line"}
        for number, (start, end, text) in enumerate(edits, 1):
            has_room = number == len(edits) or end < edits[number].start
            can_pass = has_room and source.startswith("\n", end) and end not in edges
            if can_pass and start == end and end in heading_ends and text.startswith("\n"):
                start, end, text = start + 1, end + 1, text[1:] + "\n"  # it isn't a heading too
            elif can_pass and not text and source[start] == "\n" and not {start, end} & line_ends:
                start, end = start + 1, end + 1
            elif not text and end - 1 in edges and at < start and source[start - 1] == "\n":
                start, end = (start, end) if start - 1 in edges else (start - 1, end - 1)
            yield Edit(start, at := end, text)


def _disturbs(edit: Edit, span: Span) -> bool:
    """For an edit that doesn't end before the span."""
    start, end, text = edit
    if span.trait == "note":  # a stop alone is deleted to be typed again
        return not text and start < span.start and end - start > 1
    is_deleted = not text and start <= span.start and span.end <= end
    return start < span.end and (span.trait == "edge" or not is_deleted)


def _characters(text: str) -> Counter[str]:
    """In no order, since Enter can move a text box's lines along with the paragraph that has it."""
    return Counter(_NOT_IN_XML.sub("", text).replace("\n", ""))
