"""How an error becomes a status, and a body that names its cause in both languages."""

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from connective.errors import BusyError, FullError, Message, NotFoundError, TsunagiError
from ui.http.bodies import TooLargeError, UnreadableError
from workbench.rights import NotAllowedError
from workbench.service import is_outage

_STATUSES = {
    UnreadableError: 400,
    NotAllowedError: 403,
    NotFoundError: 404,
    BusyError: 409,
    TooLargeError: 413,
    FullError: 429,
    TsunagiError: 422,
}


class Refusal(BaseModel):
    error: str = Field(description="The cause in English, then in Japanese.")
    en: str
    ja: str


def refusal(cause: Message, status: int, headers: dict[str, str] | None = None) -> Response:
    """Gradio's page shows `error`."""
    body = {"error": " ".join(dict.fromkeys(cause))} | cause._asdict()
    return JSONResponse(body, status, headers)


def name_cause(_request: Request, error: Exception) -> Response:
    if not isinstance(error, TsunagiError):  # an OSError, such as a full disk
        return refusal(Message(str(error), str(error)), 503)
    if isinstance(error, NotAllowedError) and error.needs_login:
        return refusal(error.message, 401, {"WWW-Authenticate": "Bearer"})
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return refusal(error.message, 503 if is_outage(error) else status)
