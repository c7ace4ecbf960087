"""Logging in and out over HTTP. The browser's half is static/login.js.

Gradio's own login is fixed at launch, and lasts whatever becomes of the account.
"""

import asyncio
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from connective.errors import Message, TsunagiError
from ui.page.rendering import STATIC, render
from workbench.rights import LOG_IN_FIRST
from workbench.service import Service, TooManyFailuresError

LOGIN_SCRIPT = f"<script>{(STATIC / 'login.js').read_text(encoding='utf-8')}</script>"


class LoginRoutes:
    def __init__(self, service: Service, port: int) -> None:
        self._logins, self._one_at_a_time = service.logins, asyncio.Lock()
        self._cookie = f"tsunagi-{port}"  # a browser shares cookies among a machine's ports
        self.routes = [
            Route("/login", self._log_in, methods=["POST"]),  # as gradio_client expects it
            Route("/logout", self._log_out),
        ]
        self.exception_handlers: dict[Any, Any] = {401: _ask_for_a_login, TsunagiError: _name_cause}

    def name_of(self, request: Request) -> str | None:
        """The visitor's name: empty where there are no accounts, and None if they must log in."""
        if not self._logins.are_needed():
            return ""
        return self._logins.name_of(request.cookies.get(self._cookie, ""))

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
            async with self._one_at_a_time:
                token = await run_in_threadpool(self._logins.log_in, name, password, address)
        except TooManyFailuresError as error:
            return _refusal(error.message, 429, {"Retry-After": str(error.seconds)})
        except TsunagiError as error:
            return _refusal(error.message, 401)
        response = JSONResponse({"success": True})
        is_https = request.url.scheme == "https"
        response.set_cookie(self._cookie, token, httponly=True, samesite="lax", secure=is_https)
        return response

    def _log_out(self, request: Request) -> Response:
        self._logins.log_out(request.cookies.get(self._cookie, ""))
        response = RedirectResponse("./", status_code=302)
        response.delete_cookie(self._cookie)
        return response


def _ask_for_a_login(request: Request, _error: Exception) -> Response:
    if request.url.path != "/":
        return _refusal(LOG_IN_FIRST, 401)
    return HTMLResponse(
        render("login", "ja", script=LOGIN_SCRIPT), headers={"Cache-Control": "no-store"}
    )


def _name_cause(_request: Request, error: TsunagiError) -> Response:
    """The accounts couldn't be read, so nobody is let in."""
    return _refusal(error.message, 500)


def _refusal(cause: Message, status: int, headers: dict[str, str] | None = None) -> Response:
    """Gradio's page shows `error`."""
    return JSONResponse({"error": " ".join(cause)} | cause._asdict(), status, headers)
