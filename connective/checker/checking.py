"""One text's check: which joints the model must judge, and then what the rules find."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from connective.checker.configuration import Configuration
from connective.checker.directives import Directives
from connective.checker.findings import Finding, Report
from connective.checker.fit.judgement import BEFORE
from connective.checker.joints import Joint, joints_of
from connective.checker.judging.judge import Judge
from connective.checker.judging.verdicts import VerdictCache
from connective.checker.links import WrittenLink
from connective.checker.prose import Prose
from connective.checker.rates import rates_by_relation
from connective.checker.rules import RULES
from connective.errors import Message, TsunagiError
from connective.formats.documents.manuscript import Manuscript
from connective.inference.versions.registry import Registry
from connective.inventories.inventory import Inventory, shipped_inventory
from connective.inventories.inventory_file import InventoryFile
from connective.japanese.text import MAX_CHARACTERS, is_japanese
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor

Progress = Callable[[int], AbstractContextManager[Callable[[int], None]]]  # given the total

_TOGETHER = 64  # joints: the most that a run loses if it is stopped
_TOGETHER_IN_A_HURRY = 2  # which is how many an edit to one sentence changes
_LINES_NAMED = 5
READ_AS_PLAIN_TEXT = Message(
    "Read as plain text, code and all: Tsunagi doesn't parse this format, so it can't be fixed.",
    "未対応の形式のため、コードも含めてプレーンテキストとして読みました。自動修正はできません。",
)
_INCLUDED = Message(
    "what \\input or include brings in from another file, which is not followed",
    "\\input や include で読み込む別のファイル",
)
_LETTERS = re.compile(r"[^\W\d_]{2}")


class Check:
    def __init__(
        self, manuscript: Manuscript, configuration: Configuration, inventory: Inventory
    ) -> None:
        self._has_no_model = not inventory.is_in_text  # its model chooses labels, not connectives
        if self._has_no_model:
            configuration, inventory = configuration.without_model(), shipped_inventory()
        self.manuscript, self._levels = manuscript, configuration.levels
        names = {rule.name for rule in self._levels}
        joints = list(joints_of(manuscript, inventory))
        self._prose = Prose(
            manuscript, joints, inventory, configuration.style, names, configuration.genre
        )
        self._directives = Directives(manuscript)
        asking = {rule.name: rule.asks_about for rule in self._levels if rule.asks_about}
        self.asked: dict[Joint | WrittenLink, Pair] = {
            joint: _with_context(joint, joint.pair)
            for joint in joints
            for name, asks_about in asking.items()
            if joint.pair and asks_about(joint) and name not in self._off_at(joint)
        }
        self.asked |= {
            written: written.pair
            for rule in self._levels
            if rule.asks_about_link
            for written in self._prose.links
            if rule.asks_about_link(written) and rule.name not in self._off_at(written.joint)
        }

    def consult(self, judge: Judge, progress: Progress | None = None) -> None:
        """Have every joint judged. They go by length, so that little is spent on padding."""
        pairs = judge.to_judge(list(self.asked.values()))
        pairs.sort(key=lambda pair: len(pair.first) + len(pair.second))
        is_long = len(pairs) > _TOGETHER
        with progress(len(pairs)) if progress and is_long else nullcontext(None) as advance:
            for done in range(0, len(pairs), _TOGETHER):
                judge.judge(some := pairs[done : done + _TOGETHER])
                if advance:
                    advance(len(some))

    def consult_for(self, judge: Judge, seconds: float, near: int = 0) -> None:
        """Have a few joints judged, and more while time is left, from the offset `near` outward."""
        joints = sorted(self.asked, key=lambda joint: abs(joint.sentence.start - near))
        pairs = judge.to_judge([self.asked[joint] for joint in joints])
        deadline = time.monotonic() + seconds
        for done in range(0, len(pairs), _TOGETHER_IN_A_HURRY):
            judge.judge(pairs[done : done + _TOGETHER_IN_A_HURRY])
            if time.monotonic() > deadline:
                break

    def report(self, judge: Judge | None = None) -> Report:
        """With the verdicts that there are so far."""
        pending = 0
        for joint, pair in self.asked.items():
            if judge and (verdict := judge.recall(pair)):
                joint.verdict = verdict
            else:
                pending += 1
        findings = [
            replace(finding, kind=rule.name, level=level)
            for rule, level in self._levels.items()
            for finding in rule.find(self._prose)
            if rule.name not in self._directives.off_at(finding.start)
        ]
        findings = _one_for_each_word(findings)
        if self._prose.genre == "learner":
            findings = [finding.for_a_learner() for finding in findings]
        checked = [j for j in self._prose.joints if self._prose.rules - self._off_at(j)]
        joints = sum(joint.pair is not None for joint in checked)
        model = judge.name if judge and self.asked else None
        notes = list(self._not_checked(checked))
        kind, used = self._prose.kind, [j.connective for j in self._prose.joints if j.connective]
        rates = rates_by_relation(used, len(self._prose.joints), kind)
        return Report(
            self.manuscript, findings, notes, len(checked), joints, pending, model, kind, rates
        )

    def _off_at(self, joint: Joint) -> frozenset[str]:
        return self._directives.off_at(joint.sentence.starts[0])

    def _not_checked(self, checked: Sequence[Joint]) -> Iterator[Message]:
        prose, manuscript = self._prose, self.manuscript
        read = {joint.sentence.start for joint in prose.joints}
        left = [s for passage in manuscript.passages for s in passage if s.start not in read]
        too_long = [s.start for s in left if len(s.text) > MAX_CHARACTERS]
        foreign = [s.start for s in left if _LETTERS.search(s.text) and not is_japanese(s.text)]
        yield from self._directives.mistakes
        if not manuscript.is_format_known:
            yield READ_AS_PLAIN_TEXT
        if self._has_no_model:
            yield Message(
                "Not checked: how connectives fit, since this project has labels of its own.",
                "このプロジェクトは独自のラベルを使うため、接続詞の適否は調べていません。",
            )
        if not manuscript.text.strip("\ufeff \t\r\n\u3000"):
            yield Message("Nothing was checked: it is empty.", "空のため、何も調べていません。")
        elif not prose.joints and foreign:
            yield Message(
                "Nothing was checked: it isn't Japanese.",
                "日本語ではないため、何も調べていません。",
            )
        elif not prose.joints and not too_long:
            yield Message(
                "Nothing was checked: no sentence was found, and headings and code are left alone.",
                "文が見つからないため、何も調べていません。見出しとコードは対象外です。",
            )
        elif not prose.rules:
            yield Message(
                "Nothing was checked: every rule is off.",
                "すべてのルールが無効のため、何も調べていません。",
            )
        most, foreign = f"{MAX_CHARACTERS:,}", foreign if prose.joints else []
        off = [j.sentence.start for j in prose.joints if self._off_at(j) >= RULES.keys()]
        unknown = [place.sentence.start for place in self.asked if not place.verdict.is_known]
        parts = {
            Message("text that isn't Japanese", "日本語でない文"): foreign,
            Message(f"a sentence of over {most} characters", f"{most}文字を超える文"): too_long,
            Message("text that a comment turns off", "コメントで無効にした部分"): off,
            Message("the fit of a word that this model lacks", "モデルにない語の適否"): unknown,
            _INCLUDED: [inclusion.start for inclusion in manuscript.inclusions],
        }
        for skipped in manuscript.skipped:
            parts.setdefault(skipped.reason, []).append(skipped.start)
        for what, offsets in parts.items():
            if offsets:
                yield _on_lines(what, sorted({manuscript.place_of(at)[0] for at in offsets}))


def _with_context(joint: Joint, pair: Pair) -> Pair:
    earlier = joint.before and joint.before.before
    return replace(pair, extra={BEFORE: earlier.text}) if earlier and pair.connective else pair


def _one_for_each_word(findings: Sequence[Finding]) -> list[Finding]:
    """In the text's order. Where `grammar` has named the fault, the model's doubt adds nothing."""
    named = {finding.end for finding in findings if finding.kind == "grammar"}
    kept = (each for each in findings if not (each.kind == "unlikely" and each.end in named))
    return sorted(kept, key=lambda finding: finding.start)


def _on_lines(what: Message, lines: Sequence[int]) -> Message:
    named, more = [str(line) for line in lines[:_LINES_NAMED]], len(lines[_LINES_NAMED:])
    en = f"line{'s' * (len(lines) > 1)} {', '.join(named)}" + f" and {more:,} more" * bool(more)
    ja = f"{'、'.join(named)}行目" + f"ほか{more:,}行" * bool(more)
    return Message(f"Not checked: {what.en}, on {en}.", f"調べていない部分：{what.ja}（{ja}）。")


def check(
    text: str | Path,
    name: str = "",
    *,
    format: str | None = None,
    settings: Mapping[str, Any] | None = None,
    predictor: "Predictor | None" = None,
) -> dict[str, Any]:
    """The findings of a text or a file, and what was not checked, as JSON has them.

    `name` or `format` tells how a text is marked up; with neither, that is guessed. `settings` are
    those of tsunagi.toml. Without a `predictor`, the live model is loaded if it is needed.
    """

    def load() -> "Predictor":
        from connective.inference.predictor import Predictor

        return predictor or Predictor.load()

    configuration, home = (
        Configuration.of(settings),
        predictor.settings if predictor else Settings(),
    )
    registry, inventory = Registry(home), InventoryFile(home).current()
    manuscript = Manuscript.read(text) if isinstance(text, Path) else read_text(text, name, format)
    checking = Check(manuscript, configuration, inventory)
    model = predictor.name if predictor else registry.live()
    judge = Judge(model, load, registry, inventory, VerdictCache())
    checking.consult(judge)
    return checking.report(judge).as_json(configuration.message_language or "en")


def read_text(text: object, name: object, format: object) -> Manuscript:
    """For arguments that a program sent, which may be of any type."""
    if not (isinstance(text, str) and isinstance(name, str) and isinstance(format, str | None)):
        raise TsunagiError(
            "The text, its name and its format must be strings.",
            "文章、名前、形式は文字列にしてください。",
        )
    return Manuscript.from_text(text, name, format)
