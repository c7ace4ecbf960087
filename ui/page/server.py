"""Serve the page, with its scripts and downloads, and with nothing from the internet."""

import socket
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import gradio as gr
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from connective.errors import TsunagiError
from connective.live import LiveModel
from connective.pairs import Split
from connective.settings import Settings
from db.accounts import Accounts
from db.database import Database
from db.exporting import FORMATS, export_labels
from db.store import LabelStore
from pretrain.jobs import move_off_stand_in
from ui.page.page import build_page
from ui.rendering import SCRIPTS, STATIC

MAX_UPLOAD = "200mb"
_FONTS = ["system-ui", "Hiragino Sans", "Yu Gothic UI", "Noto Sans CJK JP", "sans-serif"]


def serve_page(host: str, port: int, model: str | None, no_login: bool = False) -> None:
    settings = Settings()
    store = LabelStore(Database(settings))
    accounts = Accounts(store.database)
    needs_login = bool(accounts.all())
    if not (needs_login or no_login or _is_loopback(host)):
        raise TsunagiError(
            f"On {host}, anyone on the network could read and change the labels. Make an account "
            "(tsunagi user add NAME --admin), or pass --no-login."
        )
    _check_free(host, port)
    live = LiveModel(settings, model)
    page = build_page(live, store)
    _, url, _ = page.launch(
        server_name=host,
        server_port=port,
        theme=gr.themes.Base(
            primary_hue="blue", font=_FONTS, font_mono=["ui-monospace", "monospace"]
        ),
        css_paths=STATIC / "page.css",
        app_kwargs={"routes": _routes(store, accounts, needs_login)},
        auth=accounts.verify if needs_login else None,
        auth_message="Tsunagi つなぎ",
        blocked_paths=[str(settings.home)],
        max_file_size=MAX_UPLOAD,
        footer_links=[],
        run_history=False,
        ssr_mode=False,
        share=False,
        quiet=True,
        prevent_thread_lock=True,
    )
    print(f"Tsunagi is at {url} and keeps its data in {settings.home}", flush=True)
    live.start(on_arrival=lambda: move_off_stand_in(store.database))
    page.block_thread()


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:  # a name, which may stand for any address
        return False


def _check_free(host: str, port: int) -> None:
    """Gradio's own message for a port in use names its settings, not ours."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host.strip("[]"), port), family=family).close()
    except OSError as error:
        raise TsunagiError(
            f"Can't listen on {host}:{port}: {error}. Try another --port."
        ) from error


def _logged_in_as(request: Request) -> str | None:
    """Gradio guards only its own routes. These are the cookies that its login sets."""
    names = (f"access-token-{kind}{request.app.cookie_id}" for kind in ("", "unsecure-"))
    users = (request.app.tokens.get(request.cookies.get(name)) for name in names)
    return next(filter(None, users), None)


def _routes(store: LabelStore, accounts: Accounts, needs_login: bool) -> list[Route]:
    def download(request: Request) -> Response:
        name = _logged_in_as(request)
        if needs_login and name is None:  # even if the last account has been removed since
            return PlainTextResponse("Log in first.", status_code=403)
        try:
            accounts.user(name).as_admin()
        except TsunagiError as error:
            return PlainTextResponse(str(error), status_code=403)
        split, votes = request.query_params.get("split", ""), "votes" in request.query_params
        if split not in ("", *get_args(Split)):
            return PlainTextResponse("The split is train, dev or test.", status_code=400)
        # In a folder that Gradio's file route is barred from.
        folder = TemporaryDirectory(dir=store.database.settings.home)
        parts = ["labels", *["votes"] * votes, *filter(None, [split])]
        file = Path(folder.name, "-".join(parts) + Path(request.url.path).suffix)
        try:
            export_labels(store, file, votes=votes, split=split)
        except (TsunagiError, OSError) as error:
            folder.cleanup()
            return PlainTextResponse(str(error), status_code=500)
        return FileResponse(
            file,
            filename=f"tsunagi-{file.name}",
            headers={"Cache-Control": "no-store"},
            background=BackgroundTask(folder.cleanup),
        )

    def script(request: Request) -> Response:
        file = SCRIPTS[request.url.path.rpartition("/")[2]]
        return FileResponse(file, media_type="text/javascript")

    return [
        *(Route(f"/tsunagi/{name}", script) for name in SCRIPTS),
        *(Route(f"/export/labels{suffix}", download) for suffix in FORMATS),
    ]
