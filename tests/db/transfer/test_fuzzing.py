"""Sound files, damaged at random from a seed. A reader gives rows or names a cause.

Each test also wants the sound file read, and some of the damaged ones, since a reader that refused
everything would never crash.
"""

import gzip
import json
import os
import random
import re
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import pytest

from connective.checker.joints import joints_of
from connective.errors import TsunagiError
from connective.formats.documents.manuscript import Manuscript
from connective.formats.tables.rows import to_json
from connective.inventories.inventory import shipped_inventory
from db.labels.label import LABEL_KEYS, Label
from db.transfer.sources import Source
from tests.office_files import packed, with_paragraphs, with_rows, with_strings

ROUNDS = int(os.environ.get("TSUNAGI_FUZZ_ROUNDS", 60))
CASES = Path(__file__).parent / "fixtures"
TEXT = "朝から強い雨が降っていた。しかし、試合は予定どおり行われた。また彼は大きな絵も描いた。"
CSV = "first,second,label,also_fits,labelled_at,extra\r\n"
CSV += '雨だ,"また、寒い",また,でも,2026-01-05,{}\r\n'
AOZORA = (
    "｜試合《しあい》［＃「雨」に傍点］※［＃「木」、第3水準1-85-54］※［＃「口」、U+20BB7、1-2］"
)
SAMPLES = {file.name: file.read_text(encoding="utf-8") for file in sorted(CASES.iterdir())} | {
    "a.csv": CSV,
    "a.tsv": CSV.replace(",", "\t"),
    "a.txt": f"{AOZORA}{TEXT}\n・{TEXT}\n",
    "a.md": f"---\na: 1\n---\n# 題\n\n- **{TEXT}**\n\n> `a`[{TEXT}](b)<rt>c</rt>\n",
    "texts.jsonl": to_json({"id": 1, "text": TEXT}),
}
REFUSED = "label-studio-labels-control.json", "other-columns.jsonl"  # even when they are sound
PIECES = [
    *"\"'\\,\t\r\n\0[]{}<>&=:#*`-《》［］「」。、\ufeff",
    "\\ud800",
    "_xD800_",
    "9" * 5000,
    "-1",
]
VALUES = [
    None,
    True,
    -1,
    1e308,
    "",
    " ",
    "[",
    "また",
    "\ud800",
    "\0",
    "しかし\ud800は",
    [],
    {},
    [[]],
]
VALUES += [[None], [{}], {"choices": 1}, [{"word": [1]}], ["また", 1], "0001-01-01T00:00+09:00"]
KEYS = [*LABEL_KEYS, "first", "second", "split", "document", "text", "data", "accept", "answer"]

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


def damaged(text, rng):
    tokens = re.findall(r"\w+|.", text, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        tokens[at] = rng.choice(["", rng.choice(tokens), *rng.choices(PIECES, k=2), tokens[at] * 2])
    return "".join(tokens)


def flipped(content, rng):
    at = rng.randrange(len(content))
    return content[:at] + rng.randbytes(1) + rng.choice([b"", *[content[at + 1 :]] * 4])


def damaged_text(text, rng):
    content = damaged(text, rng).encode(rng.choice(["utf-8", "utf-16", "cp932"]), "replace")
    return flipped(content, rng) if rng.random() < 0.2 else content


def damaged_archive(parts, rng):
    name = rng.choice([name for name in parts if not re.search("theme|docProps|custom", name)])
    if (kind := rng.random()) < 0.2:
        return flipped(packed(parts), rng)
    if kind < 0.3:
        return packed({other: parts[other] for other in parts if other != name})
    return packed(parts | {name: damaged(parts[name].decode(), rng).encode()})


def retyped(value, rng):
    """The same JSON with another value somewhere in it."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(VALUES)
    if isinstance(value, list):
        return [retyped(value[0], rng), *value[1:]]
    key = rng.choice(KEYS if rng.random() < 0.4 else list(value))
    return value | {key: retyped(value.get(key), rng)}


def read_for_import(file, content):
    """How many pairs are accepted. Each must be fit to store and to export."""
    file.write_bytes(content)
    accepted = 0
    with suppress(TsunagiError):
        for item in Source(file, shipped_inventory()):
            if not isinstance(item, TsunagiError):
                pair = item.pair if isinstance(item, Label) else item
                json.dumps(pair.as_row(), ensure_ascii=False, allow_nan=False).encode()
                accepted += 1
    return accepted


def read_for_checking(file, content):
    """How many joints are found."""
    with suppress(TsunagiError):
        draft = Manuscript.from_bytes(content, file.name)
        draft.with_edits([])
        return len(list(joints_of(draft, shipped_inventory())))
    return 0


def assert_survives(read, file, sound, damage, rounds=ROUNDS):
    """`damage(rng)` gives one damaged copy of the sound content."""
    is_readable, rng = file.name not in REFUSED, random.Random(file.name)
    assert bool(read(file, sound)) == is_readable
    still_read = sum(read(file, damage(rng)) > 0 for _ in range(rounds))
    assert still_read or not is_readable


@pytest.mark.parametrize(
    ("read", "name"),
    [*product([read_for_import], SAMPLES), *product([read_for_checking], ["a.txt", "a.md"])],
)
def test_damaged_text(tmp_path, read, name):
    text = SAMPLES[name]
    assert_survives(read, tmp_path / name, text.encode(), partial(damaged_text, text))


def test_damaged_compression(tmp_path):
    sound = gzip.compress(CSV.encode(), mtime=0)
    assert_survives(read_for_import, tmp_path / "a.csv.gz", sound, partial(flipped, sound))


@pytest.mark.parametrize("name", [name for name in SAMPLES if ".json" in name])
def test_values_of_the_wrong_type(tmp_path, name):
    text = SAMPLES[name]
    row, _ = json.JSONDecoder().raw_decode(text, text.index("{"))

    def damage(rng):
        return json.dumps(retyped(row, rng)).encode()

    assert_survives(read_for_import, tmp_path / name, json.dumps(row).encode(), damage)


def test_damaged_workbooks(tmp_path):
    row = '<row r="2"><c r="A2" t="s"><v>0</v></c><c r="B2" s="0"><v>1.5</v></c></row>'
    parts = with_strings(with_rows(row), "<si><t>雨_x3060_</t></si>")
    parts = {name: parts[name] for name in parts if not re.search("theme|docProps", name)}
    damage = partial(damaged_archive, parts)
    assert_survives(read_for_import, tmp_path / "a.xlsx", packed(parts), damage, 2 * ROUNDS)


def test_damaged_word_documents(tmp_path):
    parts = with_paragraphs('<w:p><w:pPr><w:pStyle w:val="H"/></w:pPr></w:p>', TEXT)
    damage = partial(damaged_archive, parts)
    assert_survives(read_for_checking, tmp_path / "a.docx", packed(parts), damage)
