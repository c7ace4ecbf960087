"""`quiz`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.formats.outputs import WORKSHEET, check_output
from connective.inventories.notes import Level
from ui.commands.common import options
from ui.commands.common.bench import open_bench
from ui.commands.common.models import load_predictor
from ui.commands.common.terminal import note, progress

commands = typer.Typer()


@commands.command()
def quiz(
    text: Annotated[Path, typer.Argument(help="Text, Markdown, HTML, LaTeX, reST or Word.")],
    *,
    out: Annotated[Path, Option("--out", "-o", help="A .html, .docx or .jsonl file.")],
    level: Annotated[
        Level | None,
        Option(case_sensitive=False, help="Only options of this JLPT level or below."),
    ] = None,
    furigana: Annotated[
        bool, Option("--furigana", help="Print readings over the kanji, in .html and .docx.")
    ] = False,
    model: options.Model = None,
    precision: options.Precision = "auto",
    device: options.Device = None,
    project: options.Project = None,
) -> None:
    """Make a multiple-choice worksheet from a text, with an answer key."""
    from connective.formats.documents.manuscript import Manuscript
    from connective.worksheets.questions import questions_from
    from connective.worksheets.sheet import Sheet
    from connective.worksheets.word import as_word
    from ui.page.worksheet import as_html
    from workbench.texts.worksheets import find_blanks

    suffix = out.suffix.lower()
    if suffix not in (".html", ".docx", ".jsonl"):
        raise TsunagiError("Name a .html, .docx or .jsonl file to write: --out sheet.html")
    check_output(out, WORKSHEET, reading=[text])
    bench = open_bench(device, project)
    with replacing(out) as draft:
        blanks = find_blanks(bench, Manuscript.read(text), level)
        predictor = load_predictor(bench, model, precision=precision)
        with progress("Judging the blanks", len(blanks)) as advance:
            predictions = predictor.ask((blank.pair for blank in blanks), on_progress=advance)
            questions = questions_from(blanks, predictions)
        if suffix == ".jsonl":
            rows = (question.as_row(number) for number, question in enumerate(questions, 1))
            content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
        else:
            sheet = Sheet.of(questions, text.name, level, furigana)
            content = as_word(sheet) if suffix == ".docx" else as_html(sheet).encode()
        draft.write_bytes(content)
    note(f"Wrote {out}. Questions: {len(questions):,}, from {len(blanks):,} possible blanks.")
