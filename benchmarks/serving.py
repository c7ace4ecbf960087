"""How the running app feels: its start, its memory, and typing alone and in a crowd.

python -m benchmarks.serving PAIRS [SCENARIO...]
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import psutil
from gradio_client import Client
from playwright.sync_api import Page

from benchmarks.installation import URL, Installation, browsing, new_installation
from connective.pairs.pair import Pair, read_pairs

_EVERYDAY = Path(__file__).parents[1] / "pretrain/data/everyday.csv"
_TYPISTS, _ASKS_EACH = 20, 15
_BETWEEN_PAUSES = 1.0, 3.0  # seconds that a typist takes over a phrase

# Resolves at the first frame that shows the new sentence's end, with the time since it was typed.
_TYPE = """async ([first, second]) => {
  const boxes = document.querySelectorAll(":is(#first, #second) textarea");
  const started = performance.now();
  [first, second].forEach((text, n) => {
    boxes[n].value = text;
    boxes[n].dispatchEvent(new InputEvent("input", { bubbles: true }));
  });
  while (!document.querySelector(".joined")?.textContent.endsWith(second.slice(-15))) {
    if (performance.now() - started > 30000) throw Error(`No bars for ${second}`);
    await new Promise(requestAnimationFrame);
  }
  return performance.now() - started;
}"""


def _type(page: Page, pair: Pair) -> float:
    return float(page.evaluate(_TYPE, [pair.first, pair.second]))


def _open(page: Page) -> None:
    page.goto(URL)
    page.locator("#second textarea").wait_for()


def start(tsunagi: Installation, pairs: list[Pair]) -> None:
    few = tsunagi.file_of(pairs[:10])
    tsunagi.run("import", few)
    for command in ("--help",), ("import", few), ("export", tsunagi.home / "out.csv"):
        started = time.monotonic()
        tsunagi.run(*command)
        print(f"{command[0]}: {time.monotonic() - started:.2f} s")
    with browsing() as page:
        started = time.monotonic()
        with tsunagi.serving():
            listening = time.monotonic() - started
            _open(page)
            shown = time.monotonic() - started
            _type(page, pairs[0])
            bars = time.monotonic() - started
            print(f"listening at {listening:.1f} s, page at {shown:.1f} s, bars at {bars:.1f} s")


def typing(tsunagi: Installation, pairs: list[Pair]) -> None:
    with tsunagi.serving() as server, browsing() as page:
        _open(page)
        _type(page, pairs[40])
        page.wait_for_timeout(2000)
        for name, typed in ("everyday", list(read_pairs(_EVERYDAY))[:40]), ("corpus", pairs[:40]):
            wait = median(_type(page, pair) for pair in typed)
            print(f"{name} pairs, from the last key to the bars with the pause: {wait:.0f} ms")
        print(f"resident: {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB")


def tab_memory(tsunagi: Installation, _pairs: list[Pair]) -> None:
    with tsunagi.serving(), browsing() as page:
        _open(page)
        tools = page.context.new_cdp_session(page)
        for update in range(1, 1101):
            _type(page, Pair("雨だ。", f"{update}回目だ。"))
            if update % 500 == 100:
                tools.send("HeapProfiler.collectGarbage")
                heap = tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6
                nodes = tools.send("Memory.getDOMCounters")["nodes"]
                print(f"after {update} updates: {heap:.1f} MB, {nodes} nodes")


def crowd(tsunagi: Installation, pairs: list[Pair]) -> None:
    def typist(number: int) -> list[float]:
        client, generator, waits = clients[number], random.Random(number), []
        for pair in generator.sample(pairs, _ASKS_EACH):
            time.sleep(generator.uniform(*_BETWEEN_PAUSES))
            started = time.monotonic()
            client.predict(pair.first, pair.second, "extended", api_name="/predict")
            waits.append(time.monotonic() - started)
        return waits

    def measure(name: str) -> None:
        with ThreadPoolExecutor(_TYPISTS) as pool:
            waits = [wait for each in pool.map(typist, range(_TYPISTS)) for wait in each]
        print(f"{name}: median {median(waits):.2f} s, 95% {quantiles(waits, n=20)[-1]:.2f} s")

    tsunagi.run("import", tsunagi.file_of(pairs))
    with tsunagi.serving() as server:
        clients = [Client(URL, verbose=False, analytics_enabled=False) for _ in range(_TYPISTS)]
        measure("alone")
        with tsunagi.retraining() as job:
            measure("while training")
            assert job.poll() is None, "the training ended first"
        print(f"resident: {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    # The page shortens a long sentence, and the browser must see its end.
    every = [pair for pair in read_pairs(Path(sys.argv[1])) if len(pair.second) < 110]
    random.Random(0).shuffle(every)
    scenarios = {f.__name__: f for f in (start, typing, tab_memory, crowd)}
    for name in sys.argv[2:] or scenarios:
        print(f"\n{name}")
        with new_installation() as installation:
            scenarios[name](installation, every)
