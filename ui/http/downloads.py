"""The files that the server hands out beside the page: its scripts, and the exports."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from connective.errors import TsunagiError
from connective.pairs import Split
from ui.http.logins import LoginRoutes
from ui.page.rendering import SCRIPTS
from workbench.labels.transfer import EXPORT_FORMATS, export_file, scratch_folder
from workbench.rights import NotAllowedError
from workbench.service import Service


def download_routes(service: Service, logins: LoginRoutes) -> list[Route]:
    def download(request: Request) -> Response:
        split, votes = request.query_params.get("split", ""), "votes" in request.query_params
        if split not in ("", *get_args(Split)):
            return PlainTextResponse("The split is train, dev or test.", status_code=400)
        try:
            bench = service.bench_for(logins.name_of(request), request.query_params.get("project"))
            folder = TemporaryDirectory(dir=scratch_folder(bench))
        except TsunagiError as error:
            return PlainTextResponse(str(error), 403 if isinstance(error, NotAllowedError) else 404)
        parts = ["labels", *["votes"] * votes, *filter(None, [split])]
        file = Path(folder.name, "-".join(parts) + Path(request.url.path).suffix)
        try:
            export_file(bench, file, votes, split)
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
        *(Route(f"/export/labels{suffix}", download) for suffix in EXPORT_FORMATS),
    ]
