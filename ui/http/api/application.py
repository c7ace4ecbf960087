"""Put the routes together, with their OpenAPI page and one shape for every refusal."""

from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from connective.errors import Message, TsunagiError
from connective.japanese.text import MAX_CHARACTERS
from connective.runtime.settings import tsunagi_version
from ui.http.api import checking, labels, predicting, tokens, training
from ui.http.api.common import Lane
from ui.http.bodies import MAX_BODY_MB, as_utf8, parse_json, read_body, replaying
from ui.http.logins import LoginRoutes
from ui.http.refusals import Refusal, name_cause, refusal
from workbench.service import Service

PATH = "/api/v1"
_DESCRIPTION = f"""Which connective joins two Japanese sentences?

Where Tsunagi has accounts, send a token: `Authorization: Bearer TOKEN`. It has its account's
rights. Name a project with `?project=NAME`.

A body holds up to {MAX_BODY_MB} MB, a batch {predicting.MAX_PAIRS} pairs, and a sentence
{MAX_CHARACTERS:,} characters. A mistake gets a status from 400 to 499, with its cause in `error`.
"""


def build_api(service: Service, logins: LoginRoutes) -> FastAPI:
    api = FastAPIOffline(
        title="Tsunagi",
        version=tsunagi_version(),
        description=_DESCRIPTION,
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        responses={"4XX": {"model": Refusal, "description": "A mistake, with its cause."}},
        middleware=[Middleware(_AlwaysJson)],
        exception_handlers={
            TsunagiError: name_cause,
            OSError: name_cause,
            RequestValidationError: _name_field,
            HTTPException: _name_route,
        },
    )
    api.state.service, api.state.logins = service, logins
    api.state.single_pairs, api.state.saves = Lane(), Lane()
    api.state.batches, api.state.checks = Lane(), Lane()
    api.add_route("/", lambda _: RedirectResponse("docs"), include_in_schema=False)
    for module in predicting, checking, labels, training, tokens:
        api.include_router(module.router)
    return api


class _AlwaysJson:
    """Whatever type a body claims to have: `curl -d` calls it a form."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST":
            request = Request(scope, receive)
            try:
                body = await run_in_threadpool(_checked, await read_body(request))
            except TsunagiError as error:
                return await name_cause(request, error)(scope, receive, send)
            MutableHeaders(scope=scope)["content-type"] = "application/json"
            receive = replaying(body, receive)
        return await self._app(scope, receive, send)


def _checked(body: bytes) -> bytes:
    if body := as_utf8(body):
        parse_json(body)
    return body


def _name_field(_request: Request, error: RequestValidationError) -> Response:
    """The first problem, as in `pairs[3].first: Field required.`"""
    problem: dict[str, Any] = error.errors()[0]
    part, *steps = problem["loc"]
    place = "".join(f"[{s}]" if isinstance(s, int) else f".{s[:40]}" for s in steps)[1:] or part
    cause = (
        "There is no such parameter or key"
        if problem["type"] == "extra_forbidden"
        else problem["msg"]
    )
    return refusal(Message(f"{place}: {cause}.", f"{place} が正しくありません。"), 422)


def _name_route(request: Request, error: HTTPException) -> Response:
    asked, docs = f"{request.method} {request.url.path[:100]}", f"{request.scope['root_path']}/docs"
    cause = Message(f"{asked}: {error.detail}. See {docs}.", f"使えるルートは {docs} にあります。")
    return refusal(cause, error.status_code, dict(error.headers or {}))
