"""The model's judgements in a form that can be kept: no sentence is in a key or in a verdict."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from connective.checker.fit.judgement import BEFORE
from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.inference.versions.registry import COMPACT, SHIPPED, Registry
from connective.inventories.inventory import LINKS, Inventory
from connective.pairs.pair import Pair

_HASHED_UP_TO = 64 << 20  # bytes; a larger file is known by its size and time
_MAX_VERDICTS = 200_000  # about ten million characters of text


class Verdict(NamedTuple):
    is_flagged: bool = False  # as unlikely if a word is written, or else as missing
    bars: dict[str, float] | None = None  # only at a link, or if flagged, narrow or a turn
    is_known: bool = True  # False if the model's inventory lacks the written word
    margin: float | None = None  # the judgement's, where it is narrow
    is_turn: bool = False  # a word is missing if the sentence opens a paragraph


_LINE = TypeAdapter(tuple[str, Verdict])


def key_of(pair: Pair, identity: str) -> str:
    before = LINKS if pair.is_one_sentence else pair.extra.get(BEFORE, "")
    joint = "\0".join((identity, before, pair.first, pair.connective or "", pair.second))
    return hashlib.sha256(joint.encode()).hexdigest()[:24]


def identity_of(name: str, registry: Registry, inventory: Inventory, precision: str) -> str:
    """Changes with anything that a verdict depends on. It needs no torch.

    Files count by their content, so that a cache still holds in CI's next fresh installation.
    """
    folder = registry.folder_of(name) or Path(name)
    if folder.is_dir():
        files = [file for file in sorted(folder.rglob("*")) if file.is_file()]
        model = [_digest(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    else:
        from huggingface_hub import try_to_load_from_cache

        base, revision = registry.base_of(name)
        with suppress(ValueError):  # loading it will say what is wrong with the name
            snapshot = try_to_load_from_cache(base, "config.json", revision=revision)
            revision = Path(snapshot).parent.name if isinstance(snapshot, str) else revision
        model = [base, revision or ""]
    return hashlib.sha256(f"{model} {inventory.own} {precision} {_code()}".encode()).hexdigest()


@lru_cache(256)
def _digest(file: Path, size: int, changed_at: int) -> str:
    if size > _HASHED_UP_TO:
        return f"{file.name} {size} {changed_at}"
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


@cache
def _code() -> str:
    package = Path(__file__).parents[2]
    files = sorted([*package.rglob("*.py"), *package.glob("data/**/*.csv")])
    files.append(SHIPPED[COMPACT] / "weights.safetensors")  # which screens for other models
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class VerdictCache:
    """In memory and, given a folder, in a file that processes append to, a verdict to a line."""

    def __init__(self, folder: Path | None = None, known: Mapping[str, Verdict] | None = None):
        self._file = folder / "verdicts.jsonl" if folder else None
        self.known = dict(known or {})
        with suppress(OSError, TsunagiError):  # it is only a cache
            self._read()

    def add(self, verdicts: Mapping[str, Verdict]) -> None:
        self.known |= verdicts
        if not self._file:
            return
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab", buffering=0) as file:
                # The first line end closes any line that a killed process left unfinished.
                file.write("".join(f"\n{json.dumps(item)}" for item in verdicts.items()).encode())

    def _read(self) -> None:
        if not self._file:
            return
        lines = self._file.read_bytes().splitlines()
        for line in lines[-_MAX_VERDICTS:]:
            with suppress(ValueError):
                key, self.known[key] = _LINE.validate_json(line)
        if len(lines) > 1.5 * _MAX_VERDICTS:
            with replacing(self._file) as draft:
                draft.write_bytes(b"\n".join(lines[-_MAX_VERDICTS:]))
