"""The entry point. `python app.py ARGS` is the same as `tsunagi ARGS`."""

import atexit
import gc
import os

import typer

from connective.inference.encoders.cores import limit_threads
from ui.commands import (
    checking,
    experiments,
    inventory,
    labels,
    mining,
    predicting,
    pretraining,
    projects,
    serving,
    training,
    users,
    worksheets,
)
from ui.commands.common.terminal import run

commands = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
commands.callback(invoke_without_command=True)(serving.serve)
for group in predicting, checking, worksheets, labels, training, mining, experiments, pretraining:
    commands.add_typer(group.commands)
commands.add_typer(inventory.commands, name="connectives")
commands.add_typer(projects.commands, name="project")
commands.add_typer(users.commands, name="user")


def main() -> None:
    # Or the hub's client calls home even for a model that is already here.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    gc.set_threshold(50_000)  # at 700, collecting while libraries load adds seconds to a start
    atexit.register(gc.freeze)  # or the exit searches every one of their objects for cycles
    limit_threads()
    run(commands)


if __name__ == "__main__":
    main()
