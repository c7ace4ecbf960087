"""The files that travel inside a backup: the model versions, and the choice of the live one."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from connective.errors import TsunagiError
from connective.inference.versions.registry import Registry
from connective.settings import Settings

_PIECE_BYTES = 1 << 24
_PART = r"[\w-][\w.-]*"
_NAME = re.compile(rf"connectives\.csv|models/(?:live\.json|v\d+(?:/{_PART})+)")


def pack(settings: Settings, backup: Path, own_connectives: bool) -> None:
    """`own_connectives` adds that file as it stands, for when it is too damaged to be read."""
    with closing(sqlite3.connect(backup)) as connection, connection:
        connection.execute("CREATE TABLE files (name TEXT, content BLOB)")
        files = [*Registry(settings).files(), *[settings.own_connectives] * own_connectives]
        for file in files:
            name = file.relative_to(settings.home).as_posix()
            if _NAME.fullmatch(name):
                rows = ((name, piece) for piece in _pieces(file))
                connection.executemany("INSERT INTO files VALUES (?, ?)", rows)


def unpack(backup: Path, folder: Path) -> bool:
    """False for a backup from before they held files, which says nothing about the models."""
    with closing(sqlite3.connect(backup)) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'files'").fetchone():
            return False
        for name, piece in connection.execute("SELECT name, content FROM files ORDER BY rowid"):
            if not _NAME.fullmatch(str(name)):
                raise TsunagiError(f"The backup holds a file that isn't Tsunagi's: {name!r}.")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("ab") as file:
                file.write(piece)
    return True


def _pieces(file: Path) -> Iterator[bytes]:
    with file.open("rb") as content:
        yield content.read(_PIECE_BYTES)
        yield from iter(lambda: content.read(_PIECE_BYTES), b"")
