"""The top of the Data tab: preview a file, import it, and undo an import."""

import secrets
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, NamedTuple

import gradio as gr

from connective.errors import Message, TsunagiError
from connective.inventory import load_inventory
from db.database import Database
from db.labels.label import Label
from db.transfer.importing import import_labels
from db.transfer.past_imports import past_imports, undo_import
from db.transfer.sources import Source
from ui.page.frame import Frame
from ui.page.panel import Action, Fields, Panel, State, user_of
from ui.page.waiting import with_progress

_ROWS_PREVIEWED = 1000
_ROWS_SHOWN = 5
_IMPORTS_SHOWN = 20


class _Upload(NamedTuple):
    ticket: str  # all that the browser holds
    name: str
    content: IO[bytes]  # in a file with no name, which not even a killed server leaves behind


class ImportSection:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._uploads: dict[str, _Upload] = {}  # each admin's latest

    def lay_out(self, frame: Frame, tab: gr.Tab, upload: gr.UploadButton) -> Panel:
        actions: list[Action] = [self.confirm, self.cancel, self.undo_import]
        panel = Panel("imports", frame, self._view, actions, starts_blank=True)
        panel.on([tab.select], lambda state: state)
        panel.on([upload.upload], self._preview, [upload])
        return panel

    def _preview(self, state: State, file: str) -> State:
        ticket, path = secrets.token_hex(), Path(file)
        try:
            admin = user_of(state).as_admin()
            self._discard(admin)
            source = Source(path, load_inventory(self._database.settings))
            items = list(islice(source, _ROWS_PREVIEWED))
            content = TemporaryFile(dir=self._database.settings.home)  # noqa: SIM115
            with path.open("rb") as uploaded:
                shutil.copyfileobj(uploaded, content)
            self._uploads[admin] = _Upload(ticket, path.name, content)
        except TsunagiError as error:
            return {"error": error.message}
        finally:
            path.unlink(missing_ok=True)  # Gradio's copy, which any visitor could fetch
        rejections = [item.message for item in items if isinstance(item, TsunagiError)]
        rows = [
            [item.pair.first, item.connective, item.pair.second, item.origin]
            if isinstance(item, Label)
            else [item.first, None, item.second, None]
            for item in items
            if not isinstance(item, TsunagiError)
        ]
        preview = {
            "file": path.name,
            "rows": rows[:_ROWS_SHOWN],
            "labelled": sum(row[1] is not None for row in rows),
            "unlabelled": sum(row[1] is None for row in rows),
            "rejected": len(rejections),
            "is_whole": len(items) < _ROWS_PREVIEWED,
        }
        return {"ticket": ticket, "preview": preview, "rejections": rejections[:_ROWS_SHOWN]}

    def confirm(self, state: State, _fields: Fields) -> Iterator[State]:
        admin = user_of(state).as_admin()
        if (upload := self._take(admin, state)) is None:
            yield {"error": Message("Upload the file again.", "もう一度アップロードしてください。")}
            return
        with upload.content, TemporaryDirectory(dir=self._database.settings.home) as folder:
            path = Path(folder, upload.name)
            upload.content.seek(0)
            with path.open("wb") as copy:
                shutil.copyfileobj(upload.content, copy)
            report = yield from with_progress(
                lambda advance: import_labels(self._database, path, admin, on_progress=advance), 1
            )
        yield {"report": report.summary, "rejections": report.rejections}

    def cancel(self, state: State, _fields: Fields) -> State:
        if upload := self._take(user_of(state).name, state):
            upload.content.close()
        return {}

    def _take(self, admin: str, state: State) -> _Upload | None:
        """None if a later upload, or a restart, has ended the one that the page shows."""
        upload = self._uploads.get(admin)
        is_shown = upload and upload.ticket == state.get("ticket")
        return self._uploads.pop(admin, None) if is_shown else None

    def _discard(self, admin: str) -> None:
        if upload := self._uploads.pop(admin, None):
            upload.content.close()

    def undo_import(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        return {"report": undo_import(self._database, int(fields["number"]))}

    def _view(self, state: State) -> dict[str, Any]:
        is_admin = user_of(state).is_admin
        return {"imports": past_imports(self._database, _IMPORTS_SHOWN) if is_admin else []}
