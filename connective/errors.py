"""What users read: text in both languages, and the errors that they can put right."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pydantic import ValidationError


class Message(NamedTuple):
    en: str
    ja: str

    def in_language(self, language: str) -> str:
        return self.ja if language == "ja" else self.en


def joined(*parts: Message | tuple[str, str]) -> Message:
    en, ja = zip(*parts, strict=True)
    return Message(" ".join(filter(None, en)), "".join(ja))


class TsunagiError(Exception):
    """A problem that the user can put right. It is shown as one line, never as a traceback."""

    def __init__(self, en: str, ja: str | None = None) -> None:
        super().__init__(en)
        self.message = Message(en, ja or en)

    def at(self, place: str) -> "TsunagiError":
        return TsunagiError(*(f"{place}: {text}" for text in self.message))


class FieldError(TsunagiError):
    """A form can show it beside the field that it is about."""

    def __init__(self, field: str, en: str, ja: str) -> None:
        super().__init__(en, ja)
        self.field = field


class NotFoundError(TsunagiError):
    pass


class NoSuchProjectError(NotFoundError):
    pass


class FullError(TsunagiError):
    """There is no room for more, until someone has dealt with what is there."""


class NoModelError(TsunagiError):
    pass


class DownloadError(TsunagiError):
    """A model that isn't on this machine couldn't be fetched."""


class BusyError(TsunagiError):
    """A job is running. It stops being true when the job ends."""


def first_problem(error: "ValidationError") -> str:
    """One line in place of pydantic's report, which has a paragraph and a link for each field."""
    problem = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
