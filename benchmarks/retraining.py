"""Does Retrain learn, and does its gate protect?

python -m benchmarks.retraining DATA [SCENARIO...]

DATA holds train.jsonl.xz, whose authors' connectives play the user's labels, and dev-modern.jsonl.
"""

import csv
import json
import random
import shutil
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from gradio_client import Client

from benchmarks.installation import URL, Installation, new_installation
from benchmarks.workbench import numbered
from connective.inventories.inventory import shipped_inventory
from connective.japanese.words import tag
from connective.pairs.pair import Pair, read_pairs
from pretrain.building.selection import in_hash_order
from pretrain.experiments.supervised import balanced

PAPER = shipped_inventory().select("paper")


def learning(tsunagi: Installation, data: Path) -> None:
    labels = balanced(list(read_pairs(data / "train.jsonl.xz")))[:1000]
    options = data / "dev-modern.jsonl", "--inventory", "paper", "--prior", "natural", "--model"
    before = tsunagi.evaluate(*options, "untuned")
    _retrain(tsunagi, labels, "--model", "untuned")
    after = tsunagi.evaluate(*options, "v1")
    print(f"macro accuracy {before['macro_accuracy']:.3f} → {after['macro_accuracy']:.3f}")


def corrections(tsunagi: Installation, data: Path) -> None:
    """Twenty pairs that the model gets wrong, each also with a noun and a particle changed."""
    pairs = [pair for pair in _unseen(data) if len(pair.first + pair.second) < 60][:100]
    tops = zip(pairs, _tops(tsunagi, pairs), strict=True)
    wrong = [pair for pair, top in tops if top != pair.connective][:20]
    others = balanced(_unseen(data)[1000:])[:210]
    before = tsunagi.evaluate(tsunagi.file_of(others))["group_accuracy"]
    _retrain(tsunagi, wrong)
    for name, edited in [
        ("as labelled", wrong),
        ("with a noun changed", [_edited(pair, "一般", "時計") for pair in wrong]),
        ("with a particle changed", [_edited(pair, "格助詞", "も") for pair in wrong]),
    ]:
        leading = sum(
            t == p.connective for t, p in zip(_tops(tsunagi, edited), edited, strict=True)
        )
        print(f"{name}: {leading} of {len(edited)} lead")
    after = tsunagi.evaluate(tsunagi.file_of(others))["group_accuracy"]
    print(f"group accuracy on {len(others)} other pairs {before:.3f} → {after:.3f}")


def light_edits(tsunagi: Installation, _data: Path) -> None:
    """Is a label recalled when one word changes? The edits are model-written and model-labelled."""
    with Path(__file__).with_name("light-edits.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    labelled = dict.fromkeys((row["first"], row["second"]) for row in rows)
    _retrain(tsunagi, [Pair(first, second, "ちなみに") for first, second in labelled])
    texts = (f"{r['first']}\n{r['second']}".replace(r["old"], r["new"], 1) for r in rows)
    edited = [Pair(first, second) for first, second in (text.split("\n") for text in texts)]
    lines = tsunagi.run("predict", "--file", tsunagi.file_of(edited)).splitlines()
    answers = zip(rows, map(json.loads, lines), strict=True)
    recalled = Counter(row["edit"] for row, answer in answers if "recalled" in answer)
    for edit, count in Counter(row["edit"] for row in rows).items():
        print(f"{edit}: {recalled[edit]} of {count} recalled")


def shuffled(tsunagi: Installation, data: Path) -> None:
    pairs = balanced(_unseen(data))[:200]
    words = random.Random(0).sample([pair.connective for pair in pairs], len(pairs))
    _retrain(tsunagi, [replace(p, connective=w) for p, w in zip(pairs, words, strict=True)])


def one_word(tsunagi: Installation, data: Path) -> None:
    _retrain(tsunagi, [replace(pair, connective="ただし") for pair in _unseen(data)[:30]])


def house_style(tsunagi: Installation, data: Path) -> None:
    pairs = [
        replace(pair, connective="だが") if PAPER.group_of(str(pair.connective)) == "逆接" else pair
        for pair in _unseen(data)
    ]
    before = tsunagi.evaluate(tsunagi.file_of(pairs[200:500]))
    _retrain(tsunagi, pairs[:200])
    after = tsunagi.evaluate(tsunagi.file_of(pairs[200:500]))
    print(f"accuracy on 300 further labels {before['accuracy']:.3f} → {after['accuracy']:.3f}")


def speed(tsunagi: Installation, data: Path) -> None:
    """200 labels saved through a running server, and then 20,000 whose vectors are kept."""
    pairs = _unseen(data)[:200]
    with tsunagi.serving():
        client = Client(URL, verbose=False, analytics_enabled=False)
        for pair in pairs:
            client.predict(pair.first, pair.second, pair.connective, api_name="/label")
        _timed_retrain(tsunagi, len(pairs))
    # Encoding them would take an hour, so each takes a copy of a kept vector.
    [kept] = (tsunagi.home / "vectors").iterdir()
    pairs = [pair for pair in pairs if (kept / pair.key).exists()]
    copies = list(numbered(pairs, 19_800))
    for original, copy in zip(cycle(pairs), copies):
        shutil.copyfile(kept / original.key, kept / copy.key)
    tsunagi.run("import", tsunagi.file_of(copies))
    _timed_retrain(tsunagi, 20_000)


def _timed_retrain(tsunagi: Installation, labels: int) -> None:
    started = time.monotonic()
    verdict = tsunagi.run("retrain").splitlines()[0]
    print(f"{labels:,} labels: {time.monotonic() - started:.1f} s. {verdict}")


def _edited(pair: Pair, subtype: str, replacement: str) -> Pair:
    """With the first word of that kind replaced, in whichever sentence has one."""
    for side in "first", "second":
        words = tag(getattr(pair, side))
        for at, word in enumerate(words):
            if word.subtype == subtype and word.pos in ("名詞", "助詞"):
                text = [replacement if n == at else w.surface for n, w in enumerate(words)]
                sentences = {"first": pair.first, "second": pair.second, side: "".join(text)}
                return Pair(sentences["first"], sentences["second"], pair.connective)
    return pair


def _unseen(data: Path) -> list[Pair]:
    """Today's text that no shipped model was built from, bare as typed pairs are."""
    return in_hash_order(
        Pair(pair.first, pair.second, pair.connective)
        for pair in read_pairs(data / "train.jsonl.xz")
        if pair.split == "test" and pair.source != "aozora" and pair.connective in PAPER
    )


def _retrain(tsunagi: Installation, labels: Sequence[Pair], *options: str) -> None:
    tsunagi.run("import", tsunagi.file_of(labels))
    print(tsunagi.run("retrain", *options))


def _tops(tsunagi: Installation, pairs: Sequence[Pair]) -> list[str]:
    lines = tsunagi.run("predict", "--file", tsunagi.file_of(pairs)).splitlines()
    return [next(iter(json.loads(line)["probabilities"])) for line in lines]


if __name__ == "__main__":
    scenarios = {
        f.__name__: f
        for f in (corrections, light_edits, learning, shuffled, one_word, house_style, speed)
    }
    for name in sys.argv[2:] or scenarios:
        print(f"\n{name}")
        with new_installation() as installation:
            scenarios[name](installation, Path(sys.argv[1]))
