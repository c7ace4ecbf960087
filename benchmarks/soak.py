"""Kill the store's users at random moments, and crowd it with writers. Is any label lost?

python -m benchmarks.soak [postgresql://user@host]

Without a server's address it runs on SQLite. It needs fork, so not Windows.
"""

import multiprocessing
import os
import random
import sys
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from connective.errors import NoSuchProjectError
from connective.formats.tables.rows import to_json
from connective.inference.predictor import Predictor
from connective.inference.versions.registry import COMPACT, Registry
from connective.inference.versions.version import Version
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings
from db.backups import back_up, back_up_and_delete, restore
from db.database import Database, replace_tables
from db.jobs import JobStore, RetrainOptions
from db.labels.label import Label
from db.labels.store import LabelStore
from db.projects import create_project
from db.transfer.importing import import_labels
from pretrain.jobs import worker

_FIRST_SCHEMA = Path(__file__).parents[1] / "tests/db/fixtures/schema-0001.db"
_WRITERS, _SAVES_EACH, _IMPORTED_TOGETHER = 100, 20, 20
_WRITERS_DURING_CHANGES, _CHANGES = 10, 10
_FORK = multiprocessing.get_context("fork")

Work = Callable[[Settings, str], None]


@contextmanager
def new_store(server: str | None) -> Iterator[Settings]:
    with TemporaryDirectory() as home:
        if server is None:
            yield Settings(home=Path(home), database_url=None)
            return
        import psycopg

        name = f"soak_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING UTF8")
        try:
            yield Settings(home=Path(home), database_url=f"{server}/{name}")
        finally:
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _acknowledge(settings: Settings, firsts: list[str]) -> None:
    file = os.open(settings.home / "acknowledged", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(file, "".join(f"{first}\n" for first in firsts).encode())
    os.close(file)


def save(settings: Settings, mark: str, saves: int | None = None) -> None:
    store = LabelStore(Database(settings))
    for event in range(saves) if saves else count():
        store.save(Label(Pair(first := f"{mark}と{event}だ。", "猫だ。"), "また"))
        _acknowledge(settings, [first])


def save_while_there(settings: Settings, mark: str) -> None:
    """As a server's client would, it tries again while the project is gone."""
    for attempt in count():
        with suppress(NoSuchProjectError):
            save(settings, f"{mark}の{attempt}")
        time.sleep(0.01)


def import_(settings: Settings, mark: str) -> None:
    database, file = Database(settings), settings.home / "pairs.jsonl"
    for event in count():
        firsts = [f"{mark}と{event}と{n}だ。" for n in range(_IMPORTED_TOGETHER)]
        rows = (Pair(first, "猫だ。", "しかし").as_row() for first in firsts)
        file.write_text("\n".join(map(to_json, rows)), encoding="utf-8")
        import_labels(LabelStore(database), file)
        _acknowledge(settings, firsts)


def retrain(settings: Settings, mark: str) -> None:
    database = Database(settings)
    for event in count():
        save(settings, f"{mark}と{event}", 1)
        live = Registry(settings).live()
        start = live if live.startswith("v") else COMPACT
        options = RetrainOptions(start=start, live=live, stamp=Registry(settings).stamp())
        worker.run(database, JobStore(database).create(options))


def back_up_and_restore(settings: Settings, _mark: str) -> None:
    while True:
        with closing(Database(settings)) as database:
            back_up(database, file := settings.new_backup("soak"))
        for used in *restore(settings, file), file:
            used.unlink()


def migrate(settings: Settings, _mark: str) -> None:
    Database(settings)
    time.sleep(60)


def kill_during(work: Work, settings: Settings, mark: str, seconds: float) -> None:
    def quietly() -> None:
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
        work(settings, mark)

    victim = _FORK.Process(target=quietly)
    victim.start()
    victim.join(seconds)
    victim.kill()
    victim.join()
    assert victim.exitcode == -9, f"{work.__name__} failed by itself"


def _acknowledged(settings: Settings) -> list[str]:
    log = settings.home / "acknowledged"
    return log.read_text(encoding="utf-8").split() if log.exists() else []


def check(settings: Settings) -> int:
    """Returns how many labels had been acknowledged."""
    acknowledged = _acknowledged(settings)
    with closing(Database(settings)) as database:
        store = LabelStore(database)
        stored = Counter(e.label.pair.first for e in store.current(votes=True) if e.label)
        assert store.counts().get("しかし", 0) % _IMPORTED_TOGETHER == 0, "half an import"
        if database.is_sqlite:
            assert tuple(database.outside_a_transaction("PRAGMA integrity_check")) == ("ok",)
    assert not set(acknowledged) - set(stored), "a label was lost"
    assert max(stored.values(), default=1) == 1, "a label was stored twice"
    registry = Registry(settings)
    if (live := registry.live()) in registry.stored():
        Version.load(settings.models / live)
    return len(acknowledged)


def kills(server: str | None, generator: random.Random) -> None:
    """In rounds, each on a new store: checking one that only grew would take most of the time."""
    longest: dict[Work, float] = {save: 0.12, import_: 0.15, retrain: 1.5, back_up_and_restore: 0.5}
    turns: list[Work] = [save] * 24 + [import_] * 11 + [retrain] * 5 + [back_up_and_restore] * 5
    acknowledged = versions = 0
    for _ in range(20):
        with new_store(server) as settings:
            for turn, work in enumerate(generator.sample(turns, len(turns))):
                kill_during(work, settings, str(turn), generator.uniform(0, longest[work]))
                labels = check(settings)
            acknowledged += labels
            versions += len(Registry(settings).stored())
    print(
        f"{20 * len(turns)} kills of saving, importing, Retrain, backup and restore: "
        f"{acknowledged:,} labels acknowledged and {versions} versions made; none lost or doubled"
    )


def killed_migrations(server: str | None, generator: random.Random) -> None:
    for _ in range(100):
        with new_store(server) as settings:
            (old := settings.home / "old.db").write_bytes(_FIRST_SCHEMA.read_bytes())
            with (
                closing(Database(settings, old, "0001")) as source,
                closing(Database(settings, schema="0001")) as target,
                source.reading() as reading,
                target.writing() as writing,
            ):
                replace_tables(reading, writing, but=set())
            kill_during(migrate, settings, "", generator.uniform(0, 0.25))
            with closing(Database(settings)) as ours, closing(Database(settings, old)) as whole:
                assert list(LabelStore(ours).current()) == list(LabelStore(whole).current())
    print("100 kills of a migration: every database then opened whole")


def crowd(server: str | None) -> None:
    with new_store(server) as settings:
        Database(settings).close()
        writers = [
            _FORK.Process(target=save, args=(settings, str(number), _SAVES_EACH))
            for number in range(_WRITERS)
        ]
        for writer in writers:
            writer.start()
        for writer in writers:
            writer.join()
        failed = sum(writer.exitcode != 0 for writer in writers)
        print(
            f"{_WRITERS} writers at once: {check(settings):,} labels stored once, {failed} failed"
        )


def removals_and_restores(server: str | None) -> None:
    """Each label must end up in the project, or in a backup that was made before a change."""
    with new_store(server) as home:
        create_project(settings := home.of_project("pilot"))
        with closing(Database(settings)) as database:
            back_up(database, empty := settings.home / "empty.db")
        writers = [
            _FORK.Process(target=save_while_there, args=(settings, str(number)), daemon=True)
            for number in range(_WRITERS_DURING_CHANGES)
        ]
        for writer in writers:
            writer.start()
        for _ in range(_CHANGES):
            time.sleep(0.3)
            restore(settings, empty)
            time.sleep(0.3)
            back_up_and_delete(settings)
            restore(settings, empty)
        assert all(writer.is_alive() for writer in writers), "a writer failed"
        for writer in writers:
            writer.kill()
            writer.join()
        stored: set[str] = set()
        for file in None, *settings.backups.glob("*.db"):
            with closing(Database(settings, file)) as database:
                stored |= {e.label.pair.first for e in LabelStore(database).current() if e.label}
        acknowledged = set(_acknowledged(settings))
        print(
            f"{_CHANGES} restores and {_CHANGES} removals under {len(writers)} writers: "
            f"{len(acknowledged):,} labels acknowledged, {len(acknowledged - stored)} lost"
        )
        assert acknowledged <= stored, "a label was lost"


if __name__ == "__main__":
    address = sys.argv[1] if sys.argv[1:] else None
    torch.set_num_threads(1)  # a pool of threads doesn't survive a fork
    with new_store(None) as scratch:  # so that no victim spends its life importing
        Database(scratch).close()
        Predictor.load(COMPACT, settings=scratch)
        import pretrain.retrain.learning  # noqa: F401
    crowd(address)
    removals_and_restores(address)
    killed_migrations(address, random.Random(0))
    kills(address, random.Random(0))
