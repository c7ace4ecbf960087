"""One writer's text, and where its sentences stand in it, so that a fix touches nothing else.

    manuscript = Manuscript.read(path)              # or:
    Manuscript.from_bytes(content, "report.docx")   # an upload
    Manuscript.from_text(text, "notes.md")          # an editor's buffer
    Manuscript.from_text(text, format="markdown")   # a key of `registry.FORMATS`
    Manuscript.from_text(text)                      # pasted: the format is guessed

    for passage in manuscript.passages:
        for first, second in pairwise(passage):     # a joint
            line, column = manuscript.place_of(second.start)
            edit = manuscript.edit(second, 0, 3, "しかし")
    content = manuscript.with_edits([edit])

Every offset counts the characters of `manuscript.text`. That is the source as written, with its
byte-order mark and line ends, or for Word the text as shown, with a paragraph to a line.
`registry.SUFFIXES` has the known suffixes. A file with any other is read as plain text, and
nothing in it can be edited, since its code and references can't be told from its prose.
"""

import codecs
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from connective.errors import Message, TsunagiError
from connective.formats.documents.blocks import (
    Block,
    Comment,
    Edit,
    Inclusion,
    Part,
    Protected,
    Sentence,
    Skipped,
    lines_of,
    shifted,
    width_of,
)
from connective.formats.documents.protection import Spans, foreign_markup
from connective.formats.documents.registry import FORMATS, SUFFIXES, guess_format, parse
from connective.formats.documents.rewriting import rewritten
from connective.formats.files import encoding_of, past_limit
from connective.japanese.text import check_storable

MAX_CHARACTERS = 200_000
MAX_HTML_CHARACTERS = 2_000_000  # most of a saved page is markup and scripts
MAX_FILE_BYTES = 50 << 20
_OTHER_FORMATS = (".doc", ".pdf", ".rtf", ".odt", ".xlsx", ".pptx")
_BOM = "\ufeff"


@dataclass(frozen=True)
class Manuscript:
    name: str
    format: str
    text: str
    parts: list[Part] = field(repr=False)
    content: bytes = field(repr=False)
    encoding: str = "utf_8"
    is_format_known: bool = True  # False if it was read as plain text for want of a reader

    @classmethod
    def read(cls, path: Path) -> "Manuscript":
        try:
            with path.open("rb") as file:
                return cls.from_bytes(file.read(MAX_FILE_BYTES + 1), path.name)
        except OSError as error:
            raise TsunagiError(
                f"Can't read {path}: {error.strerror}.", f"{path} を読めません: {error.strerror}"
            ) from error

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "Manuscript":
        if Path(name).suffix.lower() in _OTHER_FORMATS:
            raise TsunagiError(
                f"Can't check {name}: save it as plain text, Markdown or .docx.",
                f"{name} は読めません。テキスト、Markdown、.docx で保存してください。",
            )
        if len(content) > MAX_FILE_BYTES:
            raise past_limit(name, "50 MiB", "50 MiB")
        format = _format_of(name)
        if format == "word" and content:
            from connective.formats.documents.word import opened_word

            with opened_word(content, name) as word:
                text, parts = word.text, word.parts
            _check_size(text, name, format)
            return cls(name, format, text, parts, content)
        encoding = encoding_of(content, name)
        if encoding == "utf_16":  # or each piece of an edit would get its own byte-order mark
            encoding += "_be" if content.startswith(codecs.BOM_UTF16_BE) else "_le"
        text, format = content.decode(encoding), "plain" if format == "word" else format
        is_known = Path(name).suffix.lower() in SUFFIXES
        return cls(name, format, text, _parts(text, name, format), content, encoding, is_known)

    @classmethod
    def from_text(cls, text: str, name: str = "", format: str | None = None) -> "Manuscript":
        """With no format and no name, the format is guessed and the name is made up."""
        is_known = bool(format) or not name or Path(name).suffix.lower() in SUFFIXES
        format = format or (_format_of(name) if name else guess_format(text))
        if format not in FORMATS:
            known = ", ".join(FORMATS)
            raise TsunagiError(
                f"There is no format {format}. Use one of {known}.",
                f"{format} という形式はありません。{known} から選んでください。",
            )
        format = "plain" if format == "word" else format  # the text of a Word file, as shown
        parts = _parts(text, name, format)
        name = name or f"text{FORMATS[format][0]}"
        return cls(name, format, text, parts, text.encode(), is_format_known=is_known)

    @cached_property
    def passages(self) -> list[list[Sentence]]:
        """Runs of sentences that follow on from each other, in the order of their starts.

        A heading, code, a list item, a table cell or a note ends a run; a paragraph's end doesn't.
        A note that is written inside a paragraph is a run of its own, after that paragraph's.
        """
        passages: list[list[Sentence]] = [[]]
        for part in self.parts:
            if isinstance(part, Block) and not part.is_heading:
                passages[-1] += part.sentences()
            elif isinstance(part, Block | Skipped) and passages[-1]:
                passages.append([])
        return sorted(filter(None, passages), key=lambda passage: passage[0].start)

    @cached_property
    def comments(self) -> list[Comment]:
        return sorted(part for part in self.parts if isinstance(part, Comment))

    @cached_property
    def skipped(self) -> list[Skipped]:
        return sorted(part for part in self.parts if isinstance(part, Skipped))

    @cached_property
    def inclusions(self) -> list[Inclusion]:
        return sorted(part for part in self.parts if isinstance(part, Inclusion))

    @cached_property
    def verbatim(self) -> set[int]:
        """The offsets of code, formulas and names, which must stay as they are written."""
        pieces = (p for part in self.parts if isinstance(part, Block) for p in part.pieces)
        return {at for p in pieces if p.is_literal or p.is_name for at in range(p.start, p.end)}

    def place_of(self, offset: int) -> tuple[int, int]:
        """The line and the column, both from 1, in code points. A byte-order mark takes none."""
        line = bisect_right(self._line_starts, offset)
        return max(line, 1), offset - self._line_starts[line - 1] + 1 if line else 1

    @cached_property
    def _line_starts(self) -> list[int]:
        lines = lines_of(self.text.removeprefix(_BOM) + "x")[:-1]
        return list(accumulate(map(len, lines), initial=int(self.text.startswith(_BOM))))

    def edit(self, sentence: Sentence, start: int, end: int, text: str) -> Edit | None:
        """The edit that puts `text` for `sentence.text[start:end]`.

        None unless that is known to be the writer's own prose, with no markup or ruby in it.
        """
        starts, ends, old = sentence.starts, sentence.ends, sentence.text[start:end]
        if not self.is_format_known or (sentence.keeps_width and width_of(text) != width_of(old)):
            return None
        if any(0 < at < len(starts) and starts[at] < ends[at - 1] for at in (start, end)):
            return None
        at = ends[start - 1] if start else sentence.start
        i, j = sentence.span_of(start, end) if old else (at, at)
        is_as_shown = "".join(self.text[i:j].split()) == "".join(old.split())
        if not is_as_shown or not self.verbatim.isdisjoint(starts[start:end]):
            return None
        return None if self._protected.overlap(i, j) else Edit(i, j, text)

    @cached_property
    def _protected(self) -> Spans:
        spans = [part for part in self.parts if isinstance(part, Protected)]
        if self.format not in ("latex", "word"):
            spans += foreign_markup(self.text, Spans(span for span in spans if span.is_code))
        return Spans(spans)

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        """The file in its own encoding or, for Word, with its formatting. Edits may not overlap."""
        if self.format == "word":
            from connective.formats.documents.word import opened_word

            with opened_word(self.content, self.name) as word:
                return word.with_edits(edits)
        return rewritten(self.content, self.encoding, edits, self.name)


def _format_of(name: str) -> str:
    return SUFFIXES.get(Path(name).suffix.lower(), "plain")


def _parts(text: str, name: str, format: str) -> list[Part]:
    _check_size(text, name, format)
    parts = list(parse(format, lines_of(text.removeprefix(_BOM))))
    if format == "html":
        _check_size("".join(part.text for part in parts if isinstance(part, Block)), name, "plain")
    return [shifted(part, 1) for part in parts] if text.startswith(_BOM) else parts


def _check_size(text: str, name: str, format: str) -> None:
    limit = MAX_HTML_CHARACTERS if format == "html" else MAX_CHARACTERS
    try:
        check_storable(text, Message("The text", "文章"), limit)
    except TsunagiError as error:
        raise error.at(name) if name else error from None
