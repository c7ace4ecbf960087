"""What a check gives back: findings, and what it could not look at."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from connective.checker.genre import Kind
from connective.checker.rates import RelationRate
from connective.errors import Message
from connective.formats.documents.blocks import Edit
from connective.formats.documents.manuscript import Manuscript
from connective.inventories.inventory import NO_CONNECTIVE
from connective.japanese.text import fold
from connective.pairs.pair import Pair

Level = Literal["info", "warning", "error"]
Language = Literal["en", "ja"]


class Suggestion(NamedTuple):
    word: str  # なし takes the written word out
    meaning: Message
    edit: Edit | None  # None where the text isn't known to be prose, or markup is in the way
    is_fix: bool = False  # it needs no judgement, so --fix applies it

    @classmethod
    def leaving_out(cls, edit: Edit | None) -> "Suggestion":
        return cls(NO_CONNECTIVE, Message("leave it out", "省く"), edit)

    @property
    def phrase(self) -> Message:
        if self.word == NO_CONNECTIVE:
            return Message("leaving it out", "省く")
        return Message(f"{self.word} ({self.meaning.en})", f"{self.word}（{self.meaning.ja}）")


@dataclass(frozen=True)
class Finding:
    start: int
    end: int
    written: str | None  # None where a word is missing
    sentence: str
    why: Message
    suggestions: list[Suggestion]  # the best first
    pair: Pair | None = None  # where the writer's decision can be a label
    bars: dict[str, float] = field(default_factory=dict)
    easy: str = ""  # why, in Japanese that a beginner can read
    kind: str = ""  # the rule's name and its level, which `check` fills in
    level: Level = "warning"

    @property
    def fix(self) -> Edit | None:
        return next((s.edit for s in self.suggestions if s.is_fix), None)

    @property
    def edits(self) -> list[tuple[Suggestion, Edit]]:
        """The suggestions that can be applied."""
        return [(each, each.edit) for each in self.suggestions if each.edit]

    @property
    def fingerprint(self) -> str:
        """The same wherever its sentence moves to."""
        what = f"{self.kind}\n{self.written}\n{fold(self.sentence)}"
        return hashlib.sha256(what.encode()).hexdigest()[:16]

    def for_a_learner(self) -> "Finding":
        return replace(self, why=self.why._replace(ja=self.easy or self.why.ja))

    @property
    def message(self) -> Message:
        """Why, and then each suggestion with its meaning."""
        if not self.suggestions:
            return self.why
        en, ja = zip(*(suggestion.phrase for suggestion in self.suggestions), strict=True)
        return Message(f"{self.why.en} Try {'; '.join(en)}.", f"{self.why.ja}候補：{'、'.join(ja)}")


@dataclass(frozen=True)
class Report:
    manuscript: Manuscript
    findings: list[Finding]
    not_checked: list[Message]
    sentences: int  # those that were checked; with none, "no findings" would mislead
    joints: int
    pending: int = 0  # joints that the model has yet to judge
    model: str | None = None
    kind: Kind = "general"
    rates: list[RelationRate] = field(default_factory=list)
    known: int = 0  # findings that were left out, as a baseline has them

    @property
    def fixes(self) -> list[Edit]:
        """Of two that overlap, the first."""
        fixes: list[Edit] = []
        for fix in sorted(filter(None, (finding.fix for finding in self.findings))):
            if not fixes or fix.start >= fixes[-1].end:
                fixes.append(fix)
        return fixes

    def rows(self, language: Language = "en") -> list[dict[str, Any]]:
        return [self._row(finding, language) for finding in self.findings]

    def as_json(self, language: Language = "en") -> dict[str, Any]:
        return {
            "findings": self.rows(language),
            "not_checked": [note.in_language(language) for note in self.not_checked],
            "sentences": self.sentences,
            "joints": self.joints,
            "model": self.model,
        }

    def _row(self, finding: Finding, language: Language) -> dict[str, Any]:
        edits = [
            {"word": word, "meaning": meaning.in_language(language), "text": edit.text}
            | self._range(edit.start, edit.end)
            for (word, meaning, *_), edit in finding.edits
        ]
        return self._range(finding.start, finding.end) | {
            "kind": finding.kind,
            "level": finding.level,
            "written": finding.written,
            "suggestions": [suggestion.word for suggestion in finding.suggestions],
            "message": finding.message.in_language(language),
            "fixable": finding.fix is not None,
            "edits": edits,
        }

    def _range(self, start: int, end: int) -> dict[str, Any]:
        places = *self.manuscript.place_of(start), *self.manuscript.place_of(end)
        return dict(zip(("line", "column", "end_line", "end_column"), places, strict=True))
