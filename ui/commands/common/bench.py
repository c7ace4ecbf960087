"""The workbench of a command."""

from typing import Any

from connective.settings import Settings
from workbench.bench import Workbench


def settings_with(**options: Any) -> Settings:
    """An option that was given takes the place of its environment variable."""
    return Settings(**{name: value for name, value in options.items() if value is not None})


def open_bench(device: str | None = None, project: str | None = None) -> Workbench:
    return Workbench.for_operator(settings_with(device=device, project=project))
