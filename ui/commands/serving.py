"""`tsunagi` with no command serves the page."""

from typing import Annotated

import typer

from connective.errors import TsunagiError
from ui.commands.common import options
from ui.commands.common.bench import settings_with


def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 7860,
    model: options.Model = None,
    device: options.Device = None,
    no_login: Annotated[
        bool, typer.Option("--no-login", help="Serve beyond this machine without accounts.")
    ] = False,
    project: options.Project = None,
) -> None:
    """Tell which connective joins two Japanese sentences. With no command, serve the page."""
    if context.invoked_subcommand is None:
        from ui.http.server import serve_page

        serve_page(settings_with(device=device, project=project), host, port, model, no_login)
    elif option := "--model" if model else "--device" if device else "--project" if project else "":
        raise TsunagiError(
            f"Put {option} after the command: {context.invoked_subcommand} {option} …"
        )
