"""Put a fixed text in its file's place. The file keeps its owner, permissions and links."""

import hashlib
import os
import shutil
import uuid
from pathlib import Path

from connective.errors import TsunagiError


def overwrite(file: Path, before: bytes, after: bytes) -> None:
    real = file.resolve()
    if not os.access(real, os.W_OK):
        raise TsunagiError(f"Can't fix {file}: it is read-only.", f"{file} は読み取り専用です。")
    # No reader takes a draft for a text. One that a killed run left goes when the file is fixed.
    prefix = f".tsunagi-{hashlib.sha256(os.fsencode(real.name)).hexdigest()[:8]}-"
    for leftover in real.parent.glob(f"{prefix}*.draft"):
        leftover.unlink(missing_ok=True)
    draft = real.with_name(f"{prefix}{uuid.uuid4().hex[:8]}.draft")
    try:
        draft.touch(0o600)
        _write_over(draft, after)
        if real.read_bytes() != before:
            raise TsunagiError(
                f"{file} changed while it was being fixed, so it was left alone.",
                f"{file} は処理中に変更されたため、書き換えていません。",
            )
        if _can_stand_in(draft, real):
            draft.replace(real)
        else:
            _write_in_place(real, before, after)
    finally:
        draft.unlink(missing_ok=True)


def _can_stand_in(draft: Path, real: Path) -> bool:
    """Give it the file's owner and permissions. A rename can't be cut short, so it is preferred."""
    status = real.stat()
    if status.st_nlink > 1 or not hasattr(os, "chown"):  # on Windows, the access list would be lost
        return False
    try:
        os.chown(draft, status.st_uid, status.st_gid)
        shutil.copystat(real, draft)
        draft.touch()
    except OSError:
        return False
    return True


def _write_in_place(file: Path, before: bytes, after: bytes) -> None:
    try:
        _write_over(file, after)
    except BaseException:  # a full disk, or Ctrl-C
        _write_over(file, before)
        raise


def _write_over(file: Path, content: bytes) -> None:
    """Without emptying it first, so that its space on the disk is never given up."""
    with file.open("r+b") as opened:
        opened.write(content)
        opened.truncate()
        opened.flush()
        os.fsync(opened.fileno())
