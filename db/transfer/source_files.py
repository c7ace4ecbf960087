"""The files of an import that holds several: a zip or a folder, as doccano's or a storage's."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from connective.errors import Message, TsunagiError
from connective.formats.archives import opened_archive
from connective.formats.files import format_of, past_limit, read_bytes
from connective.formats.tables.rows import is_json

MAX_FILES = 100_000
_MAX_MIB = 1024
_TABLES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")


def tables_in(folder: Path) -> list[Path]:
    """Empty if it holds anything else too."""
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    shown = [file for file in files if not _is_hidden(file.relative_to(folder).as_posix())]
    return shown if all(_is_table(file.name) for file in shown) else []


@contextmanager
def unpacked_tables(path: Path, scratch: Path | None) -> Iterator[list[Path]]:
    """Each keeps its own name, which says whose it is, but none of the folders above it."""
    with TemporaryDirectory(dir=scratch) as folder:
        files, kind = [], Message("a zip archive", "zip ファイル")
        with opened_archive(read_bytes(path), path.name, kind, _MAX_MIB) as archive:
            names = sorted(filter(_is_table, archive.namelist()))
            if len(names) > MAX_FILES:
                raise past_limit(path.name, f"{MAX_FILES:,} files", f"{MAX_FILES:,}ファイル")
            for number, name in enumerate(names):
                files.append(Path(folder, str(number), Path(name.replace(":", "_")).name))
                files[-1].parent.mkdir()
                with archive.open(name) as packed, files[-1].open("wb") as copy:
                    shutil.copyfileobj(packed, copy)
        if not files:
            raise TsunagiError(
                f"{path.name} holds no {', '.join(_TABLES)} file.",
                f"{path.name} に {'、'.join(_TABLES)} のファイルがありません。",
            )
        yield files


def _is_table(name: str) -> bool:
    if name.endswith("/") or _is_hidden(name):
        return False
    return format_of(Path(name)) in _TABLES or is_json(Path(name))


def _is_hidden(name: str) -> bool:
    parts = (part for part in PurePosixPath(name).parts if part != "..")
    return any(part.startswith((".", "__MACOSX")) for part in parts)
