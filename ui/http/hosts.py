"""Answer only to the names that the server was started for, and only to its own pages.

Otherwise any site that the user visits could point its name at this machine and read the labels.
"""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from connective.errors import Message

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


def is_loopback(host: str) -> bool:
    address = _address(host)  # any other name may stand for any address
    return host == "localhost" or bool(address and address.is_loopback)


class HostGuard:
    def __init__(
        self, app: ASGIApp, host: str, allowed: Iterable[str], may_be_framed: bool = False
    ) -> None:
        """`host` is what the server listens on, and `allowed` the further names of the settings."""
        self._may_be_framed = may_be_framed
        self._app, self._allowed = app, set(filter(None, map(_name_in, allowed)))
        self._names = {host.strip("[]").lower(), *self._allowed}
        self._on_every_address = bool((address := _address(host)) and address.is_unspecified)
        if self._on_every_address or is_loopback(host):
            self._names |= _LOOPBACK
        if self._on_every_address:
            machine = socket.gethostname().lower()
            short = machine.partition(".")[0]
            self._names |= {machine, short, f"{short}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and (refusal := self.refusal(Headers(scope=scope))):
            await PlainTextResponse("\n".join(refusal), status_code=403)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def refusal(self, headers: Headers) -> Message | None:
        host = headers.get("host", "").lower()
        name = _name_in(host)
        # Unlike a name, an address can't be another site's that has been pointed here.
        if name not in self._names and not (self._on_every_address and _address(name)):
            return Message(
                f"Tsunagi wasn't started for the name {name!r}. "
                "If it is yours, add it to TSUNAGI_ALLOWED_HOSTS.",
                f"Tsunagi は {name!r} という名前では起動していません。"
                "使う場合は TSUNAGI_ALLOWED_HOSTS に追加してください。",
            )
        if origin := headers.get("origin", "").lower():
            is_foreign = (
                origin.partition("://")[2] != host and _name_in(origin) not in self._allowed
            )
        else:  # a script, an image or a frame comes with no origin; a link may be followed
            site, use = headers.get("sec-fetch-site"), headers.get("sec-fetch-dest")
            # A browser sends another site's frame no login, so that shows only a visitor's page.
            is_demo_frame = self._may_be_framed and (site, use) == ("cross-site", "iframe")
            is_foreign = (
                site in ("cross-site", "same-site") and use != "document" and not is_demo_frame
            )
        if is_foreign:
            return Message(
                "Tsunagi doesn't answer other sites' pages. "
                "Behind a proxy, add its name to TSUNAGI_ALLOWED_HOSTS.",
                "Tsunagi は他のサイトのページには応答しません。"
                "プロキシを使う場合は、その名前を TSUNAGI_ALLOWED_HOSTS に追加してください。",
            )
        return None


def _name_in(written: str) -> str:
    """Without the scheme and the port, which a tunnel or a container may change."""
    try:
        return urlsplit(written if "://" in written else f"//{written}").hostname or ""
    except ValueError:
        return ""


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None
