"""The files that travel inside a backup: model versions, a label set, other projects."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

_PIECE_BYTES = 1 << 24
_PART = r"[\w-][\w.-]*"
_NAME = re.compile(
    rf"(?:connectives|labels)\.csv|projects/{_PART}\.db|models/(?:live\.json|v\d+(?:/{_PART})+)"
)


def start(backup: Path) -> None:
    """A database that was once a backup, and was copied into place, still has that one's files."""
    with closing(sqlite3.connect(backup)) as connection, connection:
        connection.execute("DROP TABLE IF EXISTS files")
        connection.execute("CREATE TABLE files (name TEXT, content BLOB)")


def pack(backup: Path, folder: Path, files: Iterable[Path]) -> None:
    """Each under its name within `folder`."""
    with closing(sqlite3.connect(backup)) as connection, connection:
        for file in files:
            if _NAME.fullmatch(name := file.relative_to(folder).as_posix()):
                rows = ((name, piece) for piece in _pieces(file))
                connection.executemany("INSERT INTO files VALUES (?, ?)", rows)


def unpack(backup: Path, folder: Path) -> bool:
    """False for a backup from before they held files, which says nothing about the models."""
    with closing(sqlite3.connect(backup)) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'files'").fetchone():
            return False
        for name, piece in connection.execute("SELECT name, content FROM files ORDER BY rowid"):
            if not _NAME.fullmatch(str(name)):
                raise ValueError(f"it holds a file that isn't Tsunagi's, {name!r}")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("ab") as file:
                file.write(piece)
    return True


def _pieces(file: Path) -> Iterator[bytes]:
    with file.open("rb") as content:
        yield content.read(_PIECE_BYTES)
        yield from iter(lambda: content.read(_PIECE_BYTES), b"")
