"""Check a project's texts, each under the settings and the baseline that hold for it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Literal

from connective.checker.checking import READ_AS_PLAIN_TEXT, Check, Progress
from connective.checker.configuration import Configuration
from connective.checker.findings import Report
from connective.checker.genre import Genre
from connective.checker.judging.judge import Judge, Judges
from connective.checker.linter.diffs import diff
from connective.checker.linter.overwriting import overwrite
from connective.checker.linter.workspace import Workspace
from connective.errors import Message, TsunagiError
from connective.formats.documents.manuscript import MAX_FILE_BYTES, Manuscript
from connective.formats.documents.registry import FORMATS, guess_format

Task = Literal["check", "fix", "diff", "baseline"]

STDIN = Path("-")
_PASSES = 5  # a fix can bring out another, as when a house style goes on from the preset's word
_EXCLUDED = Message("Not checked: tsunagi.toml excludes it.", "tsunagi.toml で除外されています。")


@dataclass(frozen=True)
class Choices:
    """What the command line says, over any tsunagi.toml."""

    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    no_model: bool = False
    configuration: Path | None = None
    baseline: Path | None = None
    genre: Genre | None = None

    def __post_init__(self) -> None:
        Configuration.of({"rules": dict.fromkeys([*self.select, *self.ignore], "off")})

    def over(self, configuration: Configuration) -> Configuration:
        chosen = configuration.with_only(self.select) if self.select else configuration
        chosen = chosen.model_copy(update={"genre": self.genre or chosen.genre})
        return (chosen.without_model() if self.no_model else chosen).without(self.ignore)


@dataclass
class Outcome:
    file: Path
    configuration: Configuration = field(default_factory=Configuration)
    report: Report | None = None
    notes: list[Message] = field(default_factory=list)
    error: Message | None = None
    fixes: int = 0
    output: bytes = b""  # a diff, or standard input once fixed
    encoding: str = "utf_8"  # of the output


class Linter:
    """It lasts for one run, or for one check in an editor. `judges` may outlast it."""

    def __init__(self, choices: Choices, judges: Judges) -> None:
        self._choices, self._judges, self._inventory = choices, judges, judges.inventory
        self.workspace = Workspace(choices.configuration, choices.baseline)

    def configuration_of(self, file: Path) -> Configuration:
        return self._choices.over(self.workspace.configuration_of(file))

    def start(self, file: Path, manuscript: Manuscript) -> Check:
        return Check(manuscript, self.configuration_of(file), self._inventory)

    def report(self, file: Path, check: Check, judge: Judge | None = None) -> Report:
        return self.workspace.baseline_of(file).without_known(file, check.report(judge))

    def run(
        self,
        paths: Sequence[Path],
        task: Task,
        stdin_name: Path | None,
        progress: Callable[[Path], Progress],
    ) -> Iterator[Outcome]:
        """A file's fault is its own outcome. Wrong settings, or a model's fault, stop the run."""
        if (given := self._choices.baseline) and task != "baseline" and not given.exists():
            raise TsunagiError(f"There is no {given}. Make it with --update-baseline.")
        unreadable: list[OSError] = []
        files, baselines = self.workspace.files(paths, unreadable.append), set()
        for error in unreadable:
            yield Outcome(Path(error.filename), error=cause_of(error))
        for source in files:
            file = stdin_name if source == STDIN and stdin_name else source
            stdin = sys.stdin.buffer if source == STDIN else None
            outcome = Outcome(file, self.configuration_of(file))
            baseline = self.workspace.baseline_of(file)
            if self.workspace.is_excluded(file):
                outcome.notes = [_EXCLUDED]
                outcome.output = stdin.read() if stdin and task == "fix" else b""
            elif manuscript := self._read(outcome, task, stdin):
                check = self.start(file, manuscript)
                if judge := self._judges.current() if check.asked else None:
                    check.consult(judge, progress(file))
                report = check.report(judge)
                if task == "baseline":
                    baseline.record(file, report, [r.name for r in outcome.configuration.levels])
                    baselines.add(baseline)
                outcome.report = baseline.without_known(file, report)
                outcome.notes += report.not_checked
            yield outcome
        for baseline in baselines:
            baseline.save()

    def _read(self, outcome: Outcome, task: Task, stdin: BinaryIO | None) -> Manuscript | None:
        """Fixed, if that is the task. None if there is nothing more to do with it."""
        file = outcome.file
        try:
            if stdin:
                content = stdin.read(MAX_FILE_BYTES + 1)
                outcome.output = content if task == "fix" else b""  # an error must not empty it
                before = _from_stdin(content, file)
            else:
                before = Manuscript.read(file)
            after, fixes = self._fixed(file, before) if task in ("fix", "diff") else (before, 0)
            if task == "diff":
                outcome.output, outcome.encoding, outcome.notes = diff(file, before, after)
                outcome.notes += [] if before.is_format_known else [READ_AS_PLAIN_TEXT]
            elif task == "fix" and stdin:
                outcome.output, outcome.encoding = after.content, after.encoding
            elif fixes:
                overwrite(file, before.content, after.content)
        except (TsunagiError, OSError) as error:
            outcome.error = cause_of(error)
            return None
        outcome.fixes = fixes
        return None if task == "diff" else after

    def _fixed(self, file: Path, manuscript: Manuscript) -> tuple[Manuscript, int]:
        """No model is asked, since what it finds always needs judgement."""
        count, configuration = 0, self.configuration_of(file).without_model()
        for _ in range(_PASSES):
            fixes = self.report(file, Check(manuscript, configuration, self._inventory)).fixes
            if not fixes:
                break
            manuscript = Manuscript.from_bytes(manuscript.with_edits(fixes), manuscript.name)
            count += len(fixes)
        return manuscript, count


def _from_stdin(content: bytes, file: Path) -> Manuscript:
    manuscript = Manuscript.from_bytes(content, file.name)
    if file != STDIN:
        return manuscript
    return Manuscript.from_bytes(content, "stdin" + FORMATS[guess_format(manuscript.text)][0])


def cause_of(error: TsunagiError | OSError) -> Message:
    return error.message if isinstance(error, TsunagiError) else Message(str(error), str(error))
