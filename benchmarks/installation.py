"""A new Tsunagi with no labels, driven through its command line as a user would."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Page, sync_playwright

from connective.formats.tables.rows import to_json
from connective.pairs.pair import Pair

APP = [sys.executable, str(Path(__file__).parents[1] / "app.py")]
with socket.create_server(("127.0.0.1", 0)) as _probe:
    PORT = _probe.getsockname()[1]  # one that is free
URL = f"http://127.0.0.1:{PORT}"


@dataclass(frozen=True)
class Installation:
    home: Path

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"TSUNAGI_HOME": str(self.home), "TSUNAGI_DATABASE_URL": ""}

    def run(self, *arguments: object) -> str:
        command = [*APP, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, capture_output=True, encoding="utf-8")
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout.strip()

    @contextmanager
    def started(self, *arguments: object) -> Iterator["subprocess.Popen[bytes]"]:
        command = [*APP, *map(str, arguments)]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.terminate()

    @contextmanager
    def serving(self, *options: object) -> Iterator["subprocess.Popen[bytes]"]:
        with self.started("--port", PORT, *options) as server:
            assert server.stdout and server.stdout.readline(), "the server didn't start"
            yield server

    @contextmanager
    def retraining(self, *options: object) -> Iterator["subprocess.Popen[bytes]"]:
        with self.started("retrain", *options) as command:
            try:
                yield command
            finally:
                command.send_signal(signal.SIGINT)  # which cancels the job
                command.wait()

    def file_of(self, pairs: Iterable[Pair]) -> Path:
        file = self.home / "pairs.jsonl"
        file.write_text("\n".join(to_json(pair.as_row()) for pair in pairs), encoding="utf-8")
        return file

    def evaluate(self, pairs: Path, *options: object) -> dict[str, Any]:
        return dict(json.loads(self.run("evaluate", pairs, "--json", *options)))


@contextmanager
def new_installation() -> Iterator[Installation]:
    with TemporaryDirectory() as home:
        yield Installation(Path(home))


@contextmanager
def browsing(language: str = "ja") -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(locale=language, viewport={"width": 1000, "height": 1050})
