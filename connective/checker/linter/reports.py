"""Findings as a terminal, a program, a code-scanning service and GitHub Actions take them."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from connective.checker.findings import Language
from connective.checker.linter.linter import Outcome, Task
from connective.checker.linter.workspace import in_repository
from connective.checker.rules import RULES
from connective.checker.rules.rule import Rule
from connective.errors import Message, joined

Format = Literal["text", "json", "sarif", "github"]


class Result(NamedTuple):
    """One file's, in the reader's language."""

    file: str
    rows: list[dict[str, Any]]
    not_checked: list[str]
    error: str | None

    @classmethod
    def of(cls, outcome: Outcome, language: Language) -> "Result":
        rows = outcome.report.rows(language) if outcome.report else []
        notes = [note.in_language(language) for note in outcome.notes]
        return cls(
            str(outcome.file), rows, notes, outcome.error and outcome.error.in_language(language)
        )

    def for_a_code_host(self) -> "Result":
        return self._replace(file=in_repository(Path(self.file)).as_posix())


@dataclass
class Tally:
    files: int = 0  # those with a sentence that was checked
    unchecked: int = 0
    joints: int = 0
    findings: int = 0
    fixable: int = 0
    fixes: int = 0
    known: int = 0
    status: int = 0  # to exit with

    def add(self, outcome: Outcome, task: Task) -> None:
        report, self.fixes = outcome.report, self.fixes + outcome.fixes
        findings = report.findings if report else []
        if report and report.sentences:
            self.files, self.joints = self.files + 1, self.joints + report.joints
            self.findings, self.known = self.findings + len(findings), self.known + report.known
            self.fixable += len(report.fixes)
        else:
            self.unchecked += 1
        fails = any(outcome.configuration.fails_on(finding.level) for finding in findings)
        would_change = task == "diff" and outcome.fixes > 0
        self.status = max(self.status, 2 if outcome.error else int(fails or would_change))

    def summary(self, task: Task) -> Message:
        if task == "diff":
            return Message(
                f"Fixes to apply: {self.fixes:,}.", f"修正できる箇所：{self.fixes:,}件。"
            )
        if not self.files:
            return Message("No text was checked.", "調べた文章はありません。")
        always = [
            ("Files checked", "調べたファイル", self.files),
            ("Joints checked", "つなぎ目", self.joints),
            ("Findings", "指摘", self.findings),
        ]
        if_any = [
            ("Fixable with --fix", "--fix で修正できる指摘", self.fixable),
            ("Fixed", "修正済み", self.fixes),
            ("In the baseline", "ベースラインにある指摘", self.known),
            ("Files not checked", "調べていないファイル", self.unchecked),
        ]
        counts = [*always, *(count for count in if_any if count[2])]
        return joined(*((f"{en}: {n:,}.", f"{ja}：{n:,}。") for en, ja, n in counts))


def _text(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        for row in result.rows:
            yield f"{result.file}:{row['line']}:{row['column']}: {row['kind']}: {row['message']}"


def _json(results: Sequence[Result]) -> Iterator[str]:
    rows = [{"file": result.file} | row for result in results for row in result.rows]
    yield json.dumps(rows, ensure_ascii=False)


def _github(results: Sequence[Result]) -> Iterator[str]:
    for file, rows, not_checked, error in map(Result.for_a_code_host, results):
        for row in rows:
            place = {"line": row["line"], "endLine": row["end_line"]}
            if row["line"] == row["end_line"]:  # GitHub takes columns only within one line
                place |= {"col": row["column"], "endColumn": row["end_column"]}
            level = "notice" if row["level"] == "info" else row["level"]
            yield _command(
                level, row["message"], file=file, **place, title=f"tsunagi ({row['kind']})"
            )
        for note in not_checked:
            yield _command("notice", note, file=file, title="tsunagi")
        if error:
            yield _command("error", error, file=file, title="tsunagi")


def _command(level: str, message: str, **properties: object) -> str:
    """Escaped, so that neither a file's name nor its text can make a command of its own."""

    def escaped(text: object, marks: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in marks else c for c in str(text))

    marks = "%\r\n"
    named = ",".join(f"{name}={escaped(value, marks + ':,')}" for name, value in properties.items())
    return f"::{level} {named}::{escaped(message, marks)}"


def _sarif(results: Sequence[Result]) -> Iterator[str]:
    results = [result.for_a_code_host() for result in results]
    notifications = [
        {"level": level, "message": {"text": text}, "locations": [_location(result.file)]}
        for result in results
        for level, text in [*(("note", n) for n in result.not_checked), ("error", result.error)]
        if text
    ]
    invocation = {
        "executionSuccessful": not any(result.error for result in results),
        "toolExecutionNotifications": notifications,
    }
    run = {
        "tool": {"driver": {"name": "Tsunagi", "rules": list(map(_sarif_rule, RULES.values()))}},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": [_sarif_result(result.file, row) for result in results for row in result.rows],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    yield json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, ensure_ascii=False)


def _sarif_rule(rule: Rule) -> dict[str, Any]:
    example = next(iter(rule.invalid))
    turning_off = f'To turn the rule off, put {rule.name} = "off" under [rules] in tsunagi.toml.'
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.title.en},
        "fullDescription": {"text": rule.description},
        "help": {"text": f"{rule.description}\n\nAn example: {example}\n\n{turning_off}"},
    }


def _sarif_result(file: str, row: dict[str, Any]) -> dict[str, Any]:
    fixes = [
        {
            "description": {"text": f"{edit['word']}: {edit['meaning']}"},
            "artifactChanges": [
                {
                    "artifactLocation": {"uri": _uri(file)},
                    "replacements": [
                        {"deletedRegion": _region(edit), "insertedContent": {"text": edit["text"]}}
                    ],
                }
            ],
        }
        for edit in row["edits"]
    ]
    return {
        "ruleId": row["kind"],
        "level": "note" if row["level"] == "info" else row["level"],
        "message": {"text": row["message"]},
        "locations": [_location(file, region=_region(row))],
        "fixes": fixes,
    }


def _location(file: str, **more: object) -> dict[str, Any]:
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(file)}, **more}}


def _uri(file: str) -> str:
    path = PurePath(file)
    return path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")


def _region(row: dict[str, Any]) -> dict[str, int]:
    start = {"startLine": row["line"], "startColumn": row["column"]}
    return start | {"endLine": row["end_line"], "endColumn": row["end_column"]}


WRITERS: dict[Format, Callable[[Sequence[Result]], Iterator[str]]] = {
    "text": _text,
    "json": _json,
    "sarif": _sarif,
    "github": _github,
}
