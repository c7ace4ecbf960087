"""Logging in and out over HTTP. The browser's half is static/login.js.

Gradio's own login is fixed at launch, and lasts whatever becomes of the account.
"""

import asyncio
from typing import Any
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from connective.errors import TsunagiError
from ui.http.refusals import name_cause, refusal
from ui.page.rendering import STATIC, render
from workbench.rights import LOG_IN_FIRST
from workbench.service import TOKEN_PREFIX, VISITOR, Service, TooManyFailuresError

LOGIN_SCRIPT = f"<script>{(STATIC / 'login.js').read_text(encoding='utf-8')}</script>"
# The page names the account that it shows, as `name=hana`. A refusal names the browser's login.
_ACCOUNT_HEADER = "X-Tsunagi-Account"


class LoginRoutes:
    def __init__(self, service: Service, port: int, root_path: str = "") -> None:
        self._tokens, self._demo = service.tokens, service.demo_project
        self._cookie_path = root_path or "/"  # other programs may share the proxy's name
        self._logins, self._one_at_a_time = service.logins, asyncio.Lock()
        self._cookie = f"tsunagi-{port}"  # a browser shares cookies among a machine's ports
        self.routes = [
            Route("/login", self._log_in, methods=["POST"]),  # as gradio_client expects it
            Route("/login", self._show_form),
            Route("/logout", self._log_out),
        ]
        self.exception_handlers: dict[Any, Any] = {401: self._ask, TsunagiError: name_cause}

    def name_of(self, request: Request) -> str | None:
        """By token or by login: empty where there are no accounts, and None if they must log in.

        In a demo, whoever shows neither is VISITOR. Someone whose login has ended is not, or their
        labels would go to wait for an admin unnoticed.

        A browser's tabs share one login, so a tab that still shows another account must log in too.
        """
        shown = QueryParams(request.headers.get(_ACCOUNT_HEADER, "")).get("name")
        if shown == VISITOR and self._is_open(request):
            return VISITOR
        name = self._logged_in_as(request)
        return name if shown in (None, name) else None

    def _logged_in_as(self, request: Request) -> str | None:
        if not self._logins.are_needed():
            return ""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        has_token, login = scheme.lower() == "bearer", request.cookies.get(self._cookie, "")
        if has_token and token.strip().startswith(TOKEN_PREFIX):  # a proxy may send one of its own
            return self._tokens.account_of(token.strip())
        is_visitor = self._is_open(request) and not (login or has_token)
        return VISITOR if is_visitor else self._logins.name_of(login)

    def _is_open(self, request: Request) -> bool:
        return bool(self._demo) and request.query_params.get("project", "") in ("", self._demo)

    async def admit(self, request: Request) -> str | None:
        """For Gradio's routes, which must not wait for the database."""
        return await run_in_threadpool(self.name_of, request)

    async def _log_in(self, request: Request) -> Response:
        if not await run_in_threadpool(self._logins.are_needed):
            return JSONResponse({"success": True})
        async with request.form(max_files=0) as form:
            name, password = str(form.get("username", "")).strip(), str(form.get("password", ""))
        address = request.client.host if request.client else ""
        try:
            async with self._one_at_a_time:  # so that those who wait hold no thread
                token = await run_in_threadpool(self._logins.log_in, name, password, address)
        except TooManyFailuresError as error:
            return refusal(error.message, 429, {"Retry-After": str(error.seconds)})
        except TsunagiError as error:
            return refusal(error.message, 401)
        response = JSONResponse({"success": True})
        is_https = request.url.scheme == "https"
        response.set_cookie(
            self._cookie,
            token,
            path=self._cookie_path,
            httponly=True,
            samesite="lax",
            secure=is_https,
        )
        return response

    def _log_out(self, request: Request) -> Response:
        self._logins.log_out(request.cookies.get(self._cookie, ""))
        response = RedirectResponse("./", status_code=302)
        response.delete_cookie(self._cookie, self._cookie_path)
        return response

    def _show_form(self, _request: Request) -> Response:
        page = render("login", "ja", script=LOGIN_SCRIPT, is_demo=bool(self._demo))
        return HTMLResponse(page, headers={"Cache-Control": "no-store"})

    def _ask(self, request: Request, _error: Exception) -> Response:
        if route_of(request) in ("", "/"):
            return self._show_form(request)
        name = self._logged_in_as(request)
        headers = {} if name in (None, VISITOR) else {_ACCOUNT_HEADER: urlencode({"name": name})}
        return refusal(LOG_IN_FIRST, 401, headers)


def route_of(request: Request) -> str:
    """Its path, less the sub-path."""
    return str(request.scope["path"]).removeprefix(request.scope.get("root_path", ""))
