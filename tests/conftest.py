import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from hypothesis.internal.conjecture import providers

from connective.runtime.settings import Settings
from db.database import Database
from db.labels.store import LabelStore
from pretrain.jobs import launching
from tests import warm_python
from tests.toys import build_tiny_model

# Two workers of one thread each get more done than one worker of two.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# As low as a job's priority, or the other worker would starve a job that a test is waiting for.
if hasattr(os, "nice"):
    os.nice(max(0, 10 - os.nice(0)))

ROOT = Path(__file__).parents[1]

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")
# Hypothesis also draws the constants of whatever modules a worker has imported so far, which would
# make a test's examples depend on the tests that ran before it.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("TSUNAGI_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("TSUNAGI_DATABASE_URL", raising=False)
    return Settings()


@pytest.fixture
def store(settings):
    database = Database(settings)
    yield LabelStore(database)
    database.close()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The tiny model's folder."""
    return str(build_tiny_model(tmp_path_factory.mktemp("tiny")))


@pytest.fixture
def predictor(tiny, settings):
    from connective import Predictor

    return Predictor.load(tiny, precision="fp32")


@pytest.fixture
def live(tiny, settings):
    """What a server started on the tiny model answers with."""
    from connective.inference.live import LiveModel

    model = LiveModel(settings, tiny)
    model.start()
    return model


@pytest.fixture
def tsunagi(monkeypatch, capsys):
    """Run a command in this process, and return its exit status, stdout and stderr."""
    import app

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["tsunagi", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            app.main()
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capsys.readouterr())

    return run


def environment():
    return os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1"}


@pytest.fixture
def python():
    """Start Python in a process of its own, which is killed when the test ends."""
    started = []

    def start(*arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        started.append(
            subprocess.Popen(
                command, env=environment(), stdout=subprocess.PIPE, encoding="utf-8", **options
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process:  # which closes its pipes and waits for it
            process.kill()


@pytest.fixture
def serve(tiny):
    """Start the real server on a free port, and return its process and address."""
    with ExitStack() as when_the_test_ends:

        def start(*arguments):
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            arguments = "--port", port, *(arguments or ("--model", tiny))
            reading, writing = os.pipe()
            with os.fdopen(writing, "w") as stdout:
                command = [sys.executable, "-m", "app", *map(str, arguments)]
                server = warm_python.start(command, env=environment(), stdout=stdout)
            printed = when_the_test_ends.enter_context(os.fdopen(reading, encoding="utf-8"))
            when_the_test_ends.callback(server.wait)
            when_the_test_ends.callback(server.kill)
            assert f"http://127.0.0.1:{port}" in printed.readline()
            return server, f"http://127.0.0.1:{port}"

        yield start


@pytest.fixture(autouse=True)
def warm_jobs(monkeypatch):
    monkeypatch.setattr(launching, "subprocess", warm_python.subprocess_for_jobs)


@pytest.fixture
def cold_jobs(warm_jobs, monkeypatch):
    """Jobs start exactly as a user's do, and take seconds to load."""
    monkeypatch.setattr(launching, "subprocess", subprocess)


@pytest.fixture
def wait_until():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)
        return result

    return wait
