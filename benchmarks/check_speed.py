"""How soon does Check answer about a text that it has mostly seen?

python -m benchmarks.check_speed CORPUS [--characters 10000] [--model default]
    [--baseline CHECKOUT] [--page]

CORPUS has a document to a line, as {"text": ...}. It times the command's first and second runs,
and with --page the wait from an edit's keystroke to its marks.
"""

import json
import statistics
import subprocess
import time
from pathlib import Path

import typer
from playwright.sync_api import FilePayload, expect

from benchmarks.installation import APP, URL, Installation, browsing, new_installation
from connective.formats.files import TextFile

_RUNS, _EDITS = 3, 9
_TIME_AN_EDIT = """async (share) => {
  const [box, tally] = ["#manuscript textarea", "#tally"].map((s) => document.querySelector(s));
  const at = box.value.indexOf("。", box.value.length * share) + 1;
  box.focus();
  box.setSelectionRange(at, at);
  const started = performance.now();
  document.execCommand("insertText", false, `しかし、${Math.round(share * 100)}件の例外がある。`);
  while (tally.ariaBusy === "true") await new Promise(requestAnimationFrame);
  return performance.now() - started;
}"""


def manual(corpus: Path, characters: int) -> str:
    text = ""
    for number, line in enumerate(TextFile(corpus), 1):
        text += f"# 第{number}章\n\n" + json.loads(line)["text"].replace("\n", "\n\n") + "\n\n"
        if len(text) >= characters:
            break
    return text[:characters]


def command(app: list[str], text: str, model: str) -> float:
    """Prints the median of each kind of run, and returns that of the first."""
    with new_installation() as tsunagi:
        (file := tsunagi.home / "manual.md").write_text(text, encoding="utf-8")

        def seconds(*options: str) -> float:
            started, arguments = time.monotonic(), [*app, "check", str(file), "--model", model]
            done = subprocess.run(
                [*arguments, *options], env=tsunagi.environment, capture_output=True
            )
            assert done.returncode in (0, 1), done.stderr.decode()
            return time.monotonic() - started

        seconds()  # writes the int8 graph, and the verdicts for a second run
        runs = {"first": ["--no-cache"], "second": [], "no model": ["--no-model"]}
        medians = {
            run: statistics.median(seconds(*options) for _ in range(_RUNS))
            for run, options in runs.items()
        }
    print(f"{app[-1]}:", ", ".join(f"{run} {median:.1f} s" for run, median in medians.items()))
    return medians["first"]


def on_the_page(tsunagi: Installation, text: str, model: str) -> None:
    with tsunagi.serving("--model", model), browsing() as tab:
        tab.goto(URL)
        tab.locator("#check-tab-button").click()
        for size in len(text) // 30, len(text):
            started = time.monotonic()
            file = FilePayload(name="manual.md", mimeType="text/plain", buffer=text[:size].encode())
            tab.locator("#chosen-file").set_input_files(file)
            expect(tab.locator("#tally")).to_have_attribute("aria-busy", "true", timeout=60_000)
            expect(tab.locator("#tally")).to_have_attribute("aria-busy", "false", timeout=0)
            whole = time.monotonic() - started
            waits = [tab.evaluate(_TIME_AN_EDIT, (n + 0.5) / _EDITS) for n in range(_EDITS)]
            print(
                f"page, {size:,} characters: all marked in {whole:.1f} s; an edit re-marked in "
                f"{statistics.median(waits):.0f} ms (median), {max(waits):.0f} ms (slowest)"
            )
            tab.once("dialog", lambda dialog: dialog.accept())
            tab.locator("#clear").click()


def main(
    corpus: Path,
    characters: int = 10_000,
    model: str = "default",
    baseline: Path | None = None,
    page: bool = False,
) -> None:
    text = manual(corpus, characters)
    first = command(APP, text, model)
    if baseline:
        before = command([APP[0], str(baseline / "app.py")], text, model)
        print(f"A first run takes {first / before:.2f} of the baseline's time.")
    if page:
        with new_installation() as tsunagi:
            on_the_page(tsunagi, text, model)


if __name__ == "__main__":
    typer.run(main)
