"""Fifty people annotating at once, each logged in and sending what the Annotate tab sends.

python -m benchmarks.team PAIRS [--people N] [--seconds S] [--model NAME]

Nothing is scored when they arrive. The time is from sending a label to having the next pair's
HTML, so it leaves out the network and the browser's drawing.
"""

import argparse
import json
import random
import re
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

import httpx
import psutil

from benchmarks.installation import URL, Installation, new_installation
from benchmarks.workbench import numbered
from connective.pairs.pair import read_pairs
from connective.runtime.settings import Settings
from db.accounts import Accounts
from db.database import Database

_PASSWORD = "long enough"
_QUEUED = 10_000
# Seconds over a pair, drawn evenly. These are assumed, not measured on people: a corpus pair has
# about 100 characters, which take 10 s at 600 a minute. The second pace is skimming.
_PACES = {"reading": (5.0, 15.0), "skimming": (2.0, 6.0)}


class Turn(NamedTuple):
    seconds: float
    has_bars: bool = False
    error: str = ""


class Annotator:
    def __init__(self, name: str) -> None:
        self._random, self._session = random.Random(name), uuid.uuid4().hex
        self._http = httpx.Client(base_url=URL, trust_env=False, verify=False, timeout=60)
        self._http.post("/login", data={"username": name, "password": _PASSWORD}).raise_for_status()
        self._config = self._http.get("/config").json()
        self._panel: dict[str, Any] = {"html": None, "state": {}}

    def arrive(self, within: float) -> Turn:
        time.sleep(self._random.uniform(0, within))
        started = time.monotonic()
        self._http.post("/gradio_api/queue/join", json=self._event("annotate-tab"))
        stream = self._http.get(f"/gradio_api/queue/data?session_hash={self._session}")
        messages = [json.loads(line[5:]) for line in stream.iter_lines() if line]
        [done] = [message for message in messages if message["msg"] == "process_completed"]
        return self._shown(done["output"], started)

    def work(self, pace: tuple[float, float], until: float) -> list[Turn]:
        turns = []
        pause = self._random.uniform(0, pace[1])  # so that they don't start in step
        while time.monotonic() + pause < until:
            time.sleep(pause)
            turns.append(self._label())
            pause = self._random.uniform(*pace)
        return turns

    def _label(self) -> Turn:
        words = re.findall('data-action="choose" data-word="(.+?)"', self._panel["html"])
        choice = {"action": "choose", "word": self._random.choice(words[:3])}
        body, started = self._event("annotate") | {"event_data": choice}, time.monotonic()
        try:
            answer = self._http.post("/gradio_api/run/predict", json=body).raise_for_status()
        except httpx.HTTPError as error:
            return Turn(time.monotonic() - started, error=repr(error))
        return self._shown(answer.json(), started)

    def _shown(self, output: dict[str, Any], started: float) -> Turn:
        before, [self._panel] = self._panel["state"].get("pair"), output["data"]
        state = self._panel["state"]
        error = state.get("error") or ("no new pair" if state["pair"] in (None, before) else "")
        return Turn(time.monotonic() - started, 'class="meter"' in self._panel["html"], str(error))

    def _event(self, element: str) -> dict[str, Any]:
        components, listeners = self._config["components"], self._config["dependencies"]
        [target] = [c["id"] for c in components if c["props"].get("elem_id") == element]
        [listener] = [each["id"] for each in listeners if [target, "select"] in each["targets"]]
        return {"fn_index": listener, "session_hash": self._session, "data": [self._panel, "ja"]}


def _report(name: str, turns: list[Turn]) -> None:
    waits = [1000 * turn.seconds for turn in turns]
    errors = [turn.error for turn in turns if turn.error]
    print(
        f"{name}: {len(turns):,} pairs; median {median(waits):.0f} ms, 95th percentile "
        f"{quantiles(waits, n=20, method='inclusive')[-1]:.0f} ms, longest {max(waits):.0f} ms; "
        f"{sum(turn.has_bars for turn in turns) / len(turns):.0%} with bars; {len(errors)} errors",
        *set(errors),
        flush=True,
    )


def _prepare(tsunagi: Installation, pairs: Path, names: list[str]) -> None:
    unlabelled = [replace(pair, connective=None) for pair in read_pairs(pairs)]
    tsunagi.run("import", tsunagi.file_of(numbered(unlabelled, _QUEUED)))
    with closing(Database(Settings(home=tsunagi.home, database_url=None))) as database:
        for name in "lead", *names:
            Accounts(database).add(name, _PASSWORD, is_admin=name == "lead")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--people", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=70, help="at each pace")
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    names, sent = [f"person{number}" for number in range(options.people)], 0
    with new_installation() as tsunagi, ThreadPoolExecutor(options.people) as threads:
        _prepare(tsunagi, options.pairs, names)
        with tsunagi.serving("--model", options.model) as server:
            team = list(map(Annotator, names))
            while not httpx.get(f"{URL}/health", trust_env=False, verify=False).is_success:
                time.sleep(0.5)
            _report("arriving within 10 s", list(threads.map(lambda one: one.arrive(10), team)))
            for name, pace in _PACES.items():
                until = time.monotonic() + options.seconds
                working = [threads.submit(one.work, pace, until) for one in team]
                turns = [turn for one in working for turn in one.result()]
                _report(f"{name}, {pace[0]:.0f} to {pace[1]:.0f} s a pair", turns)
                sent += len(turns)
            print(f"the server's memory: {psutil.Process(server.pid).memory_info().rss >> 20} MB")
        tsunagi.run("export", votes := tsunagi.home / "votes.jsonl", "--votes")
        stored = [pair.key for pair in read_pairs(votes) if pair.extra["origin"] == "queue"]
        print(f"{sent:,} labels sent, {len(stored):,} stored, on {len(set(stored)):,} pairs")


if __name__ == "__main__":
    main()
