"""A SQLite database as files on a disk: opening, copying, checking and removing them."""

import hashlib
import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil

from connective.errors import TsunagiError

HEADER_BYTES = 100
WAIT_FOR_WRITER_SECONDS = 600  # longer than the largest import takes
# Buckets, network drives, clusters' file systems, and a host's folder inside a virtual machine.
_REMOTE = re.compile(
    r".*fuse.*|nfs.*|cifs|smb.*|afpfs|.*dav.*|9p|virtiofs|vboxsf|drvfs|fakeowner|"
    r"lustre|gpfs|ceph|beegfs|wekafs|afs"
)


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


def is_remote(file: Path) -> bool:
    """Whether it is on anything but a disk of this machine, where a write-ahead log isn't safe.

    The log needs memory that processes share through a file. It also keeps the latest labels in a
    second file, which a bucket may upload without the first.
    """
    real = file.resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if real.is_relative_to(m.mountpoint)]
    if not mounts:
        return real.drive.startswith("\\\\")  # a Windows share with no drive letter
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint))  # the last one covers
    return bool(_REMOTE.fullmatch(mount.fstype)) or "remote" in mount.opts.split(",")


def damage_in(file: Path) -> str | None:
    """What is wrong with the file as a database of ours. The rows' contents aren't looked at."""
    try:
        with closing(sqlite3.connect(file, timeout=WAIT_FOR_WRITER_SECONDS)) as connection:
            connection.execute("SELECT version_num FROM alembic_version, label_events LIMIT 1")
            [verdict] = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise TsunagiError(f"Can't use the database {file}: {error}.") from error
        return str(error)
    except UnicodeDecodeError:  # SQLite's own message quotes the damaged bytes
        return "its schema can't be read"
    return None if verdict == "ok" else " ".join(verdict.split())


def add_checksum(file: Path) -> None:
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("DROP TABLE IF EXISTS checksum")
        connection.execute("CREATE TABLE checksum (sha256 TEXT)")
        connection.execute("INSERT INTO checksum VALUES (?)", [_checksum(connection)])


def matches_checksum(file: Path) -> bool | None:
    """None if the file has none."""
    with closing(sqlite3.connect(file)) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'checksum'").fetchone():
            return None
        return connection.execute("SELECT * FROM checksum").fetchall() == [(_checksum(connection),)]


def _checksum(connection: sqlite3.Connection) -> str:
    """Of the rows rather than the bytes, which merely opening the file with a tool may change."""
    checksum = hashlib.sha256()
    tables = connection.execute(
        "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name != 'checksum' "
        "AND name NOT LIKE 'sqlite_%' ORDER BY name"
    )
    for name, definition in tables.fetchall():
        checksum.update(ascii((name, definition)).encode())
        quoted = name.replace('"', '""')
        for row in connection.execute(f'SELECT * FROM "{quoted}" ORDER BY rowid'):
            values = [hashlib.sha256(v).digest() if isinstance(v, bytes) else v for v in row]
            checksum.update(ascii(values).encode())
    return checksum.hexdigest()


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
