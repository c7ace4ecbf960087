"""Put a fixed text in its file's place, or show what would change."""

import difflib
import os
import shutil
from pathlib import Path

from connective.errors import TsunagiError
from connective.formats.documents.blocks import lines_of
from connective.formats.documents.manuscript import Manuscript
from connective.formats.files import replacing


def overwrite(file: Path, before: Manuscript, after: Manuscript) -> None:
    """Whole or not at all. The file keeps its permissions, and a link to it stays a link."""
    real = file.resolve()
    if not os.access(real, os.W_OK):
        raise TsunagiError(f"Can't fix {file}: it is read-only.", f"{file} は読み取り専用です。")
    with replacing(real) as draft:
        draft.touch()
        shutil.copymode(real, draft)
        draft.write_bytes(after.content)
        if real.read_bytes() != before.content:
            raise TsunagiError(
                f"{file} changed while it was being fixed, so it was left alone.",
                f"{file} は処理中に変更されたため、書き換えていません。",
            )


def diff(name: str, before: Manuscript, after: Manuscript) -> bytes:
    """In UTF-8, whatever the file's own encoding."""
    lines = difflib.unified_diff(lines_of(before.text), lines_of(after.text), name, name)
    unended = "\n\\ No newline at end of file\n"
    text = "".join(line if line.endswith(("\n", "\r")) else line + unended for line in lines)
    return text.encode(errors="surrogateescape")
