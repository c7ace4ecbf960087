"""The top of the Data tab: preview a file, import it, and undo an import."""

import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import gradio as gr

from connective.errors import Message, TsunagiError
from ui.page.frame import Frame
from ui.page.panel import Action, Fields, Panel, State, bench_of
from ui.page.waiting import with_progress
from workbench.bench import Workbench
from workbench.labels import transfer
from workbench.labels.renaming import stranded_votes

_IMPORTS_SHOWN = 20
_CHOSEN_KEYS = ("first", "second", "text", "label", "annotator")
_UPLOAD_AGAIN = Message("Upload the file again.", "もう一度アップロードしてください。")
_TWICE = Message("Choose each column only once.", "同じ列は一度だけ選んでください。")


@dataclass
class _Upload:
    """It is imported or cancelled once. Any later press of its buttons is shown that outcome."""

    ticket: str  # all that the browser holds
    name: str
    content: IO[bytes]  # in a file with no name, which not even a killed server leaves behind
    outcome: State | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def end(self, outcome: Callable[[], State]) -> State:
        """If `outcome` fails, the upload stays, to be tried again."""
        with self.lock:
            if self.outcome is None:
                self.outcome = outcome() | {"ticket": self.ticket}
                self.content.close()
            return self.outcome

    @contextmanager
    def as_file(self, scratch: Path | None) -> Iterator[Path]:
        with TemporaryDirectory(dir=scratch) as folder:
            self.content.seek(0)
            with (path := Path(folder, self.name)).open("wb") as copy:
                shutil.copyfileobj(self.content, copy)
            yield path


class ImportSection:
    def __init__(self) -> None:
        self._uploads: dict[tuple[str, str], _Upload] = {}  # each admin's latest, by project

    def lay_out(self, frame: Frame, tab: gr.Tab, upload: gr.UploadButton) -> Panel:
        actions: list[Action] = [self.choose_columns, self.confirm, self.cancel, self.undo_import]
        panel = Panel("imports", frame, self._view, actions, starts_blank=True)
        panel.on([tab.select], lambda state: state)
        panel.on([upload.upload], self._preview, [upload])
        return panel

    def _preview(self, state: State, file: str) -> State:
        bench, ticket, path = bench_of(state), secrets.token_hex(), Path(file)
        try:
            if earlier := self._uploads.pop(_owner(bench), None):
                earlier.end(dict)
            previewed = _previewed(bench, path, {})
            content = TemporaryFile(dir=transfer.scratch_folder(bench))  # noqa: SIM115
            with path.open("rb") as uploaded:
                shutil.copyfileobj(uploaded, content)
            self._uploads[_owner(bench)] = _Upload(ticket, path.name, content)
        except TsunagiError as error:
            return {"error": error.message}
        finally:
            path.unlink(missing_ok=True)  # Gradio's copy, which any visitor could fetch
        return previewed | {"ticket": ticket}

    def choose_columns(self, state: State, fields: Fields) -> State:
        bench = bench_of(state)
        scratch = transfer.scratch_folder(bench)
        if (upload := self._shown(state)) is None:
            return {"error": _UPLOAD_AGAIN}
        columns = {key: fields[key] for key in _CHOSEN_KEYS if fields.get(key)}
        with upload.lock:
            if upload.outcome is not None:
                return upload.outcome
            if len({*columns.values()}) < len(columns):
                stuck = state["preview"] | {"problem": _TWICE}
                return state | {"preview": stuck, "columns": columns, "rejections": []}
            with upload.as_file(scratch) as path:
                return _previewed(bench, path, columns) | {"ticket": upload.ticket}

    def confirm(self, state: State, _fields: Fields) -> Iterator[State]:
        bench = bench_of(state)
        scratch = transfer.scratch_folder(bench)
        if (upload := self._shown(state)) is None:
            yield {"error": _UPLOAD_AGAIN}
            return

        def imported(on_progress: Callable[[int], None]) -> State:
            with upload.as_file(scratch) as path:
                report = transfer.import_file(bench, path, columns, on_progress=on_progress)
            return {"report": report.summary, "rejections": report.rejections}

        def work(report: Callable[[int, int], None]) -> State:
            return upload.end(lambda: imported(lambda rows: report(rows, 1)))

        def steps() -> Iterator[State]:
            yield (yield from with_progress(work))

        columns = state.get("columns", {})
        for step in steps():  # a second press may come with any of these states
            yield step | {"ticket": upload.ticket, "columns": columns}

    def cancel(self, state: State, _fields: Fields) -> State:
        upload = self._shown(state)
        return upload.end(dict) if upload else {}

    def _shown(self, state: State) -> _Upload | None:
        """None if a later upload, or a restart, has ended the one that the page shows."""
        upload = self._uploads.get(_owner(bench_of(state)))
        return upload if upload and upload.ticket == state.get("ticket") else None

    def undo_import(self, state: State, fields: Fields) -> State:
        return {"report": transfer.undo_import(bench_of(state), int(fields["number"]))}

    def _view(self, state: State) -> dict[str, Any]:
        bench = bench_of(state)
        if not bench.user.is_admin:
            return {"imports": [], "stranded": None}
        imports = transfer.list_imports(bench, _IMPORTS_SHOWN)
        return {"imports": imports, "stranded": stranded_votes(bench)}


def _owner(bench: Workbench) -> tuple[str, str]:
    return bench.project_name, bench.user.name


def _previewed(bench: Workbench, file: Path, columns: dict[str, str]) -> State:
    preview = asdict(transfer.preview_import(bench, file, columns)) | {"file": file.name}
    return {"preview": preview, "columns": columns, "rejections": preview["rejections"]}
