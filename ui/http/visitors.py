"""Keep a demo's visitors to the routes that the page needs.

Gradio trusts whoever it admits: it stores their uploads, fetches addresses for them, and copies
any file that a request describes into its cache.
"""

import re
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from connective.errors import TsunagiError
from ui.http.bodies import parse_json, read_body, replaying
from ui.http.logins import LoginRoutes, route_of
from ui.http.refusals import name_cause
from workbench.rights import NotAllowedError
from workbench.service import VISITOR

_GRADIOS = re.compile(r"/(gradio_api|monitoring|svelte|pwa_icon)\b.*", re.DOTALL)
_FOR_VISITORS = re.compile(
    r"/gradio_api/(info/?|startup-events|queue/(join|data)|(run|heartbeat)/[\w-]+/?|cancel|reset)"
)
_NEEDS_AN_ACCOUNT = "A visitor can't send or fetch files.", "ゲストはファイルを送受信できません。"


class VisitorGuard:
    def __init__(self, app: ASGIApp, logins: LoginRoutes) -> None:
        self._app, self._logins = app, logins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and _GRADIOS.fullmatch(route := route_of(Request(scope))):
            request = Request(scope, receive)
            try:
                name = await run_in_threadpool(self._logins.name_of, request)
                if name in (VISITOR, None) and not _FOR_VISITORS.fullmatch(route):
                    raise NotAllowedError(*_NEEDS_AN_ACCOUNT)
                if name in (VISITOR, None) and request.method == "POST":
                    receive = replaying(body := await read_body(request), receive)
                    if await run_in_threadpool(lambda: _describes_a_file(parse_json(body))):
                        raise NotAllowedError(*_NEEDS_AN_ACCOUNT)
            except TsunagiError as error:
                return await name_cause(request, error)(scope, receive, send)
        return await self._app(scope, receive, send)


def _describes_a_file(value: Any) -> bool:
    """To Gradio, any object with a `path` may be one."""
    if isinstance(value, dict):
        return "path" in value or any(map(_describes_a_file, value.values()))
    return isinstance(value, list) and any(map(_describes_a_file, value))
