"""Opening users' text files, and replacing our own atomically."""

import gzip
import io
import lzma
import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes
from filelock import FileLock, Timeout

from connective.errors import TsunagiError

MAX_LINE_CHARACTERS = 20_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp932", "euc_jp"]
_SAMPLE_BYTES = 1 << 20
_DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}


def format_of(path: Path) -> str:
    """The suffix that names the format, looking through compression: `.jsonl` for a.jsonl.xz."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _DECOMPRESSORS else suffix


def read_lines(path: Path) -> Iterator[str]:
    """Stream a text file's lines, with their line ends as written."""
    try:
        with _DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as binary:
            text = io.TextIOWrapper(binary, encoding_of(binary, path), newline="")
            while line := text.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise TsunagiError(
                        f"{path.name} has a line past the limit of {len(line):,} characters."
                    )
                yield line.removeprefix("\ufeff")
    except (OSError, EOFError, lzma.LZMAError, zlib.error, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise TsunagiError(
            f"Can't read {path}: {cause}.", f"{path} を読めません: {cause}"
        ) from error


def encoding_of(binary: IO[bytes], path: Path) -> str:
    sample = binary.read(_SAMPLE_BYTES)
    binary.seek(0)
    if len(sample) == _SAMPLE_BYTES:
        # An even offset beside an ASCII line end or quote splits no character in any of the four.
        end = max(sample.rfind(b"\n"), sample.rfind(b'"'), 0)
        sample = sample[: end + end % 2]
    match = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise TsunagiError(
            f"{path.name} isn't text in UTF-8, UTF-16, CP932 or EUC-JP.",
            f"{path.name} は UTF-8、UTF-16、CP932、EUC-JP のテキストではありません。",
        )
    return match.encoding


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that takes `path`'s place once whole, so that a crash leaves the old file."""
    if not path.parent.is_dir():
        raise TsunagiError(f"Can't write {path}: the folder {path.parent} doesn't exist.")
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Have a folder of checkpoints to oneself, cleared of any draft that a killed process left."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=1)
    except Timeout as error:
        raise TsunagiError(f"Another process is working in {folder}.") from error
    with held:
        for draft in folder.glob("." + "[0-9a-f]" * 32 + "*"):
            draft.unlink()
        yield
