"""Predictions and evaluations, laid out for a terminal."""

from itertools import islice

from rich.text import Text

from connective.evaluation import FIGURE_NAMES, Evaluation, Tally
from connective.prediction import Prediction
from ui.commands.terminal import show, table
from ui.phrases import CUT, colour_of, headline, written_rank

_BARS = 21
_BAR_CELLS = 30


def show_prediction(prediction: Prediction) -> None:
    show(prediction.joined)
    show(headline(prediction).en + "\n")
    bars = table("", "", "", "")
    for word, probability in islice(prediction.bars.items(), _BARS):
        group = prediction.inventory.group_of(word)
        bar = Text("█" * round(probability * _BAR_CELLS), style=colour_of(group))
        bars.add_row(word, group, f"{probability:6.1%}", bar)
    show(bars)
    show(
        "\n" + "  ".join(f"{group} {p:.0%}" for group, p in prediction.groups.items() if p >= 0.005)
    )
    if prediction.no_connective is not None:
        show(f"No connective needed: {prediction.no_connective:.0%}")
    if prediction.written:
        show(written_rank(prediction).en)
    if prediction.was_cut:
        show(CUT.en)


def show_evaluations(results: list[Evaluation]) -> None:
    first = results[0]
    show(f"{len(first.pairs):,} pairs, {first.inventory.name} inventory, {first.prior} prior")
    if first.skipped:
        labels = ", ".join(f"{word} {count:,}" for word, count in first.skipped.items())
        show(f"Skipped, since their labels are not among the candidates: {labels}")
    summary = table("(95% interval)", *(result.model for result in results))
    for figure, name in FIGURE_NAMES.items():
        cells = ((result.figures()[figure], *result.intervals[figure]) for result in results)
        summary.add_row(name.en, *("{:.3f} ({:.3f}-{:.3f})".format(*cell) for cell in cells))
    summary.add_row(
        "Always the commonest group", *(f"{r.majority_group_accuracy:.3f}" for r in results)
    )
    show("", summary)
    for result in results:
        _show_tallies(f"{result.model}, by connective", result.by_connective())
        _show_tallies(f"{result.model}, by the top connective's group", result.by_group())
        _show_sources(result)
        show(f"\n{result.model}, worst mistakes")
        for row in result.worst_mistakes():
            show("{first}〔{connective} {probability:.1%}, not {answer}〕{second}".format_map(row))


def _show_tallies(title: str, tallies: list[Tally]) -> None:
    rows = table("", "Hits", "Pairs", "Taken for")
    for tally in tallies:
        confusions = ", ".join(f"{name} {count}" for name, count in tally.confusions)
        rows.add_row(tally.name, str(tally.hits), str(tally.pairs), confusions)
    show(f"\n{title}", rows)


def _show_sources(result: Evaluation) -> None:
    shown = "accuracy", "macro_accuracy", "top3", "group_accuracy"
    rows = table("", "Pairs", *(FIGURE_NAMES[figure].en for figure in shown))
    for source, figures in result.by_source().items():
        rows.add_row(source, str(figures["pairs"]), *(f"{figures[name]:.3f}" for name in shown))
    if rows.row_count:
        show(f"\n{result.model}, by source", rows)
