"""With no account everyone is an admin, so only this machine is served."""

from collections.abc import Callable, Sequence

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from connective.errors import Message, TsunagiError
from connective.runtime.settings import ServerSettings
from ui.http.hosts import is_loopback

# How the headers begin by which proxies and tunnels say whom they speak for.
_FORWARDING = (
    "forwarded",
    "x-forwarded-",
    "x-original-",
    "x-real-ip",
    "x-client-ip",
    "true-client-ip",
    "cf-connecting-ip",
    "via",
)
_WAYS_OUT = "Make an account (tsunagi user add NAME --admin), or pass --demo or --no-login."
_FORWARDED = Message(
    "This request came through a proxy. Tsunagi has no account, so it serves only its own machine. "
    + _WAYS_OUT,
    "プロキシ経由のリクエストです。アカウントがない間、Tsunagi は起動したマシンにだけ応答します。"
    "アカウントを作る（tsunagi user add NAME --admin）か、"
    "--demo または --no-login を付けてください。",
)


def check_private(server: ServerSettings, allowed_hosts: Sequence[str]) -> None:
    """Refuse to start with a setting that is there to let other machines in."""
    if not is_loopback(server.host):
        who = f"On {server.host}, anyone on the network"
    elif server.root_path:
        who = f"With the root path {server.root_path}, anyone who reaches the proxy"
    elif allowed_hosts:
        who = f"With TSUNAGI_ALLOWED_HOSTS, anyone who reaches {allowed_hosts[0]}"
    else:
        return
    raise TsunagiError(f"{who} could read and change the labels. {_WAYS_OUT}")


class ProxyGuard:
    """A proxy on this machine needs no setting, so its requests are told by their marks."""

    def __init__(self, app: ASGIApp, logins_are_needed: Callable[[], bool]) -> None:
        self._app, self._logins_are_needed = app, logins_are_needed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_forwarded = scope["type"] != "lifespan" and _is_forwarded(scope)
        if is_forwarded and not await run_in_threadpool(self._logins_are_needed):
            await PlainTextResponse("\n".join(_FORWARDED), status_code=403)(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _is_forwarded(scope: Scope) -> bool:
    """A bare `proxy_pass` in nginx adds no header, but speaks HTTP/1.0, which no browser does."""
    has_header = any(name.startswith(_FORWARDING) for name in Headers(scope=scope))
    return has_header or scope.get("http_version") == "1.0"
