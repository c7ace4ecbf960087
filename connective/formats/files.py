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

MAX_FILE_BYTES = 2 << 30
MAX_UNPACKED_BYTES = 1 << 30
MAX_LINES = 10_000_000
MAX_LINE_CHARACTERS = 20_000_000
# euc_jis_2004 is EUC-JP with ① and its like. The two last add half-width kana and ① to ISO-2022-JP.
_ENCODINGS = [
    *("utf_8", "utf_16", "cp932", "euc_jp", "euc_jis_2004"),
    *("iso2022_jp", "iso2022_jp_ext", "iso2022_jp_2004"),
]
_TO_KANJI = b"\x1b$B"  # the escape with which ISO-2022-JP leaves ASCII
_BLOCK_BYTES = 1 << 20
_DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}


def past_limit(name: str, en: str, ja: str) -> TsunagiError:
    return TsunagiError(
        f"{name} is past the limit of {en}.", f"{name} は上限（{ja}）を超えています。"
    )


def format_of(path: Path) -> str:
    """The suffix that names the format, looking through compression: `.jsonl` for a.jsonl.xz."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in _DECOMPRESSORS else suffix


class TextFile:
    """A text file's lines, with their ends as written, for any number of passes.

    The file is read whole and closed at once: its encoding shows only in all of its bytes, and
    Windows can't remove or replace a file that is open.
    """

    def __init__(self, path: Path) -> None:
        self._name, self._content = path.name, read_bytes(path)
        self._encoding = encoding_of(self._content, path.name)

    def __iter__(self) -> Iterator[str]:
        text = io.TextIOWrapper(io.BytesIO(self._content), self._encoding, newline="")
        while line := text.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise _long_line(self._name)
            yield line.removeprefix("\ufeff")

    def read(self, characters: int = -1) -> str:
        """The whole text, or its opening, however long its lines are."""
        text = io.TextIOWrapper(io.BytesIO(self._content), self._encoding, newline="")
        return text.read(characters).removeprefix("\ufeff")


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzip or xz."""
    unpack = _DECOMPRESSORS.get(path.suffix.lower())
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise past_limit(path.name, "2 GiB", "2 GiB")
        with (unpack or open)(path, "rb") as binary:
            _measure(binary, path.name, is_packed=bool(unpack))
            binary.seek(0)
            content: bytes = binary.read()
            return content
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise TsunagiError(
            f"Can't read {path}: {cause}.", f"{path} を読めません: {cause}"
        ) from error


def _measure(binary: IO[bytes], name: str, is_packed: bool) -> None:
    """A pass that keeps nothing, so that a file past a limit is refused in little memory."""
    size = lines = unbroken = 0
    while block := binary.read(_BLOCK_BYTES):
        size += len(block)
        ends = block.count(b"\n") or block.count(b"\r")
        lines, unbroken = lines + ends, 0 if ends else unbroken + len(block)
        if is_packed and size > MAX_UNPACKED_BYTES:
            raise past_limit(name, "1 GiB unpacked", "展開後 1 GiB")
        if lines > MAX_LINES:
            raise past_limit(name, f"{MAX_LINES:,} lines", f"{MAX_LINES:,}行")
        # No character takes more than four bytes. A JSON array may be all on one line.
        if unbroken > 4 * MAX_LINE_CHARACTERS and format_of(Path(name)) != ".json":
            raise _long_line(name)


def _long_line(name: str) -> TsunagiError:
    most = f"{MAX_LINE_CHARACTERS:,}"
    return past_limit(name, f"{most} characters in a line", f"1行{most}文字")


def encoding_of(content: bytes, name: str) -> str:
    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise TsunagiError(
            f"{name} isn't text in UTF-8, UTF-16, CP932, EUC-JP or ISO-2022-JP.",
            f"{name} は UTF-8、UTF-16、CP932、EUC-JP、ISO-2022-JP のテキストではありません。",
        )
    if match.encoding in ("ascii", "utf_8") and _TO_KANJI in content and content.isascii():
        raise TsunagiError(  # it would pass as a text with no Japanese in it
            f"{name} is in ISO-2022-JP, but can't be read as that. Save it as UTF-8.",
            f"{name} は ISO-2022-JP ですが、正しく読めません。UTF-8 で保存してください。",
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
