"""`predict` and `evaluate`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from connective.errors import TsunagiError
from connective.exercises.reading import parse_pair_or_exercise, read_exercise, typed_pair
from connective.formats.files import replacing
from connective.formats.outputs import REPORT, check_output
from connective.inventories.asking import USUAL, Asking
from connective.pairs.pair import read_pairs
from ui.commands.common import options
from ui.commands.common.bench import open_bench
from ui.commands.common.models import load_predictor
from ui.commands.common.terminal import progress, show_json
from workbench.models import predicting

commands = typer.Typer()


@commands.command()
def predict(
    first: Annotated[
        str | None, typer.Argument(help="The first sentence, or a whole exercise.")
    ] = None,
    second: Annotated[str | None, typer.Argument(help="The second sentence.")] = None,
    *,
    file: Annotated[Path | None, typer.Option(help="Pairs; prints a JSON line for each.")] = None,
    as_json: options.Json = False,
    model: options.Model = None,
    inventory: options.Inventory = USUAL.inventory,
    candidates: options.Candidates = None,
    prior: options.Prior = USUAL.prior,
    precision: options.Precision = "auto",
    device: options.Device = None,
    template: options.Template = None,
    project: options.Project = None,
) -> None:
    """Show how likely each connective is between two sentences."""
    # Input is checked first, since loading a model takes seconds.
    bench = open_bench(device, project)
    asking = Asking.checked(bench.inventory, inventory, prior, candidates)
    read = partial(read_pairs, openings=bench.inventory, parse=parse_pair_or_exercise)
    if file and first is None:
        total = sum(1 for _ in read(file))
    elif (
        first is not None
        and not file
        and (second is not None or read_exercise(first, "", asking.candidates))
    ):
        pair = typed_pair(first, second or "", asking.candidates)
    else:
        raise TsunagiError("Give two sentences, an exercise with a blank, or --file PAIRS.")
    from ui.commands.common.reports import show_prediction

    # With no --model, `compact` answers if the live one can't be downloaded, and says so.
    predictor = predicting.load_predictor(bench, model, precision, template)
    if file:
        with progress("Predicting", total) as advance:
            for prediction in predictor.ask(read(file), asking, advance):
                show_json(prediction.as_row())
        return
    [prediction] = predictor.ask([pair], asking)
    if as_json:
        show_json(prediction.as_row())
    else:
        show_prediction(prediction, prior)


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
    inventory: options.Inventory = USUAL.inventory,
    candidates: options.Candidates = None,
    prior: options.Prior = USUAL.prior,
    precision: options.Precision = "auto",
    device: options.Device = None,
    template: options.Template = None,
    project: options.Project = None,
) -> None:
    """Measure a model on labelled pairs."""
    if html and not html.parent.is_dir():
        raise TsunagiError(f"Can't write {html}: the folder {html.parent} doesn't exist.")
    if html:
        check_output(html, REPORT, reading=[pairs])
    bench = open_bench(device, project)
    asking = Asking.checked(bench.inventory, inventory, prior, candidates)
    from connective.evaluation.comparison import report_of
    from ui.commands.common.reports import show_report
    from ui.page.rendering import render_document
    from workbench.models.evaluating import compare, pairs_to_measure

    labelled = pairs_to_measure(bench, pairs)
    models = [load_predictor(bench, model, precision=precision, template=template)]
    if against:
        models.append(
            load_predictor(bench, against, precision=precision, template=template, reuse=models[0])
        )
    with progress("Evaluating", len(labelled) * len(models)) as advance:
        results = compare(bench, models, labelled, asking, advance)
    report = report_of(results) | {"file": pairs.name}
    if as_json:
        show_json(report)
    else:
        show_report(report)
    if html:
        with replacing(html) as draft:
            draft.write_text(render_document("evaluation", report=report), encoding="utf-8")
