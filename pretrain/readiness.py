"""Whether there is anything to retrain on. Free of torch, so that an answer comes at once."""

import hashlib
from collections.abc import Sequence

from connective.errors import TsunagiError
from connective.inventory import SOMETHING_ELSE
from db.history import Entry

# Fewer labels than these are recalled, but can't show that a general change is any good.
MIN_LABELS = 20
MIN_HELD_OUT = 3
MIN_TAUGHT = 10
MAX_LABELS = 20_000  # that one job reads


class NothingNew(TsunagiError):
    """A Retrain would give the live version again. It is news to tell, and no failure."""


def labels_digest(entries: Sequence[Entry]) -> str:
    """Of all that a version can learn from. Empty if that is nothing."""
    said = sorted(
        f"{entry.label.pair.key} {entry.label.connective} {sorted(entry.label.also_fits)}"
        for entry in entries
        if entry.label and entry.split != "test" and entry.label.connective != SOMETHING_ELSE
    )
    return hashlib.sha256("\n".join(said).encode()).hexdigest() if said else ""


def check_anything_new(entries: Sequence[Entry], live: str, learned: str | None) -> None:
    """`learned` is the digest of the labels that the `live` version was made from."""
    tests = sum(entry.split == "test" for entry in entries)
    digest = labels_digest(entries)
    if not digest and not tests:
        raise TsunagiError(
            "There is no label to learn from yet. Click a bar, or import labels.",
            "学習に使えるラベルがまだありません。合う語のバーを押すか、ラベルを取り込んでください。",
        )
    if digest in ("", learned):
        en, ja = (f"{live} has learned every label that it may. ", f"{live} はすでに学習済みです。")
        raise NothingNew(
            f"Nothing new to learn. {en if digest else ''}{why_not_tests(tests)[0]}".strip(),
            f"新しく学ぶものはありません。{ja if digest else ''}{why_not_tests(tests)[1]}",
        )


def why_not_tests(count: int) -> tuple[str, str]:
    if not count:
        return "", ""
    return (
        f"One pair in ten is kept for measuring and is never learned: {count:,} of yours.",
        f"10組に1組は測定用に取っておき、学習しません（該当 {count:,} 件）。",
    )
