"""Which file a command may replace: only an earlier output of the same kind.

A script can then write to one name again and again, while a slip of the hand can't cost a backup,
a text or anyone's own pairs. A kind is told by how its files open, whichever release wrote them.
"""

import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from connective.errors import TsunagiError
from connective.runtime.settings import DEFAULT_PROJECT, Settings

_OPENING_BYTES = 1 << 20


class Output(NamedTuple):
    name: str
    opening: bytes | None  # a pattern for the first bytes of such a file
    zipped: tuple[str, bytes] | None = None  # or, if it is a zip, a part and a pattern for that


# A spreadsheet program saves either table otherwise, so an export that was edited there is safe.
LABELS = Output(
    "an export of labels",
    rb'\{"first": (?=.*"split": ").*"(labelled_at|tsunagi_pair)": '  # JSONL
    rb'|\xef\xbb\xbf"first","second",.*,"labelled_at",.*,"split",',  # CSV
    ("xl/worksheets/sheet1.xml", rb"(?s).*?>labelled_at<.*?>model_said<"),
)
MINED_PAIRS = Output("a file of mined pairs", rb'\{"first": .*"document": .*"origin": "mined"\}')
TASKS = Output(
    "an export for Label Studio", rb'\[\s*(\]\s*$|\{"data": \{"first": .*"tsunagi_pair": )'
)
LABELLING_CONFIG = Output("a labelling config", rb'<View>\s*<Text name="first" value="\$first"')
SHARED_VERSION = Output("an exported model", None, ("tsunagi.json", rb"\{"))
REPORT = Output("a report", rb"(?s)<!doctype html>.{0,500}<title>Tsunagi</title>")
WORKSHEET = Output(
    "a worksheet",
    rb'(?s:\s*<!doctype html>.{0,100}<meta name="generator" content="Tsunagi worksheet">)'
    rb'|\{"first": .*"tsunagi_question": 1\}',
    ("word/document.xml", rb"<\?xml[^>]*><!--Tsunagi worksheet-->"),
)
SUPERVISED_RESULTS = Output("a file of supervised results", rb'\{"training_pairs": ')
STUDY_RESULTS = Output("a file of a study's results", rb'\{\s*"format": \d+,\s*"design": ')


def check_output(path: Path, kind: Output, reading: Iterable[Path] = ()) -> None:
    """Call it before the work begins. `reading` are the command's own inputs."""
    check_outside_the_store(path)
    if not path.exists():
        return
    if any(file.exists() and path.samefile(file) for file in reading):
        raise TsunagiError(f"{path} is what this command reads. Name another file to write.")
    if not path.is_file() or (path.stat().st_size and not _is_of_kind(path, kind)):
        raise TsunagiError(
            f"{path} exists, and isn't {kind.name} that Tsunagi wrote. "
            "Name another file, or move that one away first."
        )


def check_outside_the_store(path: Path) -> None:
    """Even a new file does harm under a name that a project reads its words or its labels from."""
    settings, real = Settings(project=DEFAULT_PROJECT), path.resolve()
    if real.parent == settings.home:
        names = [settings.own_connectives.name]
    elif real.parent.parent == settings.home / "projects":
        names = [settings.own_connectives.name, settings.label_set.name]
    else:
        return
    if real.name.lower() in names or real.name.lower().startswith(settings.database_file.name):
        raise TsunagiError(f"{path} is a name that Tsunagi's store uses. Name another file.")


def _is_of_kind(path: Path, kind: Output) -> bool:
    with path.open("rb") as file:
        if kind.opening and re.match(kind.opening, file.read(_OPENING_BYTES)):
            return True
    if kind.zipped is None:
        return False
    part, opening = kind.zipped
    try:
        with ZipFile(path) as archive, archive.open(part) as unpacked:
            return bool(re.match(opening, unpacked.read(_OPENING_BYTES)))
    except (BadZipFile, KeyError, zlib.error, EOFError, RuntimeError):
        return False
