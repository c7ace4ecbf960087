"""`mine`."""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, TextIO, get_args

import typer
from typer import Option

from connective.documents import read_documents
from connective.errors import TsunagiError
from connective.files import replacing
from connective.inventory import load_inventory
from connective.mining import MiningRules, cap_by_connective, mine
from connective.pairs import Pair, Split
from connective.settings import Settings
from ui.commands import options
from ui.commands.terminal import note

commands = typer.Typer()


@commands.command("mine")
def mine_(
    text: Annotated[
        list[Path], typer.Argument(help=".txt, .md, .jsonl (also .gz, .xz), or folders.")
    ],
    *,
    out: Annotated[
        Path | None, Option("--out", "-o", help="A .jsonl file; left out, stdout.")
    ] = None,
    inventory: options.Inventory = "paper",
    no_connective: Annotated[
        float,
        Option(min=0, max=1, help="The share of joints without a connective to keep, as なし."),
    ] = 0.0,
    cap: Annotated[int | None, Option(min=1, help="At most this many pairs a connective.")] = None,
    balance: Annotated[bool, Option("--balance", help="As many of each as of the rarest.")] = False,
    split: Annotated[
        bool, Option("--split", help="Write OUT.train, .dev and .test.jsonl, split by document.")
    ] = False,
    across_paragraphs: Annotated[
        bool,
        Option("--across-paragraphs", help="Pair a paragraph's end with the next one's start."),
    ] = False,
    comma_only: Annotated[
        bool, Option("--comma-only", help="Only connectives before a comma.")
    ] = False,
    min_characters: Annotated[
        int, Option(min=1, help="Of a sentence.")
    ] = MiningRules.min_characters,
    max_characters: Annotated[
        int, Option(max=2000, help="Of a sentence.")
    ] = MiningRules.max_characters,
) -> None:
    """Turn text into pairs, labelled with the connectives that its authors wrote."""
    if (split and not out) or (out and out.suffix.lower() != ".jsonl"):
        raise TsunagiError("Name a .jsonl file to write: --out pairs.jsonl")
    if out and out.resolve() in map(Path.resolve, text):
        raise TsunagiError(f"{out} is being mined. Write the pairs to another file.")
    known = load_inventory(Settings())
    rules = MiningRules(
        min_characters, max_characters, across_paragraphs, comma_only, no_connective
    )
    pairs: Iterable[Pair] = mine(read_documents(text), known, known.select(inventory), rules)
    if cap or balance:
        pairs = cap_by_connective(pairs, cap, balance)
    counts = _write(pairs, out, split)
    commonest = ", ".join(f"{word} {count:,}" for word, count in counts.most_common(5))
    note(f"{counts.total():,} pairs of {len(counts)} connectives. {commonest}".strip())


def _write(pairs: Iterable[Pair], out: Path | None, split: bool) -> Counter[str | None]:
    counts: Counter[str | None] = Counter()
    with ExitStack() as stack:

        def opened(path: Path) -> TextIO:
            draft = stack.enter_context(replacing(path))
            return stack.enter_context(draft.open("w", encoding="utf-8", newline="\n"))

        whole = opened(out) if out and not split else None
        parts = {
            s: opened(out.with_suffix(f".{s}.jsonl")) for s in get_args(Split) if out and split
        }
        for pair in pairs:
            counts[pair.connective] += 1
            line = json.dumps(pair.as_row(), ensure_ascii=False)
            print(line, file=parts[pair.split] if split else whole)
    return counts
