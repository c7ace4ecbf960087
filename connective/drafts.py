"""A writer's file: its text, and the same file again with some changes."""

import codecs
import io
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from connective.errors import TsunagiError
from connective.files import encoding_of
from connective.manuscript import Edit, Manuscript
from connective.word_files import WordText

MAX_FILE_BYTES = 50 << 20
_MARKDOWN = (".md", ".markdown", ".mdx")
_OTHER_FORMATS = (".doc", ".pdf", ".rtf", ".odt", ".xlsx", ".pptx")
_DAMAGED = zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError, SyntaxError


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
        word = WordText(self._document()) if self._suffix == ".docx" else None
        text = word.text if word else self.content.decode(self._encoding, "replace")
        try:
            return Manuscript(text, self._suffix in _MARKDOWN, word.blocks if word else None)
        except TsunagiError as error:
            raise error.at(self.name) from error

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        """In the file's own encoding and line ends or, for Word, with its formatting."""
        if self._suffix != ".docx":
            return self._spliced(edits)
        document = self._document()
        word = WordText(document)
        for edit in sorted(edits, reverse=True):
            word.apply(edit)
        document.save(saved := io.BytesIO())
        return saved.getvalue()

    def _spliced(self, edits: Iterable[Edit]) -> bytes:
        """Encoded anew, a character with two codes (髙 in CP932) might come back as the other."""
        text, content = self.manuscript.text, bytearray(self.content)
        for edit in sorted(edits, reverse=True):
            start, end = (len(text[:at].encode(self._encoding, "replace")) for at in edit[:2])
            content[start:end] = edit.text.encode(self._encoding, "replace")
        return bytes(content)

    @property
    def _suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @cached_property
    def _encoding(self) -> str:
        encoding = encoding_of(io.BytesIO(self.content), Path(self.name))
        order = "_be" if self.content.startswith(codecs.BOM_UTF16_BE) else "_le"
        return encoding + order * (encoding == "utf_16")  # or each piece would get its own BOM

    def _document(self) -> Any:
        import docx

        try:
            with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                _check_size(self.name, sum(part.file_size for part in archive.infolist()) // 4)
            return docx.Document(io.BytesIO(self.content))
        except _DAMAGED as error:
            raise TsunagiError(
                f"Can't read {self.name} as a Word document: {error}.",
                f"{self.name} を Word 文書として読めません: {error}",
            ) from error


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TsunagiError(
            f"{name} is past the limit of 50 MB, or of 200 MB unpacked.",
            f"{name} は上限（50 MB、展開後 200 MB）を超えています。",
        )
