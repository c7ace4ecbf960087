"""A Retrain job's process: `python -m pretrain.worker JOB`. What it prints is the job's log."""

import sys
import time
import traceback
from contextlib import suppress

from connective.errors import Message, TsunagiError
from connective.registry import Registry
from connective.settings import Settings
from db.database import Database
from db.jobs import JobEnded, JobStore, finish
from db.store import LabelStore

_REPORT_EVERY = 0.3  # seconds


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


def run(database: Database, job_id: int) -> None:
    jobs, registry = JobStore(database), Registry(database.settings)
    reporter = _Reporter(jobs, job_id)
    reporter.report("loading", 0)
    # Imported once the job shows as running: it takes seconds.
    from connective.predictor import Predictor
    from pretrain.retrain import retrain

    options, stamp = jobs.get(job_id).options, registry.stamp()
    start, live = options["model"], options["live"]
    entries = list(LabelStore(database).current())
    _log(f"{len(entries):,} labels, starting from {start}")
    read = 0

    def on_progress(more: int) -> None:
        nonlocal read
        read += more
        reporter.report("reading", read / len(entries))

    predictor = Predictor.load(start, settings=database.settings)
    version, verdict = retrain(predictor, entries, on_progress, reporter.on_step)
    _log(", ".join(f"{name} {score:.4g}" for name, score in verdict.scores.items()))
    objections = verdict.objections + ([_OVERTAKEN] if registry.stamp() != stamp else [])
    if live != start and live in registry.stored():
        objections.append(_not_compared(start, live))

    with jobs.changing(job_id) as job:
        folder = registry.next_folder()
        version.save(folder)
        job.version = folder.name
        if objections:
            finish(job, "rejected", _refusal(folder.name, objections))
        else:
            registry.activate(folder.name, in_place_of=live)
            finish(job, "passed", _success(folder.name, start, verdict.scores))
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
        return
    except JobEnded:
        return
    except TsunagiError as error:
        outcome = error.message
    except Exception as error:  # whatever it was, the job must not seem to be running
        traceback.print_exc()
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        outcome = Message(f"Training failed ({cause}).", f"学習に失敗しました（{cause}）。")
    _log(outcome.en)
    with suppress(JobEnded), JobStore(database).changing(job_id) as job:
        finish(job, "failed", outcome)


if __name__ == "__main__":
    main(int(sys.argv[1]))
