"""Give a command with many flags one typed value, in place of a parameter for each."""

from collections.abc import Callable
from inspect import signature
from typing import Any, get_type_hints


def gathered(command: Callable[[Any], None]) -> Callable[..., None]:
    """The command's `flags` is a dataclass, whose fields Typer then reads as its parameters."""
    flags = get_type_hints(command)["flags"]

    def run(**given: Any) -> None:
        command(flags(**given))

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = flags.__annotations__
    run.__dict__["__signature__"] = signature(flags)
    return run
