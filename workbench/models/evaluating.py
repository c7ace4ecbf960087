"""Measuring one model, or two on the same pairs."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from connective.errors import Message, TsunagiError
from connective.evaluation import Evaluation, evaluate
from connective.evaluation.comparison import on_shared_pairs, report_of
from connective.formats.tables.rows import Row
from connective.inventories.asking import Asking
from connective.pairs.pair import Pair, read_pairs
from db.labels.label import TiedLabel
from pretrain.retrain.training_labels import trained_on_without_record, training_events
from workbench.bench import Workbench
from workbench.project import Project
from workbench.rights import Role, action

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor

_log = logging.getLogger(__name__)


class NoReportError(TsunagiError):
    pass


class _Cancelled(Exception):
    pass


@dataclass
class Measurement:
    """One person's latest evaluation on a server. It runs on while they reload the page."""

    models: list[str]
    report: Row | None = None  # the one before stays until this has its own
    progress: float | None = 0.0  # None once it is over
    error: Message | None = None
    is_cancelled: bool = False

    @property
    def is_running(self) -> bool:
        return self.progress is not None and not self.is_cancelled


# By project and person, and in memory alone: a report quotes pairs, which a purge must leave in
# no file. A project that is removed takes its reports with it.
_latest = WeakKeyDictionary[Project, dict[str, Measurement]]()


@action(Role.ADMIN)
def pairs_to_measure(bench: Workbench, file: Path | None) -> list[Pair]:
    """A file's labelled pairs or, without one, the stored labels outside the train split."""
    if file:
        pairs = list(read_pairs(file, labelled=True, allow_blank=True, openings=bench.inventory))
        if any(pair.connective for pair in pairs):
            return pairs
        if pairs:
            key = bench.inventory.label_key
            raise TsunagiError(
                f'No row of {file.name} has a "{key}".',
                f'{file.name} には "{key}" のある行がありません。',
            )
        raise TsunagiError(f"{file.name} holds no pairs.", f"{file.name} に文の組がありません。")
    held = (event.label for event in training_events(bench.project.store) if event.split != "train")
    if not (labels := [label for label in held if label and not isinstance(label, TiedLabel)]):
        raise TsunagiError(
            "Choose a file: no stored label is held out yet.",
            "検証用のラベルがまだありません。ファイルを指定してください。",
        )
    return [
        Pair(each.pair.first, each.pair.second, each.connective, extra)
        for each in labels
        for extra in [each.pair.extra | {"also_fits": each.also_fits}]
    ]


@action(Role.ADMIN)
def compare(
    bench: Workbench,
    models: Sequence["Predictor"],
    pairs: Sequence[Pair],
    asking: Asking,
    on_progress: Callable[[int], None],
) -> list[Evaluation]:
    """A pair that any model was trained on, or can't answer, is left out for all of them."""
    from connective.inference.pair_vectors import encoding_once

    project = bench.project
    known = set[str]()
    if until := max(project.registry.unrecorded_training(model.name)[0] for model in models):
        known = trained_on_without_record(project.store, until)
    with encoding_once() if len(models) > 1 else nullcontext():
        results = on_shared_pairs(
            [evaluate(m, pairs, asking, on_progress, known, models) for m in models]
        )
    if not results[0].pairs:
        raise TsunagiError(
            "No pair has a label that both models know.",
            "両方のモデルが扱えるラベルの文の組がありません。",
        )
    return results


@action(Role.ADMIN)
def start_measuring(
    bench: Workbench,
    file: Path | None,
    names: Sequence[str | None],
    asking: Asking,
) -> None:
    """On a server, in the background. A model with no name is the one that answers."""
    pairs, model = pairs_to_measure(bench, file), bench.project.model
    cancel_measuring(bench)
    before, answering = latest_measurement(bench), model.answering or model.live
    run = Measurement([name or answering for name in names], before.report if before else None)
    _latest.setdefault(bench.project, {})[bench.user.name] = run

    def advance(more: int) -> None:
        if run.is_cancelled:
            raise _Cancelled
        run.progress = (run.progress or 0) + more / (len(pairs) * len(names))

    def measure() -> None:
        try:
            models = [model.load(name) for name in run.models]
            report = report_of(compare(bench, models, pairs, asking, advance))
            if not run.is_cancelled:
                run.report = report | {"file": file.name if file else None}
        except _Cancelled:
            pass
        except TsunagiError as error:
            run.error = error.message
        except Exception as error:  # whatever it was, the page must not wait for ever
            _log.exception("The evaluation failed.")
            run.error = Message(f"It failed: {error}", f"評価に失敗しました: {error}")
        finally:
            run.progress = None

    threading.Thread(target=measure, daemon=True).start()


@action(Role.ADMIN)
def cancel_measuring(bench: Workbench) -> None:
    if (run := latest_measurement(bench)) and run.is_running:
        run.is_cancelled = True


@action(Role.ADMIN)
def latest_measurement(bench: Workbench) -> Measurement | None:
    run = _latest.get(bench.project, {}).get(bench.user.name)
    if run and (report := run.report) and report["file"] is None:
        for result in filter(None, [report, report.get("against")]):
            result["worst_mistakes"] = [
                row  # unless it was deleted or purged since
                for row in result["worst_mistakes"]
                if _is_stored(bench, row)
            ]
    return run


@action(Role.ADMIN)
def latest_report(bench: Workbench) -> Row:
    if (run := latest_measurement(bench)) is None or run.report is None:
        raise NoReportError(
            "There is no report yet. Press Measure on the Evaluate tab.",
            "レポートはまだありません。「評価」タブで評価してください。",
        )
    return run.report


def _is_stored(bench: Workbench, row: Row) -> bool:
    return bench.project.store.find(Pair(row["first"], row["second"], extra=row)) is not None
