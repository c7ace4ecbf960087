"""Serve the page, with its scripts and downloads, and with nothing from the internet."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

import gradio as gr
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount

from connective.errors import TsunagiError
from connective.runtime.settings import ServerSettings, Settings
from ui.http.api import application
from ui.http.downloads import download_routes
from ui.http.health import health_route
from ui.http.hosts import HostGuard
from ui.http.logins import LOGIN_SCRIPT, LoginRoutes
from ui.http.no_account import ProxyGuard, check_private
from ui.http.sub_path import SubPath
from ui.http.visitors import VisitorGuard
from ui.page.page import build_page
from ui.page.rendering import STATIC
from workbench.service import Service

MAX_UPLOAD = "200mb"
# At any number but its default of 40, Gradio keeps its threads apart from those of our routes.
_PAGE_THREADS = 100
_WAITING_IN_A_DEMO = 200  # requests in Gradio's queue
# Longer than clients and proxies keep theirs, or a request may meet a connection as it closes.
_KEEP_ALIVE_SECONDS = 75
# A worksheet is a document of its own, whose rules for `body` and the like would reshape the page.
_STYLES = sorted(
    set(STATIC.glob("*.css")) - {STATIC / "worksheet.css"},
    key=lambda file: (file.name != "page.css", file.name),
)
_FONTS = ["system-ui", "Hiragino Sans", "Yu Gothic UI", "Noto Sans CJK JP", "sans-serif"]


def serve_page(
    settings: Settings, server: ServerSettings, model: str | None, no_login: bool = False
) -> None:
    settings.check_project()
    host, port, root_path = server.host, server.port, server.root_path
    if server.demo and no_login:
        raise TsunagiError("--no-login makes every visitor an admin, so it can't go with a demo.")
    service = Service(settings, model, server.demo)
    if server.admin_password:
        try:
            service.add_first_admin(server.admin_password.get_secret_value())
        except TsunagiError as error:
            raise error.at("TSUNAGI_ADMIN_PASSWORD") from error
    is_for_this_machine = not (service.logins.are_needed() or no_login)
    if is_for_this_machine:
        check_private(server, settings.allowed_hosts)
    _check_free(host, port)
    # A request gives up the interpreter at each of its queries, and may wait 5 ms to have it back.
    sys.setswitchinterval(0.001)
    page, logins = build_page(service), LoginRoutes(service, port, root_path)
    routes = own_routes(service, logins)
    middleware = [Middleware(HostGuard, host, settings.allowed_hosts, may_be_framed=server.demo)]
    if is_for_this_machine:
        middleware.insert(0, Middleware(ProxyGuard, service.logins.are_needed))
    if root_path:
        middleware.append(Middleware(SubPath, root_path, tuple(routes)))
    if server.demo:
        middleware.append(Middleware(VisitorGuard, logins))
        page.queue(max_size=_WAITING_IN_A_DEMO)
    around_the_page = {
        "routes": routes,
        "middleware": middleware,
        "exception_handlers": logins.exception_handlers,
    }
    with _without_proxies():
        _, url, _ = page.launch(
            server_name=host,
            server_port=port,
            root_path=root_path,
            theme=gr.themes.Base(
                primary_hue="blue", font=_FONTS, font_mono=["ui-monospace", "monospace"]
            ),
            css_paths=_STYLES,
            app_kwargs=around_the_page,
            auth_dependency=logins.admit,
            head=LOGIN_SCRIPT,
            blocked_paths=[str(settings.home)],
            max_file_size=MAX_UPLOAD,
            max_threads=_PAGE_THREADS,
            footer_links=[],
            run_history=False,
            ssr_mode=False,
            share=False,
            quiet=True,
            prevent_thread_lock=True,
        )
    page.server.config.timeout_keep_alive = _KEEP_ALIVE_SECONDS
    url = url.rstrip("/") + f"{root_path}/"
    url += "" if settings.is_default_project else f"?project={quote(settings.project)}"
    print(f"Tsunagi is at {url} and keeps its data in {settings.home}", flush=True)
    service.load_model()
    page.block_thread()


def own_routes(service: Service, logins: LoginRoutes) -> list[BaseRoute]:
    """All that the server answers beside Gradio's own routes."""
    api = Mount(application.PATH, application.build_api(service, logins))
    return [*logins.routes, health_route(service), api, *download_routes(service, logins)]


def _check_free(host: str, port: int) -> None:
    """Gradio's own message for a port in use names its settings, not ours."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host.strip("[]"), port), family=family).close()
    except OSError as error:
        raise TsunagiError(
            f"Can't listen on {host}:{port}: {error}. Try another --port."
        ) from error


@contextmanager
def _without_proxies() -> Iterator[None]:
    """Gradio starts by calling itself, and would do so through `http_proxy`."""
    before, os.environ["no_proxy"] = os.environ.get("no_proxy"), "*"
    try:
        yield
    finally:  # the model's download does need the proxy
        if before is None:
            del os.environ["no_proxy"]
        else:
            os.environ["no_proxy"] = before
