"""How every command talks: results on stdout, progress on stderr, a mistake as one line."""

import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, NoReturn, TextIO

import typer
from rich.console import Console, Group
from rich.progress import MofNCompleteColumn, Progress
from rich.segment import Segment, Segments
from rich.table import Table

from connective.errors import TsunagiError
from pretrain.training.stages import OnStage, Stage

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _printable(text: str) -> str:
    """A terminal obeys control characters. They are spelt as JSON does, so JSON stays valid."""
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


class _PlainOutput:
    """Stands in for stdout, so that no command can print a user's escape sequence."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.stream.write(_printable(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def run(commands: typer.Typer) -> NoReturn:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with redirect_stdout(_PlainOutput(sys.stdout)):
            sys.exit(commands(prog_name="tsunagi", standalone_mode=False))
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except typer.TyperException as error:
        fail(error.format_message(), 2)
    except (TsunagiError, OSError) as error:
        fail(str(error), 1)


def fail(cause: str, status: int) -> NoReturn:
    note(f"Error: {' '.join(cause.splitlines())}")
    sys.exit(status)


def note(line: str) -> None:
    print(_printable(line), file=sys.stderr)


def show(*renderables: Any) -> None:
    # Markup is off, so that a user's [bold] stays text.
    stream = getattr(sys.stdout, "stream", sys.stdout)  # our own colours are escapes too
    console = Console(file=stream, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    parts = console.render(Group(*renderables))
    console.print(
        Segments(Segment(_printable(text), style) for text, style, _ in parts), crop=False
    )


def show_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False))


def table(*headers: str) -> Table:
    return Table(*headers, box=None, pad_edge=False, show_header=any(headers))


@contextmanager
def stages() -> Iterator[OnStage]:
    with _progress_bar() as draw:

        def on_stage(stage: Stage, done: int, total: int, subject: str = "") -> None:
            draw(f"{stage.caption.en} ({subject})" if subject else stage.caption.en, done, total)

        yield on_stage


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A progress bar for the stage in hand. Away from a terminal, a line at each tenth."""
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    console = Console(stderr=True)
    hidden = not console.is_terminal
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=hidden
    ) as bar:
        task, last = bar.add_task(""), ("", -1)

        def on_stage(stage: str, done: int, total: int) -> None:
            nonlocal last
            if stage != last[0]:
                bar.reset(task, description=stage, total=total)
            bar.update(task, completed=done)
            tenth = 10 * done // max(total, 1)
            if hidden and (stage, tenth) != last:
                note(f"{stage}: {done:,} of {total:,}")
            last = stage, tenth

        yield on_stage


@contextmanager
def progress(stage: str, total: int) -> Iterator[Callable[[int], None]]:
    with _progress_bar() as on_stage:
        done = 0

        def advance(more: int) -> None:
            nonlocal done
            done += more
            on_stage(stage, done, total)

        advance(0)
        yield advance
