"""A writer's file: its text, and the same file again with some changes."""

import io
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from connective.errors import TsunagiError
from connective.files import encoding_of
from connective.manuscript import Manuscript

MAX_FILE_BYTES = 50 << 20
_MARKDOWN = (".md", ".markdown", ".mdx")
_OTHER_FORMATS = (".doc", ".pdf", ".rtf", ".odt", ".xlsx", ".pptx")
_WORD_TEXT = "./w:r/w:t | ./*/w:r/w:t"  # the second, in links and tracked insertions


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def revised(text: str, edits: Iterable[Edit]) -> str:
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text


@dataclass(frozen=True)
class Draft:
    name: str
    content: bytes

    @classmethod
    def read(cls, path: Path) -> "Draft":
        if path.suffix.lower() in _OTHER_FORMATS:
            raise TsunagiError(
                f"Can't check {path.name}: save it as plain text, Markdown or .docx.",
                f"{path.name} は読めません。テキスト、Markdown、.docx で保存してください。",
            )
        _check_size(path.name, path.stat().st_size)
        return cls(path.name, path.read_bytes())

    @cached_property
    def manuscript(self) -> Manuscript:
        if self._suffix == ".docx":
            paragraphs = _texts_in(self._document())
            text = "\n".join("".join(part.text or "" for part in parts) for parts in paragraphs)
        else:
            text = self.content.decode(self._encoding, "replace")
        try:
            return Manuscript(text, self._suffix in _MARKDOWN)
        except TsunagiError as error:
            raise error.at(self.name) from error

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        """In the file's own encoding and line ends or, for Word, with its formatting."""
        if self._suffix != ".docx":
            return revised(self.manuscript.text, edits).encode(self._encoding, "replace")
        document = self._document()
        parts = [part for parts in _texts_in(document) for part in (*parts, None)]
        lengths = (1 if part is None else len(part.text or "") for part in parts)
        spans = list(zip(parts, accumulate(lengths, initial=0), strict=False))
        for edit in sorted(edits, reverse=True):
            new = edit.text  # it goes into the first run that the edit touches
            for part, start in spans:
                if part is None or not (old := part.text):
                    continue
                if start + len(old) > edit.start and start < max(edit.end, edit.start + 1):
                    part.text = old[: max(0, edit.start - start)] + new + old[edit.end - start :]
                    part.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
                    new = ""
        document.save(saved := io.BytesIO())
        return saved.getvalue()

    @property
    def _suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @cached_property
    def _encoding(self) -> str:
        return encoding_of(io.BytesIO(self.content), Path(self.name))

    def _document(self) -> Any:
        import docx

        try:
            with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                _check_size(self.name, sum(part.file_size for part in archive.infolist()) // 4)
            return docx.Document(io.BytesIO(self.content))
        except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
            raise TsunagiError(
                f"Can't read {self.name} as a Word document: {error}.",
                f"{self.name} を Word 文書として読めません: {error}",
            ) from error


def _texts_in(document: Any) -> list[list[Any]]:
    """Each paragraph's text elements, those in tables too."""
    return [paragraph.xpath(_WORD_TEXT) for paragraph in document.element.xpath("//w:p")]


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TsunagiError(
            f"{name} is past the limit of 50 MB, or of 200 MB unpacked.",
            f"{name} は上限（50 MB、展開後 200 MB）を超えています。",
        )
