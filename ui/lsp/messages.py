"""A report as the protocol has it: diagnostics, and the quick fixes for them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from lsprotocol import types
from pygls.workspace import PositionCodec

from connective.checker.findings import Finding, Language, Report, Suggestion
from connective.errors import Message
from connective.formats.documents.blocks import Edit
from connective.inventories.inventory import NO_CONNECTIVE

FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.tsunagi"

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
}
_FIX_ALL = Message("Fix all spellings and house style", "表記ゆれと表記ルールをすべて直す")


def about_the_file(text: str, severity: types.DiagnosticSeverity) -> types.Diagnostic:
    top = types.Position(0, 0)
    return types.Diagnostic(types.Range(top, top), text, severity, source="tsunagi")


@dataclass(frozen=True)
class Marked:
    """One version of an open document."""

    uri: str
    version: int | None
    report: Report
    codec: PositionCodec
    language: Language

    def diagnostics(self) -> list[types.Diagnostic]:
        notes = self.report.not_checked if self.report.manuscript.text.strip() else []
        hint = types.DiagnosticSeverity.Hint
        return [
            *map(self._diagnostic, self.report.findings),
            *(about_the_file(note.in_language(self.language), hint) for note in notes),
        ]

    def actions(self, asked: types.Range) -> Iterator[types.CodeAction]:
        for finding in self.report.findings:
            marked = self._diagnostic(finding)
            if marked.range.start <= asked.end and asked.start <= marked.range.end:
                for suggestion, edit in finding.edits:
                    yield types.CodeAction(
                        _title(finding, suggestion).in_language(self.language),
                        types.CodeActionKind.QuickFix,
                        [marked],
                        is_preferred=suggestion.is_fix,
                        edit=self._changes([edit]),
                    )
        if fixes := self.report.fixes:
            yield types.CodeAction(
                _FIX_ALL.in_language(self.language), FIX_ALL, edit=self._changes(fixes)
            )

    def _diagnostic(self, finding: Finding) -> types.Diagnostic:
        # An empty range is hard to see, so a missing word is marked on the character after it.
        place = self._range(finding.start, max(finding.end, finding.start + 1))
        message = finding.message.in_language(self.language)
        return types.Diagnostic(
            place, message, _SEVERITIES[finding.level], code=finding.kind, source="tsunagi"
        )

    def _changes(self, edits: list[Edit]) -> types.WorkspaceEdit:
        changes = [types.TextEdit(self._range(start, end), text) for start, end, text in edits]
        return types.WorkspaceEdit({self.uri: changes})

    def _range(self, start: int, end: int) -> types.Range:
        return types.Range(self._position(start), self._position(end))

    def _position(self, offset: int) -> types.Position:
        """pygls's own would also end a line at a form feed or U+2028, which no editor does."""
        line, column = self.report.manuscript.place_of(offset)
        line_start = 0 if line == 1 else offset - column + 1
        return types.Position(line - 1, self._units[offset] - self._units[line_start])

    @cached_property
    def _units(self) -> list[int]:
        """How many of the editor's units come before each offset, and one past the end."""
        text = self.report.manuscript.text
        widths = {character: self.codec.client_num_units(character) for character in set(text)}
        return list(accumulate([*map(widths.__getitem__, text), 0], initial=0))


def _title(finding: Finding, suggestion: Suggestion) -> Message:
    word, (en, ja) = suggestion.word, suggestion.meaning
    if word == NO_CONNECTIVE:
        return Message(f"Remove {finding.written}", f"「{finding.written}」を省く")
    if finding.written is None:
        return Message(f"Insert {word} ({en})", f"「{word}」を入れる（{ja}）")
    return Message(f"Change to {word} ({en})", f"「{word}」にする（{ja}）")
