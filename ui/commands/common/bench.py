"""The workbench of a command."""

from contextlib import suppress
from typing import Any

from connective.errors import TsunagiError
from connective.runtime.settings import Settings
from ui.commands.common.terminal import note
from workbench.bench import Workbench
from workbench.labels.renaming import stranded_votes


def settings_with(**options: Any) -> Settings:
    """An option that was given takes the place of its environment variable."""
    return Settings(**{name: value for name, value in options.items() if value is not None})


def open_bench(device: str | None = None, project: str | None = None) -> Workbench:
    bench = Workbench.for_operator(settings_with(device=device, project=project))
    with suppress(TsunagiError, OSError):  # the command reports what it can't open
        if message := stranded_votes(bench):
            note(message.en)
    return bench
