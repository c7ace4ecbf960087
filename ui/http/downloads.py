"""The files that the server hands out beside the page: its scripts, and the exports."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from connective.errors import TsunagiError
from connective.pairs import Split
from db.accounts import Accounts
from db.labels.store import LabelStore
from db.transfer.exporting import FORMATS, export_labels
from ui.http.logins import LOG_IN_FIRST, Door
from ui.page.rendering import SCRIPTS


def download_routes(store: LabelStore, accounts: Accounts, door: Door) -> list[Route]:
    def download(request: Request) -> Response:
        if (name := door.name_of(request)) is None:
            return PlainTextResponse("\n".join(LOG_IN_FIRST), status_code=403)
        try:
            accounts.user(name).as_admin()
        except TsunagiError as error:
            return PlainTextResponse(str(error), status_code=403)
        split, votes = request.query_params.get("split", ""), "votes" in request.query_params
        if split not in ("", *get_args(Split)):
            return PlainTextResponse("The split is train, dev or test.", status_code=400)
        # Gradio's file route is barred from the home, and reaches only its own temporary folder.
        home = store.database.settings.home
        folder = TemporaryDirectory(dir=home if os.access(home, os.W_OK) else None)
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
