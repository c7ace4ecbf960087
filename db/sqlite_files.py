"""A SQLite database as files on a disk: opening, copying and removing them."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from connective.errors import TsunagiError

HEADER_BYTES = 100


def connect(file: Path, mode: str, **options: Any) -> sqlite3.Connection:
    """With the mode "rw" or "ro". Unlike the default, neither makes an empty file of a lost one."""
    path = file.absolute().as_posix()
    uri = f"file://{'' if path.startswith('/') else '/'}{quote(os.fsencode(path))}?mode={mode}"
    options["uri"] = True
    connection: sqlite3.Connection = sqlite3.connect(uri, **options)
    return connection


def is_writable(file: Path) -> bool:
    """Even a reader makes the log's files in the folder."""
    return os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)


def remove_journals(file: Path) -> None:
    for suffix in "-journal", "-wal", "-shm":
        Path(f"{file}{suffix}").unlink(missing_ok=True)


def copy_read_only(file: Path, copy: Path) -> None:
    """Copy a database that this user can't write to, with whatever its log still holds."""
    log = Path(f"{file}-wal")
    if log.exists() and Path(f"{file}-shm").exists():  # its owner may be writing
        try:
            with closing(connect(file, "ro")) as source, closing(sqlite3.connect(copy)) as target:
                source.backup(target)
        except sqlite3.Error as error:
            raise TsunagiError(
                f"Can't use the database {file}: {error}.",
                f"データベース {file} を使えません: {error}",
            ) from error
        return
    written_at = file.stat().st_mtime_ns
    shutil.copyfile(file, copy)
    if log.exists():
        shutil.copyfile(log, f"{copy}-wal")
    if file.stat().st_mtime_ns != written_at:
        raise TsunagiError(
            f"The database {file} changed while it was being read. Try again.",
            f"読み出し中にデータベース {file} が変更されました。もう一度実行してください。",
        )
