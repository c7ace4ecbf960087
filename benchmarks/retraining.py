"""Does Retrain learn, and does its gate protect?

python -m benchmarks.retraining DATA [SCENARIO...]

DATA holds train.jsonl.xz, whose authors' connectives play the user's labels, and dev-modern.jsonl.
"""

import json
import random
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.installation import Installation, new_installation
from connective.inventory import shipped_inventory
from connective.pairs import Pair, read_pairs
from pretrain.selection import in_hash_order
from pretrain.supervised import balanced

PAPER = shipped_inventory().select("paper")


def learning(tsunagi: Installation, data: Path) -> None:
    labels = balanced(list(read_pairs(data / "train.jsonl.xz")))[:1000]
    before = tsunagi.evaluate(data / "dev-modern.jsonl", "--model", "untuned")
    _retrain(tsunagi, labels, "--model", "untuned")
    after = tsunagi.evaluate(data / "dev-modern.jsonl", "--model", "v1")
    print(f"macro accuracy {before['macro_accuracy']:.3f} → {after['macro_accuracy']:.3f}")


def shuffled(tsunagi: Installation, data: Path) -> None:
    pairs = balanced(_unseen(data))[:200]
    words = random.Random(0).sample([pair.connective for pair in pairs], len(pairs))
    _retrain(tsunagi, [replace(p, connective=w) for p, w in zip(pairs, words, strict=True)])
    print(tsunagi.run("retrain", "--model", "untuned"))


def one_word(tsunagi: Installation, data: Path) -> None:
    """Thirty labels that all say ただし: first where the author did, then on any pair at all."""
    pairs = _unseen(data)
    others = balanced(pairs[1000:])[:210]
    print(f"before, ただし tops {_share_of('ただし', tsunagi, others):.1%} of pairs drawn evenly")
    for chosen in [pair for pair in pairs if pair.connective == "ただし"], pairs:
        with new_installation() as fresh:
            _retrain(fresh, [replace(pair, connective="ただし") for pair in chosen[:30]])
            print(f"v1, live or not: {_share_of('ただし', fresh, others, '--model', 'v1'):.1%}")


def house_style(tsunagi: Installation, data: Path) -> None:
    pairs = [
        replace(pair, connective="だが") if PAPER.group_of(str(pair.connective)) == "逆接" else pair
        for pair in _unseen(data)
    ]
    before = tsunagi.evaluate(tsunagi.file_of(pairs[200:700]))
    _retrain(tsunagi, pairs[:200])
    after = tsunagi.evaluate(tsunagi.file_of(pairs[200:700]))
    print(f"accuracy on 500 further labels {before['accuracy']:.3f} → {after['accuracy']:.3f}")


def speed(tsunagi: Installation, data: Path) -> None:
    labels = tsunagi.file_of(_unseen(data)[:200])
    tsunagi.run("import", labels)
    for command in ("predict", "--file", labels), ("retrain",):
        started = time.monotonic()
        tsunagi.run(*command)
        print(f"{command[0]}, 200 pairs: {time.monotonic() - started:.1f} s")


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


def _share_of(word: str, tsunagi: Installation, pairs: Sequence[Pair], *options: str) -> float:
    lines = tsunagi.run("predict", "--file", tsunagi.file_of(pairs), *options).splitlines()
    return sum(next(iter(json.loads(line)["probabilities"])) == word for line in lines) / len(lines)


if __name__ == "__main__":
    scenarios = {f.__name__: f for f in (learning, shuffled, one_word, house_style, speed)}
    for name in sys.argv[2:] or scenarios:
        print(f"\n{name}")
        with new_installation() as installation:
            scenarios[name](installation, Path(sys.argv[1]))
