"""A new Tsunagi with no labels, driven through its command line as a user would."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from connective.pairs import Pair
from connective.tables import write_jsonl

APP = [sys.executable, str(Path(__file__).parents[1] / "app.py")]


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

    def file_of(self, pairs: Iterable[Pair]) -> Path:
        write_jsonl(self.home / "pairs.jsonl", (pair.as_row() for pair in pairs))
        return self.home / "pairs.jsonl"

    def evaluate(self, pairs: Path, *options: object) -> dict[str, Any]:
        return dict(json.loads(self.run("evaluate", pairs, "--json", *options)))


@contextmanager
def new_installation() -> Iterator[Installation]:
    with TemporaryDirectory() as home:
        yield Installation(Path(home))
