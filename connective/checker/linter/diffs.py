"""What --fix would change, as a diff that `patch` takes and that is safe to show."""

import difflib
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from connective.errors import Message
from connective.formats.documents.manuscript import Manuscript

# What a terminal or a CI log would obey. A tab, a line's end and a page break are only text.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]")
_ONLY_TO_READ = Message(
    "This diff is only to read: patch can't apply it to this file, but --fix can.",
    "この差分は確認用です。patch では適用できないため、--fix を使ってください。",
)


class Diff(NamedTuple):
    content: bytes
    encoding: str
    notes: list[Message]


def diff(file: Path, before: Manuscript, after: Manuscript) -> Diff:
    """Of the file's own bytes if they are lines of harmless text, and otherwise of its text."""
    if before.content == after.content:
        return Diff(b"", "utf_8", [])
    if before.format != "word" and not before.encoding.startswith(("utf_16", "utf_32")):
        for context in 3, 0:  # a control character may be only in the lines around a change
            content = _unified(file, before.content, after.content, context)
            hunks = content.split(b"\n", 2)[2]
            if not _CONTROL.search(hunks.decode(before.encoding, "replace")):
                return Diff(content, before.encoding, [])
    old, new = (_spelt_out(each.text).encode() for each in (before, after))
    return Diff(_unified(file, old, new, 3), "utf_8", [_ONLY_TO_READ])


def _unified(file: Path, old: bytes, new: bytes, context: int) -> bytes:
    name = _quoted(os.fsencode(file.as_posix()))
    lines = difflib.diff_bytes(
        difflib.unified_diff, _lines(old), _lines(new), name, name, n=context
    )
    unended = b"\n\\ No newline at end of file\n"
    return b"".join(line if line.endswith(b"\n") else line + unended for line in lines)


def _lines(content: bytes) -> Sequence[bytes]:
    return io.BytesIO(content).readlines()  # patch ends a line only at a line feed


def _quoted(name: bytes) -> bytes:
    """As git writes a name that would otherwise be cut at a space, or be obeyed."""
    escaped = re.sub(rb'[\x00-\x1f\x7f"\\]|\xc2[\x80-\x9f]', _in_octal, name)
    return b'"%s"' % escaped if escaped != name or b" " in name else name


def _in_octal(found: re.Match[bytes]) -> bytes:
    return b"".join(b"\\%03o" % byte for byte in found[0])


def _spelt_out(text: str) -> str:
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)
