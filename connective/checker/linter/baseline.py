"""The findings that a project has for now agreed to live with, so that only new ones are told."""

import json
import os
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from connective.checker.findings import Report
from connective.errors import TsunagiError, first_problem
from connective.formats.files import TextFile, replacing

BASELINE = "tsunagi-baseline.json"
# For each file and rule, its findings' fingerprints. They hold no line number and no text.
_ENTRIES = TypeAdapter(dict[str, dict[str, list[str]]])


class Baseline:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._entries = _ENTRIES.validate_json("".join(TextFile(path))) if path.exists() else {}
        except ValidationError as error:
            cause = first_problem(error)
            raise TsunagiError(
                f"{path} isn't a baseline: {cause}.",
                f"{path} はベースラインではありません: {cause}",
            ) from error

    def without_known(self, file: Path, report: Report) -> Report:
        known = self._entries.get(self._name_of(file), {})
        left, new = Counter(mark for marks in known.values() for mark in marks), []
        for finding in report.findings:
            left[finding.fingerprint] -= 1
            if left[finding.fingerprint] < 0:
                new.append(finding)
        return replace(report, findings=new, known=len(report.findings) - len(new))

    def record(self, file: Path, report: Report, rules: Collection[str]) -> None:
        """In place of what was known of this file under `rules`, which are those that ran."""
        name = self._name_of(file)
        known = {k: marks for k, marks in self._entries.pop(name, {}).items() if k not in rules}
        for finding in report.findings:
            known.setdefault(finding.kind, []).append(finding.fingerprint)
        if known:
            self._entries[name] = {kind: sorted(marks) for kind, marks in known.items()}

    def save(self) -> None:
        text = json.dumps(self._entries, ensure_ascii=False, indent=1, sort_keys=True) + "\n"
        with replacing(self.path) as draft:
            draft.write_bytes(text.encode(errors="backslashreplace"))

    def _name_of(self, file: Path) -> str:
        """macOS may give a name's voiced kana in two parts."""
        return unicodedata.normalize(
            "NFC", Path(os.path.relpath(file, self.path.parent)).as_posix()
        )
