"""The store at scale and under load.

python -m benchmarks.workbench PAIRS [SCENARIO...]
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from urllib.request import urlopen

from gradio_client import Client

from benchmarks.installation import URL, Installation, browsing, new_installation
from connective.pairs.pair import Pair, read_pairs

_CLIENTS, _LABELS = 20, 5000
_SHOWN_WHEN = {
    "Data": "#label-count",
    "Annotate": "#progress",
    "Review": "#disputed",
    "Train": "#readiness",
}
_PRESS = """async () => {
  const shown = () => document.querySelector("#task")?.dataset.pair;
  const [before, started] = [shown(), performance.now()];
  const key = { key: "1", code: "Digit1", bubbles: true };
  document.body.dispatchEvent(new KeyboardEvent("keydown", key));
  while (shown() === before) {
    if (performance.now() - started > 30000) throw Error("No next pair");
    await new Promise(requestAnimationFrame);
  }
  return performance.now() - started;
}"""


def numbered(pairs: list[Pair], count: int, mark: str = "") -> Iterator[Pair]:
    for number, pair in enumerate(islice(cycle(pairs), count)):
        yield replace(pair, first=f"{mark}{number}番、{pair.first}")


def _timed(tsunagi: Installation, rows: int, *command: object) -> None:
    started = time.monotonic()
    with tsunagi.started(*command) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    assert status == 0
    name = f"{command[0]} {Path(str(command[1])).suffix}, {rows:,} rows"
    print(f"{name}: {seconds:.1f} s, {rows / seconds:,.0f} a second, {usage.ru_maxrss // 1024} MB")


def _label_by_key(tsunagi: Installation) -> None:
    with tsunagi.serving(), browsing("en") as page:
        page.goto(URL)
        for tab, shown in _SHOWN_WHEN.items():
            page.get_by_role("tab", name=tab).wait_for()
            started = time.monotonic()
            page.get_by_role("tab", name=tab).click()
            page.locator(shown).wait_for()
            print(f"{tab} opens in {time.monotonic() - started:.2f} s")
        page.get_by_role("tab", name="Annotate").click()
        page.locator("#start").click()
        waits = []
        for _ in range(30):
            page.wait_for_timeout(1000)
            waits.append(page.evaluate(_PRESS))
        print(f"from a key to the next pair: {median(waits):.0f} ms")


def annotating(tsunagi: Installation, pairs: list[Pair]) -> None:
    tsunagi.run("import", tsunagi.file_of(replace(pair, connective=None) for pair in pairs))
    _label_by_key(tsunagi)


def scale(tsunagi: Installation, pairs: list[Pair]) -> None:
    """Mined labels, so that every pair is both counted and in the queue."""
    mined = [replace(pair, extra=pair.extra | {"origin": "mined"}) for pair in pairs]
    with new_installation() as smaller:
        for installation, rows in (smaller, 100_000), (tsunagi, 1_000_000):
            _timed(installation, rows, "import", installation.file_of(numbered(mined, rows)))
            _timed(installation, rows, "export", installation.home / "out.jsonl")
        for name in "out.csv", "out.xlsx":
            _timed(smaller, 100_000, "export", smaller.home / name)
    _label_by_key(tsunagi)


def crowd(tsunagi: Installation, pairs: list[Pair]) -> None:
    """Short pairs: each label costs a prediction, and it is the store that is on trial."""

    def label(number: int) -> None:
        # Or it reads the certificate store for every request, though these are plain HTTP.
        client = Client(URL, verbose=False, analytics_enabled=False, ssl_verify=False)
        for each in range(number, _LABELS, _CLIENTS):
            client.predict(f"{each}だ", "雨だ", "また", annotator=f"c{number}", api_name="/label")

    tsunagi.run("import", tsunagi.file_of(pairs[:200]))
    further, started = tsunagi.file_of(numbered(pairs, 50_000)), time.monotonic()
    with tsunagi.serving(), ThreadPoolExecutor(_CLIENTS + 1) as pool:
        clients = [pool.submit(label, number) for number in range(_CLIENTS)]
        retrain = pool.submit(tsunagi.run, "retrain")
        time.sleep(20)  # so that labels are coming in
        print(tsunagi.run("import", further))
        with urlopen(f"{URL}/export/labels.jsonl") as export:
            print(f"exported {sum(1 for _ in export):,} rows")
        assert not all(client.done() for client in clients), "the clients ended first"
        print(retrain.result())
        for client in clients:
            client.result()
    tsunagi.run("export", tsunagi.home / "votes.jsonl", "--votes")
    with (tsunagi.home / "votes.jsonl").open(encoding="utf-8") as lines:
        saved = [row["first"] for row in map(json.loads, lines) if row["origin"] == "typed"]
    seconds = time.monotonic() - started
    print(f"{len(saved):,} labels stored, {len(set(saved)):,} distinct, in {seconds:.0f} s")


if __name__ == "__main__":
    scenarios = {f.__name__: f for f in (annotating, scale, crowd)}
    for name in sys.argv[2:] or scenarios:
        print(f"\n{name}")
        with new_installation() as fresh:
            scenarios[name](fresh, list(read_pairs(Path(sys.argv[1]))))
