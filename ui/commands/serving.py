"""`tsunagi` with no command serves the page."""

from typing import Annotated

import typer

from connective.errors import TsunagiError
from connective.runtime.settings import ServerSettings, tsunagi_version
from ui.commands.common import options
from ui.commands.common.bench import settings_with


def serve(
    context: typer.Context,
    host: Annotated[
        str | None, typer.Option(help="The address to listen on. Left out: 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The port to listen on. Left out: 7860.")
    ] = None,
    root_path: Annotated[
        str | None, typer.Option(metavar="PATH", help="The sub-path that a proxy serves it at.")
    ] = None,
    model: options.Model = None,
    device: options.Device = None,
    no_login: Annotated[
        bool,
        typer.Option("--no-login", help="Serve a network or a proxy without accounts."),
    ] = False,
    demo: Annotated[
        bool, typer.Option("--demo", help="Let visitors without an account predict and check.")
    ] = False,
    project: options.Project = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Tell which connective joins two Japanese sentences. With no command, serve the page."""
    if version:
        print(f"tsunagi {tsunagi_version()}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        server = ServerSettings.read(host=host, port=port, root_path=root_path, demo=demo or None)
        from ui.http.server import serve_page

        serve_page(settings_with(device=device, project=project), server, model, no_login)
    elif option := "--model" if model else "--device" if device else "--project" if project else "":
        raise TsunagiError(
            f"Put {option} after the command: {context.invoked_subcommand} {option} …"
        )
