"""The files that the server hands out beside the page: its scripts, exports and reports."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from connective.errors import NoSuchProjectError, NotFoundError, TsunagiError
from connective.formats.tables.rows import to_json
from ui.http.logins import LoginRoutes
from ui.page.rendering import SCRIPTS, render_document
from workbench.bench import Workbench
from workbench.labels import transfer
from workbench.models.evaluating import NoReportError, latest_report
from workbench.models.sharing import export_version
from workbench.rights import NotAllowedError
from workbench.service import Service

Query = Mapping[str, str]
Writer = Callable[[Workbench, Path, Query], object]

_STATUSES = {NotAllowedError: 403, NoSuchProjectError: 404, NoReportError: 404, NotFoundError: 404}


def _selection(bench: Workbench, query: Query) -> Any:
    values = {name: query.get(name, "") for name in ("search", "label", "origin", "split")}
    return transfer.select_pairs(bench, **values, votes="votes" in query)


def _labels(bench: Workbench, file: Path, query: Query) -> None:
    transfer.export_file(bench, file, _selection(bench, query))


def _tasks(bench: Workbench, file: Path, query: Query) -> None:
    transfer.export_tasks(bench, file, _selection(bench, query))


def _config(bench: Workbench, file: Path, _query: Query) -> None:
    file.write_text(transfer.labelling_config(bench), encoding="utf-8")


def _dataset(bench: Workbench, file: Path, query: Query) -> None:
    folder, is_named = file.with_suffix(""), query.get("names-and-notes") in ("", "1", "true")
    transfer.export_dataset(bench, folder, _selection(bench, query), is_named)
    shutil.make_archive(str(folder), "zip", folder)


def _report(bench: Workbench, file: Path, query: Query) -> None:
    report, is_json = latest_report(bench), file.suffix == ".json"
    language = "ja" if query.get("language") == "ja" else "en"
    text = to_json(report) if is_json else render_document("evaluation", language, report=report)
    file.write_text(text, encoding="utf-8")


def _version(bench: Workbench, file: Path, query: Query) -> None:
    export_version(bench, query.get("version", ""), file)


_WRITERS: dict[str, Writer] = {
    **{f"labels{suffix}": _labels for suffix in transfer.EXPORT_FORMATS},
    "label-studio.json": _tasks,
    "label-studio.xml": _config,
    "dataset.zip": _dataset,
    "version.zip": _version,
    "evaluation.html": _report,
    "evaluation.json": _report,
}


def download_routes(service: Service, logins: LoginRoutes) -> list[Route]:
    def download(request: Request) -> Response:
        name, query, folder = request.url.path.rpartition("/")[2], request.query_params, None
        try:
            bench = service.bench_for(logins.name_of(request), query.get("project"))
            folder = TemporaryDirectory(dir=transfer.scratch_folder(bench))
            _WRITERS[name](bench, file := Path(folder.name, name), query)
        except (TsunagiError, OSError) as error:
            if folder:
                folder.cleanup()
            status = 500 if isinstance(error, OSError) else _STATUSES.get(type(error), 400)
            return PlainTextResponse(str(error), status)
        is_filtered = any(query.get(key) for key in ("search", "label", "origin"))
        marks = "filtered" * is_filtered, "votes" * ("votes" in query), query.get("split")
        stem = f"{bench.project_name}-{query['version']}" if name == "version.zip" else file.stem
        return FileResponse(
            file,
            filename="-".join(filter(None, ["tsunagi", stem, *marks])) + file.suffix,
            headers={"Cache-Control": "no-store"},
            background=BackgroundTask(folder.cleanup),
        )

    def script(request: Request) -> Response:
        file = SCRIPTS[request.url.path.rpartition("/")[2]]
        return FileResponse(file, media_type="text/javascript")

    return [
        *(Route(f"/tsunagi/{name}", script) for name in SCRIPTS),
        *(Route(f"/export/{name}", download) for name in _WRITERS),
    ]
