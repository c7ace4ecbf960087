"""Check each open document after every pause in its typing."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from typing import NoReturn

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from connective.checker.checking import Check
from connective.checker.comparing import shared_length
from connective.checker.findings import Language
from connective.checker.judging.judge import Judge, Judges
from connective.checker.linter.linter import Choices, Linter, cause_of
from connective.errors import Message, TsunagiError
from connective.formats.documents.manuscript import Manuscript
from connective.formats.documents.registry import FORMATS
from ui.lsp.messages import FIX_ALL, Marked, about_the_file

_PAUSE = 0.15  # seconds
_BETWEEN_MARKINGS = 0.5
_EDITORS_NAMES = {
    "plaintext": "plain",
    "text": "plain",
    "tex": "latex",
    "plaintex": "latex",
    "restructuredtext": "rst",
}


class Server(LanguageServer):
    def __init__(self, choices: Choices, judges: Judges, language: Language) -> None:
        # Whole texts, since pygls would misplace a change that comes after a form feed.
        super().__init__("tsunagi", "1", types.TextDocumentSyncKind.Full)
        self._choices, self._judges, self.language = choices, judges, language
        self._model_thread = ThreadPoolExecutor(1)  # the other rules don't wait for it
        self._running: dict[str, asyncio.Task[None]] = {}
        self.marked: dict[str, Marked] = {}
        self.model_failure: Message | None = None  # it isn't tried again until a save
        self.was_shut_down = False

    def check_soon(self, uri: str) -> None:
        if last := self._running.get(uri):
            last.cancel()
        self._running[uri] = asyncio.ensure_future(self._check(uri))

    def forget(self, uri: str) -> None:
        if last := self._running.pop(uri, None):
            last.cancel()
        self.marked.pop(uri, None)
        self._publish(uri, None, [])

    async def up_to_date(self, uri: str) -> Marked | None:
        """A fix for an older version would land in the wrong place, so it waits for this one's."""
        while running := self._running.get(uri):
            marked = self.marked.get(uri)
            if marked and marked.version == self.workspace.get_text_document(uri).version:
                return marked
            if running.done():
                break
            await asyncio.sleep(0.02)
        return None

    async def _check(self, uri: str) -> None:
        await asyncio.sleep(_PAUSE)
        document, language = self.workspace.get_text_document(uri), self.language
        text, version, last = document.source, document.version, self.marked.get(uri)
        edited_at = shared_length(text, last.report.manuscript.text) if last else 0
        is_file = uri.startswith("file:") or not self.workspace.root_path
        file = Path(document.path) if is_file else Path(self.workspace.root_path or "", "untitled")
        try:
            linter = Linter(self._choices, self._judges)
            language = linter.configuration_of(file).message_language or language
            if linter.workspace.is_excluded(file):
                return self.forget(uri)
            format = _format_of(file, document.language_id or "")
            check = await asyncio.to_thread(
                lambda: linter.start(file, Manuscript.from_text(text, file.name, format))
            )
            while True:
                report = await asyncio.to_thread(
                    lambda: linter.report(file, check, self._judge(check))
                )
                self._mark(Marked(uri, version, report, document.position_codec, language))
                if not report.pending or self.model_failure:
                    break
                await asyncio.wrap_future(self._model_thread.submit(self._ask, check, edited_at))
        except (TsunagiError, OSError) as error:
            self.marked.pop(uri, None)
            self._publish(uri, version, [_failure(cause_of(error), language)])

    def _judge(self, check: Check) -> Judge | None:
        """Without a model, the other rules go on."""
        try:
            return self._judges.current() if check.asked else None
        except (TsunagiError, OSError) as error:
            self.model_failure = cause_of(error)
            return None

    def _ask(self, check: Check, near: int) -> None:
        try:
            check.consult_for(self._judges.current(), _BETWEEN_MARKINGS, near)
        except (TsunagiError, OSError) as error:
            self.model_failure = cause_of(error)

    def _mark(self, marked: Marked) -> None:
        self.marked[marked.uri], diagnostics = marked, marked.diagnostics()
        if self.model_failure and marked.report.pending:
            diagnostics.append(_failure(self.model_failure, marked.language))
        self._publish(marked.uri, marked.version, diagnostics)

    def _publish(self, uri: str, version: int | None, found: list[types.Diagnostic]) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))


def serve(choices: Choices, judges: Judges, language: Language) -> NoReturn:
    server = Server(choices, judges, language)

    @server.feature(types.INITIALIZE)
    def initialise(params: types.InitializeParams) -> None:
        if params.locale:
            server.language = "ja" if params.locale.startswith("ja") else "en"

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.check_soon(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        server.check_soon(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(_params: types.DidSaveTextDocumentParams) -> None:
        """The settings or the baseline may have changed meanwhile."""
        server.model_failure = None
        for document in server.workspace.text_documents.values():
            server.check_soon(document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.forget(params.text_document.uri)

    kinds = types.CodeActionOptions([types.CodeActionKind.QuickFix, FIX_ALL])

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)
    async def offer(params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, only = params.text_document.uri, params.context.only
        marked = await server.up_to_date(uri)
        return [
            action
            for action in (marked.actions(params.range) if marked else ())
            if not only or any(f"{_name(action.kind)}.".startswith(f"{_name(k)}.") for k in only)
        ]

    @server.feature(types.SHUTDOWN)
    def shut_down(_params: None) -> None:
        server.was_shut_down = True

    channel = sys.stdout.buffer
    with redirect_stdout(sys.stderr):  # a stray print would break the protocol
        server.start_io(sys.stdin.buffer, channel)
    os._exit(0 if server.was_shut_down else 1)  # without waiting for a model's download


def _name(kind: object) -> str:
    return str(getattr(kind, "value", kind))


def _format_of(file: Path, language_id: str) -> str | None:
    """The suffix decides if there is one: an editor calls any format that it lacks plain text."""
    named = _EDITORS_NAMES.get(language_id, language_id)
    return named if named in FORMATS and not file.suffix else None


def _failure(cause: Message, language: Language) -> types.Diagnostic:
    return about_the_file(cause.in_language(language), types.DiagnosticSeverity.Error)
