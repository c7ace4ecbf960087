"""`mine`."""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, get_args

import typer
from typer import Option

from connective.errors import TsunagiError
from connective.formats.documents.reading import read_documents
from connective.formats.files import replacing
from connective.formats.outputs import MINED_PAIRS, check_output
from connective.inventories.asking import USUAL
from connective.inventories.inventory import LINKS
from connective.pairs.link_mining import mine_links
from connective.pairs.mining import MiningRules, cap_by_connective, mine
from connective.pairs.pair import Pair, Split
from ui.commands.common import options
from ui.commands.common.bench import open_bench
from ui.commands.common.terminal import note

commands = typer.Typer()


@commands.command("mine")
def mine_(
    text: Annotated[
        list[Path],
        typer.Argument(help="Text, Markdown, HTML, LaTeX, reST, Word or JSONL, or folders."),
    ],
    *,
    out: Annotated[
        Path | None, Option("--out", "-o", help="A .jsonl file; left out, stdout.")
    ] = None,
    inventory: options.Inventory = USUAL.inventory,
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
    context: Annotated[
        bool, Option("--context", help="Keep the sentence before and after, for annotators.")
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
    if inventory == LINKS and (no_connective or across_paragraphs or context):
        raise TsunagiError(
            "--no-connective, --across-paragraphs and --context are for two sentences, not links."
        )
    files = _files(out, split) if out else {}
    for file in files.values():
        check_output(file, MINED_PAIRS, reading=text)
    known = open_bench().inventory
    rules = MiningRules(
        min_characters, max_characters, across_paragraphs, comma_only, no_connective, context
    )
    documents = read_documents(text, skip={file.resolve() for file in files.values()})
    pairs: Iterable[Pair] = (
        mine_links(documents, rules)
        if inventory == LINKS
        else mine(documents, known, known.select(inventory), rules)
    )
    if cap or balance:
        pairs = cap_by_connective(pairs, cap, balance)
    words, splits = _write(pairs, files)
    commonest = ", ".join(f"{word} {count:,}" for word, count in words.most_common(5))
    noun = "links" if inventory == LINKS else "connectives"
    note(f"{words.total():,} pairs of {len(words)} {noun}. {commonest}".strip())
    if not words and not across_paragraphs and inventory != LINKS:
        note("If each sentence is a paragraph of its own, add --across-paragraphs.")
    if split:
        sizes = ", ".join(f"{name} {splits[name]:,}" for name in get_args(Split))
        note(f"{sizes}. A document's pairs all go to one file.")


def _files(out: Path, split: bool) -> dict[str, Path]:
    """Where each split goes."""
    return {name: out.with_suffix(f".{name}.jsonl") if split else out for name in get_args(Split)}


def _write(
    pairs: Iterable[Pair], files: dict[str, Path]
) -> tuple[Counter[str | None], Counter[str]]:
    """With no files, to stdout. Returns the counts by connective and by split."""
    words: Counter[str | None] = Counter()
    splits: Counter[str] = Counter()
    with ExitStack() as stack:
        opened = {}
        for path in set(files.values()):
            draft = stack.enter_context(replacing(path))
            opened[path] = stack.enter_context(
                draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n")
            )
        for pair in pairs:
            words[pair.connective] += 1
            splits[pair.split] += 1
            line = json.dumps(pair.as_row(), ensure_ascii=False)
            print(line, file=opened[files[pair.split]] if files else None)
    return words, splits
