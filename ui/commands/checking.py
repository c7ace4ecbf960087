"""`check` and `lsp`."""

import locale
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from connective.errors import TsunagiError
from connective.runtime.extras import require_extra
from ui.commands.common import options
from ui.commands.common.bench import open_bench
from ui.commands.common.flags import gathered
from ui.commands.common.models import load_predictor
from ui.commands.common.terminal import fail, note, progress
from workbench.bench import Workbench

if TYPE_CHECKING:
    from connective.checker.judging.judge import Judges
    from connective.checker.linter.linter import Choices, Outcome, Task
    from connective.checker.linter.reports import Format

commands = typer.Typer()

_Language = Literal["en", "ja"]
_NoModel = Annotated[bool, Option("--no-model", help="Only the rules that need no model.")]
_Config = Annotated[
    Path | None, Option(metavar="FILE", help="Settings. Left out: the nearest tsunagi.toml.")
]
_Rules = list[str] | None


@dataclass(frozen=True, kw_only=True)
class CheckFlags:
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Files, folders, or - for standard input. Left out: this folder."),
    ] = None
    format: Annotated[Literal["text", "json", "sarif", "github"], Option()] = "text"
    as_json: Annotated[bool, Option("--json", help="The same as --format json.")] = False
    fix: Annotated[bool, Option("--fix", help="Apply the fixes that need no judgement.")] = False
    diff: Annotated[bool, Option("--diff", help="Only show what --fix would change.")] = False
    genre: Annotated[
        Literal["learner", "essay", "business", "casual"] | None,
        Option(help="The kind of text. Left out: judged from its wording."),
    ] = None
    select: Annotated[_Rules, Option(metavar="RULES", help="Only these, as in a,b.")] = None
    ignore: Annotated[_Rules, Option(metavar="RULES", help="Not these.")] = None
    no_model: _NoModel = False
    config: _Config = None
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Left out: the nearest tsunagi-baseline.json.")
    ] = None
    update_baseline: Annotated[
        bool, Option("--update-baseline", help="Accept today's findings, and tell only new ones.")
    ] = False
    language: Annotated[_Language | None, Option(help="Of the messages.")] = None
    stdin_filename: Annotated[
        Path | None, Option(metavar="FILE", help="The name, and so the format, of standard input.")
    ] = None
    cache_dir: Annotated[Path | None, Option(metavar="FOLDER", help="For the cache.")] = None
    no_cache: Annotated[bool, Option("--no-cache", help="Judge every joint anew.")] = False
    model: options.Model = None
    precision: options.Precision = "auto"
    device: options.Device = None
    project: options.Project = None

    def __post_init__(self) -> None:
        if self.update_baseline and (self.fix or self.diff):
            fail("--update-baseline can't go with --fix or --diff.", 2)

    @property
    def task(self) -> "Task":
        if self.update_baseline:
            return "baseline"
        return "diff" if self.diff else "fix" if self.fix else "check"

    def choices(self) -> "Choices":
        from connective.checker.linter.linter import Choices

        return Choices(
            select=_names(self.select),
            ignore=_names(self.ignore),
            no_model=self.no_model,
            configuration=self.config,
            baseline=self.baseline,
            genre=self.genre,
        )


@commands.command()
@gathered
def check(flags: CheckFlags) -> None:
    """Find connectives that misfit, are missing, repeat or break a house style.

    Exits with 1 if there are any, and with 2 if a file or the settings can't be read.
    """
    from connective.checker.linter.linter import Linter

    try:
        choices, bench = flags.choices(), open_bench(flags.device, flags.project)
        cache = None if flags.no_cache else flags.cache_dir or _usual_cache(bench)
        outcomes = Linter(choices, _judges(bench, flags.model, flags.precision, cache)).run(
            flags.paths or [Path()],
            flags.task,
            flags.stdin_filename,
            lambda file: partial(progress, f"Checking {file}"),
        )
        status = _report(outcomes, flags)
    except BrokenPipeError:
        raise
    except (TsunagiError, OSError) as error:
        fail(str(error), 2)  # so that CI can tell it from a finding
    raise typer.Exit(status)


@commands.command()
def lsp(
    *,
    no_model: _NoModel = False,
    config: _Config = None,
    model: options.Model = None,
    precision: options.Precision = "auto",
    device: options.Device = None,
    project: options.Project = None,
    _stdio: Annotated[bool, Option("--stdio", hidden=True)] = True,  # which some editors add
) -> None:
    """Check texts in an editor as they are typed: a language server, on stdin and stdout."""
    require_extra("lsp", "lsp")
    from connective.checker.linter.linter import Choices
    from ui.lsp.server import serve

    bench = open_bench(device, project)
    judges = _judges(bench, model, precision, _usual_cache(bench))
    serve(Choices(no_model=no_model, configuration=config), judges, _locale_language())


def _usual_cache(bench: Workbench) -> Path:
    return bench.project.settings.home / "check-cache"


def _judges(
    bench: Workbench, model: str | None, precision: options.Precision, cache: Path | None
) -> "Judges":
    from connective.checker.judging.judge import Judges

    load, project = partial(load_predictor, bench, model, precision=precision), bench.project
    return Judges(model, load, project.registry, project.inventory_file, cache, precision)


def _report(outcomes: Iterable["Outcome"], flags: CheckFlags) -> int:
    from connective.checker.linter.reports import WRITERS, Result, Tally

    task, chosen = flags.task, flags.language
    format: Format = "json" if flags.as_json else flags.format
    # A diff or a fixed text has stdout to itself.
    tell = note if flags.diff or (flags.fix and Path("-") in (flags.paths or ())) else print
    # What programs read must not change with the machine's locale.
    language = usual = chosen or (_locale_language() if format == "text" else "en")
    held, tally = [], Tally()
    for outcome in outcomes:
        language = chosen or outcome.configuration.message_language or usual
        held.append(result := Result.of(outcome, language))
        tally.add(outcome, task)
        _write(outcome.output, outcome.encoding)
        if format in ("text", "github"):  # a line stands by itself, so it needn't wait
            for line in WRITERS[format]([held.pop()]):
                tell(line)
        for remark in result.not_checked:
            note(f"{result.file}: {remark}")
        if result.error:
            note(f"Error: {result.file}: {' '.join(result.error.splitlines())}")
    for line in WRITERS[format](held) if task != "diff" else ():
        tell(line)
    note(tally.summary(task).in_language(language))
    return tally.status


def _write(content: bytes, encoding: str) -> None:
    """Byte for byte, except to a terminal, which would obey a file's control characters."""
    if sys.stdout.isatty():
        print(content.decode(encoding, errors="replace").replace("\r\n", "\n"), end="")
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)


def _names(options: _Rules) -> list[str]:
    return ",".join(options or ()).replace(",", " ").split()


def _locale_language() -> _Language:
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), None) or locale.getlocale()[0] or ""
    return "ja" if name.lower().startswith("ja") else "en"
