"""The top of the Data tab: preview a file, import it, and undo an import."""

import secrets
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import gradio as gr

from connective.errors import Message, TsunagiError
from connective.inventory import load_inventory
from db.database import Database
from db.importing import import_labels
from db.label import Label
from db.past_imports import past_imports, undo_import
from db.sources import Source
from ui.page.frame import Frame
from ui.page.panel import Action, Fields, Panel, State, user_of
from ui.page.waiting import with_progress

_ROWS_PREVIEWED = 1000
_ROWS_SHOWN = 5
_IMPORTS_SHOWN = 20


class ImportSection:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._uploads: dict[str, Path] = {}  # the browser holds the ticket, never the path

    def lay_out(self, frame: Frame, tab: gr.Tab, upload: gr.UploadButton) -> Panel:
        actions: list[Action] = [self.confirm, self.cancel, self.undo_import]
        panel = Panel("imports", frame, self._view, actions, starts_blank=True)
        panel.on([tab.select], lambda state: state)
        panel.on([upload.upload], self._preview, [upload])
        return panel

    def _preview(self, state: State, file: str) -> State:
        ticket, path = secrets.token_hex(), Path(file)
        try:
            user_of(state).as_admin()
            source = Source(path, load_inventory(self._database.settings))
            items = list(islice(source, _ROWS_PREVIEWED))
        except TsunagiError as error:
            path.unlink(missing_ok=True)
            return {"error": error.message}
        self._uploads[ticket] = path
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
        path = self._uploads.pop(state.get("ticket", ""), None)
        if path is None or not path.exists():
            yield {"error": Message("Upload the file again.", "もう一度アップロードしてください。")}
            return
        try:
            report = yield from with_progress(
                lambda advance: import_labels(self._database, path, admin, on_progress=advance), 1
            )
        finally:
            path.unlink(missing_ok=True)  # or a purged pair would live on in Gradio's copy
        yield {"report": report.summary, "rejections": report.rejections}

    def cancel(self, state: State, _fields: Fields) -> State:
        if path := self._uploads.pop(state.get("ticket", ""), None):
            path.unlink(missing_ok=True)
        return {}

    def undo_import(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        return {"report": undo_import(self._database, int(fields["number"]))}

    def _view(self, state: State) -> dict[str, Any]:
        is_admin = user_of(state).is_admin
        return {"imports": past_imports(self._database, _IMPORTS_SHOWN) if is_admin else []}
