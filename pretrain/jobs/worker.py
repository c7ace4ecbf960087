"""A job's process: `python -m pretrain.jobs.worker JOB`. What it logs is the job's log."""

import logging
import shutil
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from connective.errors import BusyError, DownloadError, Message, TsunagiError, joined
from connective.inference.encoders.download import download, needs_download
from connective.inference.versions.registry import COMPACT, DEFAULT, Registry
from connective.runtime.settings import Settings
from db.database import Database
from db.jobs import (
    HOPELESS,
    PRETRAIN,
    FineTuneOptions,
    JobEnded,
    JobStore,
    PretrainOptions,
    RetrainOptions,
    VersionOptions,
    finish,
    options_of,
)
from db.labels.history import LabelEvent
from db.labels.store import LabelStore
from pretrain.jobs.launching import live_after, resume_waiting, start_fine_tuning
from pretrain.jobs.runs import Runs
from pretrain.retrain.training_labels import (
    by_joining,
    labels_digest,
    training_events,
    withdrawn_keys,
)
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
_ENOUGH_TO_JUDGE = 100  # pairs, for a pretrained version to replace the live one by itself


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
    match options_of(jobs.get(job_id)):
        case RetrainOptions() as options:
            _retrain(jobs, job_id, options, reporter)
        case PretrainOptions() as options:
            _pretrain(jobs, job_id, options, reporter)
        case FineTuneOptions() as options:
            _fine_tune(jobs, job_id, options, reporter)


def _retrain(jobs: JobStore, job_id: int, options: RetrainOptions, reporter: _Reporter) -> None:
    from pretrain.retrain.learning import retrain

    registry, start = Registry(jobs.database.settings), options.start
    predictor = _load(start, jobs.database.settings, reporter)
    store = LabelStore(jobs.database)
    events, withdrawn = training_events(store), withdrawn_keys(store)
    _log.info(f"{len(events):,} labels, starting from {start}")
    read = 0

    def on_progress(more: int) -> None:
        nonlocal read
        read += more
        reporter.report(Stage.ENCODING, read / max(len(events), 1))

    start_named, replaced = None if start == options.live else start, _replaced(registry, options)

    def learn(
        model: "Predictor", its_events: list[LabelEvent], earlier: "Version | None"
    ) -> tuple["Version", Message]:
        version, verdict, corrections = retrain(
            model, its_events, on_progress, reporter.on_step, withdrawn, earlier
        )
        options.not_leading = [*options.not_leading, *corrections.not_leading][:_NAMED_PAIRS]
        return version, joined(on_corrections(corrections), on_other_answers(verdict, start_named))

    options.not_leading = []
    of_two, of_one = by_joining(events) if predictor.version.inventory.has_links else (events, [])
    version, news = learn(predictor, of_two, replaced)
    of_links = (each.links for each in (predictor.version, replaced) if each)
    if of_one or any(links and (links.root or links.memory) for links in of_links):
        links, links_news = learn(predictor.for_links, of_one, replaced and replaced.links)
        had_labels = of_two or predictor.version.memory
        news = joined(news if had_labels else ("", ""), _OF_LINKS, links_news)
        version = version.with_links(links).noting(labels_digest=labels_digest(events))
    # Moving to the default is asked for by name. Any other start may be weaker than the live one.
    is_default = version.notes.root == DEFAULT
    objections = [] if is_default else _not_compared(registry, start, options.live)
    _conclude(jobs, job_id, options, version, objections, news)


def _replaced(registry: Registry, options: RetrainOptions) -> "Version | None":
    """The live version, unless the job starts from that. A damaged one doesn't stop the move."""
    from connective.inference.versions.version import Version

    with suppress(TsunagiError):
        if options.live != options.start and (folder := registry.folder_of(options.live)):
            return Version.load(folder)
    return None


def _pretrain(jobs: JobStore, job_id: int, options: PretrainOptions, reporter: _Reporter) -> None:
    from pretrain.electra.run import pretrain

    runs, name = Runs(jobs.database.settings), options.run
    record = runs.record(name)
    pretrain(
        [runs.text(name)],
        record.recipe,
        record.folder,
        reporter.on_stage,
        checkpoint_seconds=_CHECKPOINT_SECONDS,
        device=jobs.database.settings.device,
    )
    with jobs.changing(job_id) as row:
        finish(row, "finished", Message("Pretrained.", "事前学習が終わりました。"))
    with suppress(BusyError):  # then the page offers it
        start_fine_tuning(jobs.database, name, live_after(jobs.database, options))


def _fine_tune(jobs: JobStore, job_id: int, options: FineTuneOptions, reporter: _Reporter) -> None:
    from pretrain.retrain.fine_tune import fine_tune

    settings, name = jobs.database.settings, options.run
    runs, registry, store = Runs(settings), Registry(settings), LabelStore(jobs.database)
    record, live = runs.record(name), _load(options.live, settings, reporter)
    version, verdict = fine_tune(
        record,
        runs.text(name),
        runs.unread(name),
        live,
        by_joining(training_events(store))[0],
        reporter.on_stage,
        withdrawn_keys(store),
    )
    version = version.noting(parent=name)
    objections = [
        *_too_few_to_judge(verdict.scores),
        *verdict.objections,
        *_not_compared(registry, options.live, registry.live()),
    ]
    gain = on_gain(verdict.scores)
    _conclude(jobs, job_id, options, version, [*objections, gain] if objections else [], gain)
    shutil.rmtree(record.work)


def _load(name: str, settings: Settings, reporter: _Reporter) -> "Predictor":
    """That very model, after its download if it needs one: nothing stands in for it."""
    from connective.inference.predictor import Predictor

    def on_bytes(downloaded: int, size: int) -> None:
        reporter.report(Stage.DOWNLOADING, downloaded / size if size else 0)

    if needs_download(base := Registry(settings).base_of(name)):
        on_bytes(0, 0)
        try:
            download(base, on_bytes)
        except DownloadError as error:
            raise DownloadError(*joined(_NEEDS_DOWNLOAD, error.message)) from error
        reporter.report(Stage.LOADING, 0)
    return Predictor.load(name, settings=settings)


def _conclude(
    jobs: JobStore,
    job_id: int,
    options: VersionOptions,
    version: "Version",
    objections: list[Message],
    news: Message,
) -> None:
    """Store the version, and activate it if nothing speaks against that."""
    registry = Registry(jobs.database.settings)
    _log.info(", ".join(f"{name} {score:.4g}" for name, score in version.notes.scores.items()))
    with jobs.changing(job_id) as job:
        folder = registry.next_folder()
        version.save(folder)
        job.version = folder.name
        if registry.stamp() != options.stamp:
            objections = [*objections, _OVERTAKEN]
        if objections:
            finish(job, "rejected", refusal(folder.name, objections))
        else:
            registry.activate(folder.name, in_place_of=options.live)
            job.options = options.model_dump(mode="json")
            finish(job, "passed", joined(went_live(folder.name), news))
        _log.info(job.outcome_en)


_OF_LINKS = Message("Links inside a sentence:", "文中のつなぎ：")
_OVERTAKEN = Message(
    "Another model was activated while it trained.", "学習中に別のモデルへ切り替えられました。"
)


_NEEDS_DOWNLOAD = Message(
    f"Training needs a model that couldn't be downloaded. To do without, activate {COMPACT} first.",
    "学習に必要なモデルをダウンロードできませんでした。"
    f"なしで済ませるには、先に {COMPACT} に切り替えてください。",
)


def _too_few_to_judge(scores: dict[str, float]) -> list[Message]:
    """With no pair at all, the gate has objected already."""
    count = round(scores.get("held_out", 0))
    if not 0 < count < _ENOUGH_TO_JUDGE:
        return []
    return [
        Message(
            f"There are only {count} pairs to judge it by, and replacing the live model takes "
            f"{_ENOUGH_TO_JUDGE}, so the choice is yours.",
            f"比べるのに使える文の組が{count}件しかありません。自動で切り替えるには"
            f"{_ENOUGH_TO_JUDGE}件必要なため、どちらを使うかはご自身で選んでください。",
        )
    ]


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
