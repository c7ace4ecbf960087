"""A job's process: `python -m pretrain.jobs.worker JOB`. What it logs is the job's log."""

import logging
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from connective.errors import BusyError, DownloadError, Message, TsunagiError, joined
from connective.inference.versions.registry import COMPACT, DEFAULT, Registry
from connective.settings import Settings
from db.database import Database
from db.jobs import HOPELESS, PRETRAIN, JobEnded, JobStore, finish
from db.labels.store import LabelStore
from db.schema import JobRow
from pretrain.jobs.launching import move_off_stand_in, resume_waiting, start_fine_tuning
from pretrain.jobs.runs import Runs
from pretrain.retrain.training_labels import training_events
from pretrain.retrain.verdict import (
    on_corrections,
    on_gain,
    on_other_answers,
    refusal,
    went_live,
)
from pretrain.training.stages import Stage

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor
    from connective.inference.versions.version import Version

_log = logging.getLogger("job")
_REPORT_EVERY = 0.3  # seconds
_NAMED_PAIRS = 5
_CHECKPOINT_SECONDS = 20  # the most that a pause loses


class _Reporter:
    """Puts a job's progress in the database, which is also how the job hears of a cancel."""

    def __init__(self, jobs: JobStore, job_id: int) -> None:
        self._jobs, self._job_id = jobs, job_id
        self._stage, self._reported_at = Stage.STARTING, 0.0
        self._losses: list[float] = []

    def report(self, stage: Stage, progress: float) -> None:
        if stage != self._stage:
            _log.info(stage.caption.en)
        elif progress < 1 and time.monotonic() - self._reported_at < _REPORT_EVERY:
            return
        self._stage, self._reported_at = stage, time.monotonic()
        with self._jobs.changing(self._job_id) as job:
            job.stage, job.progress, job.losses = stage, progress, list(self._losses)

    def on_step(self, done: int, steps: int, loss: float) -> None:
        self._losses.append(round(loss, 4))
        self.report(Stage.TRAINING, done / steps)

    def on_stage(self, stage: Stage, done: int, total: int, _subject: str = "") -> None:
        self.report(stage, done / total)


def run(database: Database, job_id: int) -> None:
    """Each kind imports its trainer once the job shows as running, since that takes seconds."""
    jobs = JobStore(database)
    reporter = _Reporter(jobs, job_id)
    reporter.report(Stage.LOADING, 0)
    job = jobs.get(job_id)
    {"retrain": _retrain, PRETRAIN: _pretrain, "fine_tune": _fine_tune}[job.kind](
        jobs, job, reporter
    )


def _retrain(jobs: JobStore, job: JobRow, reporter: _Reporter) -> None:
    registry = Registry(jobs.database.settings)
    from pretrain.retrain.learning import retrain

    start, stamp = job.options["model"], registry.stamp()
    events = training_events(LabelStore(jobs.database))
    _log.info(f"{len(events):,} labels, starting from {start}")
    read = 0

    def on_progress(more: int) -> None:
        nonlocal read
        read += more
        reporter.report(Stage.ENCODING, read / len(events))

    if job.options["stand_in"]:
        predictor = _load(COMPACT, jobs.database.settings, named=True)
    else:
        predictor = _load(start, jobs.database.settings, named=job.options["named"])
    version, verdict, corrections = retrain(predictor, events, on_progress, reporter.on_step)
    version.notes["root"] = registry.root_of(predictor.name)
    if awaited := start if predictor.name != start else registry.awaited_by(start):
        version.notes["stands_in_for"] = awaited
    live = job.options["live"]
    # Moving to the default is asked for by name. Any other start may be weaker than the live one.
    is_move = registry.root_of(predictor.name) == DEFAULT or start == registry.awaited_by(live)
    objections = [] if is_move else _not_compared(registry, predictor.name, live)
    news = joined(on_corrections(corrections), on_other_answers(verdict))
    _conclude(jobs, job, version, stamp, objections, news, corrections.not_leading)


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
        device=jobs.database.settings.device,
    )
    with jobs.changing(job.id) as row:
        finish(row, "finished", Message("Pretrained.", "事前学習が終わりました。"))
    with suppress(BusyError):  # then the page offers it
        start_fine_tuning(jobs.database, name, job.options.get("served"))


def _fine_tune(jobs: JobStore, job: JobRow, reporter: _Reporter) -> None:
    from pretrain.retrain.fine_tune import fine_tune

    settings, name = jobs.database.settings, job.options["run"]
    runs, stamp = Runs(settings), Registry(settings).stamp()
    record, live = runs.record(name), _load(job.options["live"], settings, named=False)
    version, verdict = fine_tune(
        record,
        runs.text(name),
        runs.unread(name),
        live,
        training_events(LabelStore(jobs.database)),
        reporter.on_stage,
    )
    version.notes["parent"] = name
    not_compared = _not_compared(Registry(settings), live.name, job.options["live"])
    objections = [*verdict.objections, *not_compared]
    gain = on_gain(verdict.scores)
    objections = [*objections, gain] if objections else []
    _conclude(jobs, job, version, stamp, objections, gain)
    shutil.rmtree(record.work)


def _load(name: str, settings: Settings, *, named: bool) -> "Predictor":
    """Unless the user named it, the live version may be stood in for, as it is on the page."""
    from connective.inference.predictor import Predictor

    is_exact = named or name != Registry(settings).live()
    return Predictor.load(name if is_exact else None, settings=settings)


def _conclude(
    jobs: JobStore,
    job: JobRow,
    version: "Version",
    stamp: object,
    objections: list[Message],
    news: Message,
    not_leading: Sequence[int] = (),
) -> None:
    """Store the version, and activate it if nothing speaks against that."""
    registry = Registry(jobs.database.settings)
    _log.info(", ".join(f"{name} {score:.4g}" for name, score in version.notes["scores"].items()))
    if registry.stamp() != stamp:
        objections = [*objections, _OVERTAKEN]
    with jobs.changing(job.id) as job:
        folder = registry.next_folder()
        version.save(folder)
        job.version = folder.name
        if objections:
            finish(job, "rejected", refusal(folder.name, objections))
        else:
            registry.activate(folder.name, in_place_of=job.options["live"])
            # By number, so that a purged pair's text is not left in a job.
            job.options = job.options | {"not_leading": not_leading[:_NAMED_PAIRS]}
            finish(job, "passed", joined(went_live(folder.name), news))
        _log.info(job.outcome_en)


_OVERTAKEN = Message(
    "Another model was activated while it trained.", "学習中に別のモデルへ切り替えられました。"
)


def _not_compared(registry: Registry, start: str, live: str) -> list[Message]:
    """The objection, if there is one, to replacing a user's version that the gate never saw."""
    if live == start or live not in registry.stored():
        return []
    en = f"It was compared with {start}, and your live {live} may be better."
    return [Message(en, f"比べた相手は {start} で、使用中の {live} のほうが良いかもしれません。")]


def main(job_id: int) -> None:
    database = Database(Settings())
    try:
        run(database, job_id)
    except JobEnded:
        return
    except TsunagiError as error:
        would_recur = JobStore(database).get(job_id).kind == PRETRAIN
        would_recur = would_recur and not isinstance(error, DownloadError)
        _fail(database, job_id, error.message, HOPELESS if would_recur else "failed")
    except Exception as error:  # whatever it was, the job must not seem to be running
        _log.exception("The job failed.")
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        _fail(
            database,
            job_id,
            Message(f"Training failed ({cause}).", f"学習に失敗しました（{cause}）。"),
        )
    # The download may have ended while this job was training on the stand-in.
    registry, version = Registry(database.settings), JobStore(database).get(job_id).version
    if version == registry.live():
        move_off_stand_in(database)
    resume_waiting(database)


def _fail(database: Database, job_id: int, outcome: Message, state: str = "failed") -> None:
    _log.info(outcome.en)
    with suppress(JobEnded), JobStore(database).changing(job_id) as job:
        finish(job, state, outcome)


if __name__ == "__main__":
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    _log.setLevel(logging.INFO)
    main(int(sys.argv[1]))
