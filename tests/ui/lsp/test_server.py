"""Through a real client, over the real command's stdin and stdout."""

import asyncio
import sys
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.workspace import PositionCodec

from connective.checker.findings import Report
from connective.formats.documents.manuscript import Manuscript
from tests.checks import findings_of
from tests.conftest import ROOT
from tests.work import assert_linear
from ui.lsp.messages import Marked

# An editor ends a line at neither a form feed nor U+2028, and counts 𠮷 and 😀 twice.
TEXT = "# 題\x0c\u2028\r\n\r\n𠮷😀の店だ。皿は安い。例えば、鍵は高い。\r\n"


class Editor:
    def __init__(self, client, file):
        self.client, self.uri, self.version = client, file.as_uri(), 0
        self.published = asyncio.Queue()

        @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def hear(params):
            self.published.put_nowait(params)

    def type(self, text):
        self.text, self.version = text, self.version + 1
        if self.version == 1:
            item = types.TextDocumentItem(self.uri, "markdown", 1, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(self.version, self.uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(document, [change])
            )

    async def marks(self, until=lambda _: True):
        while True:
            heard = await asyncio.wait_for(self.published.get(), 120)
            if heard.version in (self.version, None) and until(heard.diagnostics):
                return list(heard.diagnostics)

    async def actions(self, place, only=None):
        document, context = (
            types.TextDocumentIdentifier(self.uri),
            types.CodeActionContext([], only),
        )
        asked = types.CodeActionParams(document, place, context)
        return await self.client.text_document_code_action_async(asked)

    def applied(self, action):
        lines = [line.encode("utf-16-le") for line in self.text.split("\n")]
        for edit in reversed(action.edit.changes[self.uri]):
            start, end, line = edit.range.start, edit.range.end, lines[edit.range.start.line]
            new = edit.new_text.encode("utf-16-le")
            lines[start.line] = line[: 2 * start.character] + new + line[2 * end.character :]
        return "\n".join(line.decode("utf-16-le") for line in lines)


@asynccontextmanager
async def editing(file, *options, locale="en"):
    editor = Editor(client := LanguageClient("test", "1"), file)
    await client.start_io(sys.executable, str(ROOT / "app.py"), "lsp", "--stdio", *options)
    try:
        await client.initialize_async(
            types.InitializeParams(types.ClientCapabilities(), locale=locale)
        )
        client.initialized(types.InitializedParams())
        yield editor
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await asyncio.wait_for(client.stop(), 60)
    assert client._server.returncode == 0


def test_marks_and_quick_fixes_are_in_utf_16(tiny, tmp_path):
    async def write():
        async with editing(tmp_path / "原 稿.md", "--model", tiny) as editor:
            editor.type(TEXT)
            [mark] = await editor.marks(until=bool)
            assert (mark.code, str(mark.range)) == ("unlikely", "2:13-2:16")
            best, *_, removal = await editor.actions(mark.range)
            assert (best.title, removal.title) == ("Change to しかし (however)", "Remove 例えば")
            assert editor.applied(removal) == TEXT.replace("例えば、", "")

            # Asked for before the new text is marked, a fix must still fit the new text.
            # An indent moves the word, and leaves the sentences that the model judged as they were.
            editor.type(TEXT.replace("𠮷", "  𠮷"))
            best, *_ = await editor.actions(mark.range)
            assert editor.applied(best) == editor.text.replace("例えば", "しかし")
            editor.type(editor.applied(best))
            assert await editor.marks() == []

    asyncio.run(write())


def test_nothing_is_fixed_in_a_format_that_has_no_reader(tmp_path):
    async def write():
        (tmp_path / "tsunagi.toml").write_text('style.preset = "koyobun"')
        async with editing(tmp_path / "a.adoc", "--no-model") as editor:
            editor.type("保存は自動です。但し、遅れます。")
            mark, *_ = await editor.marks(until=bool)
            assert mark.code == "house-style" and not await editor.actions(mark.range)

    asyncio.run(write())


def test_marks_on_one_long_line_take_linear_work():
    def mark(times):
        manuscript = Manuscript.from_text("𠮷の店だ。但し、高い。" * times, "a.md")
        findings = findings_of(manuscript, style={"preset": "koyobun"})
        report = Report(manuscript, findings, [], 0, 0)
        marks = Marked("a.md", 1, report, PositionCodec(), "en").diagnostics()
        last = [mark for mark in marks if mark.code == "house-style"][-1]
        assert str(last.range.start) == f"0:{12 * times - 6}"

    assert_linear(mark, 100)


def test_it_follows_the_settings_and_says_what_went_wrong(tmp_path):
    async def write():
        (settings := tmp_path / "tsunagi.toml").write_text("[rules")
        async with editing(tmp_path / "a.md", "--model", "v9", locale="ja") as editor:
            editor.type("😀犬および猫が対象だ。但し、例外もある。")
            [mark] = await editor.marks()
            assert "tsunagi.toml を読めません" in mark.message

            settings.write_text('rules.house-style = "error"\nstyle.preset = "koyobun"')
            document = types.TextDocumentIdentifier(editor.uri)
            editor.client.text_document_did_save(types.DidSaveTextDocumentParams(document))
            *marks, failure = await editor.marks(until=lambda marks: len(marks) == 3)
            assert [mark.severity for mark in marks] == [types.DiagnosticSeverity.Error] * 2
            assert "v9 はありません" in failure.message
            [everything] = await editor.actions(marks[0].range, ["source.fixAll"])
            assert editor.applied(everything) == "😀犬及び猫が対象だ。ただし、例外もある。"

            editor.type("This is English.")
            [mark] = await editor.marks()
            assert "日本語ではない" in mark.message
            editor.client.text_document_did_close(types.DidCloseTextDocumentParams(document))
            assert await editor.marks() == []

    asyncio.run(write())
