"""`predict` and `evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from connective.errors import TsunagiError
from connective.files import replacing
from connective.inventory import load_inventory
from connective.pairs import read_pairs
from connective.settings import Settings
from connective.text import check_sentences
from ui.commands import options
from ui.commands.terminal import progress, show_json

commands = typer.Typer()


@commands.command()
def predict(
    first: Annotated[str | None, typer.Argument(help="The first sentence.")] = None,
    second: Annotated[str | None, typer.Argument(help="The second sentence.")] = None,
    *,
    file: Annotated[Path | None, typer.Option(help="Pairs; prints a JSON line for each.")] = None,
    as_json: options.Json = False,
    model: options.Model = None,
    inventory: options.Inventory = "paper",
    prior: options.Prior = "natural",
    precision: options.Precision = "auto",
    template: options.Template = None,
) -> None:
    """Show how likely each connective is between two sentences."""
    # Input is checked first, since loading a model takes seconds.
    if file and first is None:
        total = sum(1 for _ in read_pairs(file, openings=load_inventory(Settings())))
    elif first is not None and second is not None and not file:
        check_sentences(first, second)
    else:
        raise TsunagiError("Give either two sentences, or --file PAIRS.")
    from connective import Predictor
    from ui.commands.reports import show_prediction

    predictor = Predictor.load(model, precision=precision, template=template)
    if file:
        with progress("Predicting", total) as advance:
            for prediction in predictor.predict_many(read_pairs(file), inventory, prior, advance):
                show_json(prediction.as_row())
    elif as_json:
        show_json(predictor.predict(str(first), str(second), inventory, prior).as_row())
    else:
        show_prediction(predictor.predict(str(first), str(second), inventory, prior))


@commands.command()
def evaluate(
    pairs: Annotated[Path, typer.Argument(help="Labelled pairs.")],
    *,
    as_json: options.Json = False,
    model: options.Model = None,
    against: Annotated[str | None, typer.Option(help="A second model, to set beside it.")] = None,
    html: Annotated[
        Path | None, typer.Option(help="Also write the report with its charts.")
    ] = None,
    inventory: options.Inventory = "paper",
    prior: options.Prior = "natural",
    precision: options.Precision = "auto",
    template: options.Template = None,
) -> None:
    """Measure a model on labelled pairs."""
    if html and not html.parent.is_dir():
        raise TsunagiError(f"Can't write {html}: the folder {html.parent} doesn't exist.")
    labelled = list(read_pairs(pairs, labelled=True, openings=load_inventory(Settings())))
    from connective import Predictor, evaluation
    from ui.commands.reports import show_evaluations
    from ui.rendering import render_document

    results = []
    for name in [model, against] if against else [model]:
        predictor = Predictor.load(name, precision=precision, template=template)
        with progress("Evaluating", len(labelled)) as advance:
            results.append(evaluation.evaluate(predictor, labelled, inventory, prior, advance))
    if as_json:
        show_json(results[0].as_row() | ({"against": results[1].as_row()} if against else {}))
    else:
        show_evaluations(results)
    if html:
        report = render_document("evaluation", results=[result.as_row() for result in results])
        with replacing(html) as draft:
            draft.write_text(report, encoding="utf-8")
