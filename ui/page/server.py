"""Serve the page, with its scripts and downloads, and with nothing from the internet."""

import socket
from pathlib import Path
from tempfile import TemporaryDirectory

import gradio as gr
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from connective.errors import TsunagiError
from connective.live import LiveModel
from connective.settings import Settings
from db.database import Database
from db.exporting import FORMATS, export_labels
from db.store import LabelStore
from ui.page.page import build_page
from ui.rendering import SCRIPTS, STATIC

MAX_UPLOAD = "200mb"
_FONTS = ["system-ui", "Hiragino Sans", "Yu Gothic UI", "Noto Sans CJK JP", "sans-serif"]


def serve_page(host: str, port: int, model: str | None) -> None:
    _check_free(host, port)
    settings = Settings()
    store = LabelStore(Database(settings))
    page = build_page(LiveModel(settings, model), store)
    _, url, _ = page.launch(
        server_name=host,
        server_port=port,
        theme=gr.themes.Base(
            primary_hue="blue", font=_FONTS, font_mono=["ui-monospace", "monospace"]
        ),
        css_paths=STATIC / "page.css",
        app_kwargs={"routes": _routes(store)},
        max_file_size=MAX_UPLOAD,
        footer_links=[],
        run_history=False,
        ssr_mode=False,
        share=False,
        quiet=True,
        prevent_thread_lock=True,
    )
    print(f"Tsunagi is at {url} and keeps its data in {settings.home}", flush=True)
    page.block_thread()


def _check_free(host: str, port: int) -> None:
    """Before the model loads, which takes seconds or a download."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host.strip("[]"), port), family=family).close()
    except OSError as error:
        raise TsunagiError(
            f"Can't listen on {host}:{port}: {error}. Try another --port."
        ) from error


def _routes(store: LabelStore) -> list[Route]:
    def download(request: Request) -> Response:
        folder = TemporaryDirectory()
        file = Path(folder.name) / request.url.path.rpartition("/")[2]
        try:
            export_labels(store, file)
        except TsunagiError as error:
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
