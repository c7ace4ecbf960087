"""A writer's file: its text, and the same file again with some changes."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from connective.errors import TsunagiError
from connective.formats.documents.manuscript import Edit, Manuscript
from connective.formats.documents.word_files import opened_word
from connective.formats.files import encoding_of, past_limit

MAX_FILE_BYTES = 50 << 20
_MARKDOWN = (".md", ".markdown", ".mdx")
_OTHER_FORMATS = (".doc", ".pdf", ".rtf", ".odt", ".xlsx", ".pptx")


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
        if path.stat().st_size > MAX_FILE_BYTES:
            raise past_limit(path.name, "50 MiB", "50 MiB")
        return cls(path.name, path.read_bytes())

    @cached_property
    def manuscript(self) -> Manuscript:
        if self._suffix == ".docx":
            with opened_word(self.content, self.name) as word:
                text, blocks = word.text, word.blocks
        else:
            text, blocks = self.content.decode(self._encoding), None
        try:
            return Manuscript(text, self._suffix in _MARKDOWN, blocks)
        except TsunagiError as error:
            raise error.at(self.name) from error

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        """In the file's own encoding and line ends or, for Word, with its formatting."""
        if self._suffix != ".docx":
            return self._spliced(edits)
        with opened_word(self.content, self.name) as word:
            for edit in sorted(edits, reverse=True):
                word.apply(edit)
            return word.saved()

    def _spliced(self, edits: Iterable[Edit]) -> bytes:
        """Encoded anew, a character with two codes (髙 in CP932) might come back as the other."""
        text, content = self.manuscript.text, bytearray(self.content)
        for edit in sorted(edits, reverse=True):
            start, end = (len(text[:at].encode(self._encoding)) for at in edit[:2])
            try:
                content[start:end] = edit.text.encode(self._encoding)
            except UnicodeEncodeError as error:
                raise TsunagiError(
                    f"{self.name} is in {self._encoding}, which can't hold {edit.text}.",
                    f"{self.name} の文字コード {self._encoding} では「{edit.text}」を書けません。",
                ) from error
        return bytes(content)

    @property
    def _suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @cached_property
    def _encoding(self) -> str:
        encoding = encoding_of(self.content, self.name)
        order = "_be" if self.content.startswith(codecs.BOM_UTF16_BE) else "_le"
        return encoding + order * (encoding == "utf_16")  # or each piece would get its own BOM
