"""Read a request's JSON before a route does, up to a limit."""

from typing import Any

from pydantic_core import from_json
from starlette.requests import Request
from starlette.types import Message, Receive

from connective.errors import TsunagiError
from connective.formats.files import encoding_of

MAX_BODY_MB = 4


class TooLargeError(TsunagiError):
    def __init__(self) -> None:
        super().__init__(
            f"The request is past the limit of {MAX_BODY_MB} MB.",
            f"リクエストが上限（{MAX_BODY_MB} MB）を超えています。",
        )


class UnreadableError(TsunagiError):
    pass


async def read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_MB << 20:
            raise TooLargeError
    return bytes(body)


def as_utf8(body: bytes) -> bytes:
    """curl sends a file as it was saved, and a Windows console what was typed, in CP932."""
    try:
        text = body.decode()
    except UnicodeDecodeError:
        text = body.decode(encoding_of(body, "The body"))
    return text.removeprefix("\ufeff").encode()


def parse_json(body: bytes) -> Any:
    """Unlike Python's own parser, it refuses NaN, half a character and endless nesting."""
    try:
        return from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise UnreadableError(
            f"The body isn't JSON: {error}.", f"本文が JSON ではありません: {error}"
        ) from error


def replaying(body: bytes, receive: Receive) -> Receive:
    """For the route, which then hears from the client again if that goes away."""
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
