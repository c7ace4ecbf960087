"""What users read: text in both languages, and the errors that they can put right."""

from typing import NamedTuple


class Message(NamedTuple):
    en: str
    ja: str

    def in_language(self, language: str) -> str:
        return self.ja if language == "ja" else self.en


class TsunagiError(Exception):
    """A problem that the user can put right. It is shown as one line, never as a traceback."""

    def __init__(self, en: str, ja: str | None = None) -> None:
        super().__init__(en)
        self.message = Message(en, ja or en)

    def at(self, place: str) -> "TsunagiError":
        return TsunagiError(*(f"{place}: {text}" for text in self.message))


class DownloadError(TsunagiError):
    """A model that isn't on this machine couldn't be fetched."""


class BusyError(TsunagiError):
    """A job is running. It stops being true when the job ends."""
