"""A job's process: `python -m pretrain.worker JOB`. What it prints is the job's log."""

import shutil
import sys
import time
import traceback
from contextlib import suppress
from typing import TYPE_CHECKING

from connective.errors import Message, TsunagiError
from connective.registry import Registry
from connective.settings import Settings
from db.database import Database
from db.jobs import PRETRAIN, JobEnded, JobStore, finish
from db.schema import JobRow
from db.store import LabelStore
from pretrain.jobs import resume_after
from pretrain.readiness import MAX_LABELS
from pretrain.runs import Runs

if TYPE_CHECKING:
    from connective.predictor import Predictor
    from connective.version import Version
    from pretrain.gate import Verdict

_REPORT_EVERY = 0.3  # seconds
_CHECKPOINT_SECONDS = 20  # the most that a pause loses


class _Reporter:
    """Puts a job's progress in the database, which is also how the job hears of a cancel."""

    def __init__(self, jobs: JobStore, job_id: int) -> None:
        self._jobs, self._job_id = jobs, job_id
        self._stage, self._reported_at = "", 0.0
        self._losses: list[float] = []

    def report(self, stage: str, progress: float) -> None:
        if stage != self._stage:
            _log(stage.capitalize())
        elif progress < 1 and time.monotonic() - self._reported_at < _REPORT_EVERY:
            return
        self._stage, self._reported_at = stage, time.monotonic()
        with self._jobs.changing(self._job_id) as job:
            job.stage, job.progress, job.losses = stage, progress, list(self._losses)

    def on_step(self, done: int, steps: int, loss: float) -> None:
        self._losses.append(round(loss, 4))
        self.report("training", done / steps)

    def on_stage(self, stage: str, done: int, total: int) -> None:
        self.report(stage.split()[0].lower(), done / total)


def run(database: Database, job_id: int) -> None:
    """Each kind imports its trainer once the job shows as running, since that takes seconds."""
    jobs = JobStore(database)
    reporter = _Reporter(jobs, job_id)
    reporter.report("loading", 0)
    job = jobs.get(job_id)
    {"retrain": _retrain, PRETRAIN: _pretrain, "fine_tune": _fine_tune}[job.kind](
        jobs, job, reporter
    )


def _retrain(jobs: JobStore, job: JobRow, reporter: _Reporter) -> None:
    registry = Registry(jobs.database.settings)
    from pretrain.retrain import retrain

    start, stamp = job.options["model"], registry.stamp()
    entries = LabelStore(jobs.database).newest(MAX_LABELS)
    _log(f"{len(entries):,} labels, starting from {start}")
    read = 0

    def on_progress(more: int) -> None:
        nonlocal read
        read += more
        reporter.report("reading", read / len(entries))

    predictor = _load(start, jobs.database.settings, named=job.options.get("named", True))
    version, verdict = retrain(predictor, entries, on_progress, reporter.on_step)
    _conclude(jobs, job, version, verdict, predictor.name, stamp)


def _pretrain(jobs: JobStore, job: JobRow, reporter: _Reporter) -> None:
    from pretrain.electra.run import pretrain

    runs, name = Runs(jobs.database.settings), job.options["run"]
    record = runs.record(name)
    pretrain(
        [runs.text(name)],
        record.recipe,
        record.folder,
        reporter.on_stage,
        checkpoint_seconds=_CHECKPOINT_SECONDS,
    )
    with jobs.changing(job.id) as row:
        finish(row, "finished", Message("Pretrained.", "事前学習が終わりました。"))


def _fine_tune(jobs: JobStore, job: JobRow, reporter: _Reporter) -> None:
    from pretrain.fine_tune import fine_tune

    settings, name = jobs.database.settings, job.options["run"]
    runs, stamp = Runs(settings), Registry(settings).stamp()
    record, live = runs.record(name), _load(job.options["live"], settings, named=False)
    version, verdict = fine_tune(
        record.folder,
        runs.text(name),
        live,
        LabelStore(jobs.database).newest(MAX_LABELS),
        record.work / "fine-tuning",
        reporter.on_stage,
    )
    version.notes["parent"] = name
    _conclude(jobs, job, version, verdict, live.name, stamp)
    shutil.rmtree(record.work / "fine-tuning")


def _load(name: str, settings: Settings, *, named: bool) -> "Predictor":
    """Unless the user named it, the live version may be stood in for, as it is on the page."""
    from connective.predictor import Predictor

    is_exact = named or name != Registry(settings).live()
    return Predictor.load(name if is_exact else None, settings=settings)


def _conclude(
    jobs: JobStore, job: JobRow, version: "Version", verdict: "Verdict", against: str, stamp: object
) -> None:
    """Store the candidate, and activate it if nothing speaks against that."""
    registry = Registry(jobs.database.settings)
    _log(", ".join(f"{name} {score:.4g}" for name, score in verdict.scores.items()))
    live, objections = job.options["live"], [*verdict.objections]
    if live != against and live in registry.stored():
        objections.append(_not_compared(against, live))
    if registry.stamp() != stamp:
        objections.append(_OVERTAKEN)
    with jobs.changing(job.id) as job:
        folder = registry.next_folder()
        version.save(folder)
        job.version = folder.name
        if objections:
            finish(job, "rejected", _refusal(folder.name, objections))
        else:
            registry.activate(folder.name, in_place_of=live)
            finish(job, "passed", _success(folder.name, against, verdict.scores))
        _log(job.outcome_en)


_OVERTAKEN = Message(
    "Another model was activated while it trained.", "学習中に別のモデルへ切り替えられました。"
)


def _not_compared(start: str, live: str) -> Message:
    return Message(
        f"It was compared with {start}, and your live {live} may be better.",
        f"比べた相手は {start} で、使用中の {live} のほうが良いかもしれません。",
    )


def _success(name: str, start: str, scores: dict[str, float]) -> Message:
    accuracy = f"{scores['live_accuracy']:.0%} → {scores['accuracy']:.0%}"
    loss = f"{scores['live_loss']:.2f} → {scores['loss']:.2f}"
    count = f"{scores['held_out']:,.0f}"
    return Message(
        f"{name} passed and went live. Against {start}, on {count} held-out labels: "
        f"accuracy {accuracy}, loss {loss}.",
        f"{name} に切り替えました。学習に使っていないラベル{count}件で {start} と比べ、"
        f"正解率 {accuracy}、損失 {loss}。",
    )


def _refusal(name: str, objections: list[Message]) -> Message:
    en, ja = zip(*objections, strict=True)
    return Message(
        f"{name} did not go live. {' '.join(en)} You can still activate it.",
        f"{name} には切り替えませんでした。{''.join(ja)}手動で切り替えることもできます。",
    )


def _log(line: str) -> None:
    print(time.strftime("%H:%M:%S", time.gmtime()), line)


def main(job_id: int) -> None:
    database = Database(Settings())
    try:
        run(database, job_id)
    except JobEnded:
        return
    except TsunagiError as error:
        _fail(database, job_id, error.message)
    except Exception as error:  # whatever it was, the job must not seem to be running
        traceback.print_exc()
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        _fail(
            database,
            job_id,
            Message(f"Training failed ({cause}).", f"学習に失敗しました（{cause}）。"),
        )
    resume_after(database, job_id)


def _fail(database: Database, job_id: int, outcome: Message) -> None:
    _log(outcome.en)
    with suppress(JobEnded), JobStore(database).changing(job_id) as job:
        finish(job, "failed", outcome)


if __name__ == "__main__":
    main(int(sys.argv[1]))
