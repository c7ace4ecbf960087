"""Serve under a proxy's sub-path, whether or not the proxy takes that off its requests."""

from collections.abc import Sequence

from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Receive, Scope, Send


class SubPath:
    """ASGI wants every path whole, and Starlette's mounts find nothing in one that isn't."""

    def __init__(self, app: ASGIApp, root_path: str, own_routes: Sequence[BaseRoute]) -> None:
        self._app, self._root, self._own_routes = app, root_path, own_routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and not self._is_whole(scope):
            whole = {"path": self._root + scope["path"]}
            scope = {**scope, **whole, "raw_path": self._root.encode() + scope["raw_path"]}
        await self._app(scope, receive, send)

    def _is_whole(self, scope: Scope) -> bool:
        """Our scripts are in /tsunagi/, which is also the likeliest sub-path."""
        at_the_root = {**scope, "root_path": ""}
        is_own = any(route.matches(at_the_root)[0] != Match.NONE for route in self._own_routes)
        return f"{scope['path']}/".startswith(f"{self._root}/") and not is_own
