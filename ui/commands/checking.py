"""`check`."""

from pathlib import Path
from typing import Annotated

import typer

from connective.errors import TsunagiError
from ui.commands.common import options
from ui.commands.common.bench import open_bench
from ui.commands.common.models import load_predictor
from ui.commands.common.terminal import fail, note, progress, show_json
from workbench.bench import Workbench

commands = typer.Typer()


@commands.command()
def check(
    files: Annotated[list[Path], typer.Argument(help="Plain text, Markdown or .docx.")],
    *,
    as_json: options.Json = False,
    model: options.Model = None,
    precision: options.Precision = "auto",
    device: options.Device = None,
) -> None:
    """Find connectives that misfit, are missing or repeat. Exits with 1 if there are any."""
    try:
        findings = _report(open_bench(device), files, as_json, model, precision)
    except (TsunagiError, OSError) as error:
        fail(str(error), 2)  # so that CI can tell it from a finding
    if findings:
        raise typer.Exit(1)


def _report(
    bench: Workbench,
    files: list[Path],
    as_json: bool,
    model: str | None,
    precision: options.Precision,
) -> int:
    from connective.checker import checking
    from connective.formats.documents.manuscript import Manuscript

    manuscripts = {file: Manuscript.read(file) for file in files}
    inventory = bench.inventory
    total = sum(1 for text in manuscripts.values() for _ in checking.joints_of(text, inventory))
    predictor, rows = load_predictor(bench, model, precision=precision), []
    with progress("Checking", total) as advance:
        for file, manuscript in manuscripts.items():
            for finding in checking.check(predictor, manuscript, advance):
                line, column = manuscript.place_of(finding.start)
                rows.append(
                    {"file": str(file), "line": line, "column": column, "kind": finding.kind}
                    | {"written": finding.written, "suggestions": list(finding.suggestions)}
                    | {"message": finding.message.en}
                )
    if as_json:
        show_json(rows)
    else:
        for row in rows:
            print("{file}:{line}:{column}: {kind}: {message}".format_map(row))
    note(f"Joints checked: {total:,}. Findings: {len(rows):,}.")
    return len(rows)
