"""Which model versions exist and which one is live. Needs neither torch nor a database."""

import logging
import re
import shutil
import uuid
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel, Field

from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.inference.encoders.spec import Base
from connective.inference.versions.manifest import MANIFEST, Manifest
from connective.inference.versions.notes import Built, Damaged, Notes, Pretrained, Retrained
from connective.runtime.settings import Settings

DEFAULT = "default"
COMPACT = "compact"
UNTUNED = "untuned"
UNTUNED_BASE = Base("FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")
# `accurate` names the most accurate of them, which today is the default.
_FOLDERS = {DEFAULT: DEFAULT, "accurate": DEFAULT, "fast": "fast", COMPACT: COMPACT}
SHIPPED = {name: Path(__file__).parents[2] / "models" / folder for name, folder in _FOLDERS.items()}
BUILT_IN = (*SHIPPED, UNTUNED)
_HOW_TO_CHOOSE = "Choose another with tsunagi activate."


@cache
def _warn_once(line: str) -> None:
    logging.getLogger(__name__).warning(line)


class _Pointer(BaseModel):
    """live.json: the versions that have been live, in order."""

    history: list[str] = Field(min_length=1)
    rolled_back: list[str] = []  # those that Roll back has taken out of the history


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ino


class Registry:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.models
        self._pointer = self._folder / "live.json"
        self._activation = self._folder / "activation"

    def stored(self) -> list[str]:
        """The versions that Retrain made, oldest first."""
        names = (manifest.parent.name for manifest in self._folder.glob(f"v*/{MANIFEST}"))
        return sorted((n for n in names if re.fullmatch(r"v\d+", n)), key=lambda n: int(n[1:]))

    def next_folder(self) -> Path:
        taken = (int(f.name[1:]) for f in self._folder.glob("v*") if f.name[1:].isdecimal())
        return self._folder / f"v{max(taken, default=0) + 1}"

    def folder_of(self, name: str) -> Path | None:
        """The folder of a tuned model; None for a plain masked language model."""
        if name in SHIPPED:
            return SHIPPED[name]
        if name in self.stored():
            return self._folder / name
        if (Path(name) / MANIFEST).exists():
            return Path(name)
        if re.fullmatch(r"v\d+", name) and not Path(name).is_dir():
            raise self._no_such_version(name)
        return None

    def history(self) -> list[str]:
        """The versions that Roll back steps through, less any that are gone. The last is live."""
        if not self._pointer.exists():
            return [DEFAULT]
        try:
            steps = _Pointer.model_validate_json(self._pointer.read_bytes()).history
        except (OSError, ValueError):
            _warn_once(f"{self._pointer} is damaged, so {DEFAULT} is live. {_HOW_TO_CHOOSE}")
            return [DEFAULT]
        present = [step for step, _ in groupby(filter(self.exists, steps))] or [DEFAULT]
        if present[-1] != steps[-1]:
            _warn_once(f"{steps[-1]} is gone, so {present[-1]} is live. {_HOW_TO_CHOOSE}")
        return present

    def exists(self, name: str) -> bool:
        """False for a version or a folder that is gone. A hub's name counts as there."""
        if re.fullmatch(r"v\d+", name):
            return (self._folder / name / MANIFEST).exists()
        return not Path(name).is_absolute() or Path(name).exists()

    def live(self) -> str:
        return self.history()[-1]

    def previous(self) -> str | None:
        """The version that was live before this one."""
        *earlier, _ = self.history()
        return earlier[-1] if earlier else None

    def has_been_live(self, name: str) -> bool:
        return name in (*self.history(), *self._rolled_back())

    def _rolled_back(self) -> list[str]:
        try:
            return _Pointer.model_validate_json(self._pointer.read_bytes()).rolled_back
        except (OSError, ValueError):
            return []

    def stamp(self) -> tuple[int, int] | None:
        """Changes with a restore, and with any activation, even of the version that was live."""
        return _stamp(self._pointer)

    def last_activation(self) -> str:
        """A mark that changes when someone chooses the live version, but not with a restore."""
        return self._activation.read_text() if self._activation.exists() else ""

    def stamp_of(self, name: str) -> tuple[int, int] | None:
        """Changes when a stored version's files do."""
        return _stamp(self._folder / name / MANIFEST)

    def full_name(self, name: str) -> str:
        """A name that means the same from any folder."""
        is_folder = name not in (*BUILT_IN, *self.stored()) and Path(name).is_dir()
        return str(Path(name).resolve()) if is_folder else name

    def notes(self, name: str) -> Notes:
        """A damaged version raises nothing, so that it hides no other."""
        folder = self.folder_of(name)
        try:
            return Manifest.read(folder).notes if folder else Built()
        except TsunagiError as error:
            return Damaged(cause=str(error))

    def amend_notes(self, name: str, **changes: Any) -> None:
        manifest = Manifest.read(self._folder / name)
        manifest.notes = manifest.notes.model_copy(update=changes)
        manifest.write(self._folder / name)

    def unrecorded_training(self, name: str) -> tuple[str, str]:
        """When a version's weights last learned from labels that it has no record of, or "".

        With it comes the pretraining run that its encoder is from, or "".
        """
        match self.notes(name) if name in self.stored() else None:
            case Retrained(unrecorded_training=earlier):
                return earlier
            case Pretrained(created_at=trained_at, parent=run):
                return trained_at, run
        return "", ""

    def files(self) -> list[Path]:
        """All that a backup takes. The pointer is first, as it names only what exists already."""
        found = [self._pointer, *(f for n in self.stored() for f in (self._folder / n).rglob("*"))]
        return [file for file in found if file.is_file()]

    def replace_with(self, folder: Path) -> None:
        """Move in the versions and the pointer that `folder` holds, in place of those here."""
        arriving = {manifest.parent.name for manifest in folder.glob(f"v*/{MANIFEST}")}
        with self._lock():
            # By renames, and removing last, so that a kill leaves the live version whole.
            for name in arriving:
                if (self._folder / name).exists():
                    (self._folder / name).rename(folder / f"replaced-{name}")
                (folder / name).rename(self._folder / name)
            if (pointer := folder / self._pointer.name).exists():
                pointer.replace(self._pointer)
            else:
                self._point_at([DEFAULT])
            for name in set(self.stored()) - arriving:
                self._empty(name)

    def _empty(self, name: str) -> None:
        """The folder stays, so that no later version takes its name."""
        folder = self._folder / name
        (folder / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)

    def base_of(self, name: str) -> Base:
        """The masked language model under a version, or the plain one that `name` names."""
        if folder := self.folder_of(name):
            encoder = Manifest.read(folder).encoder
            return Base(encoder.base, encoder.revision)
        return UNTUNED_BASE if name == UNTUNED else Base(self.full_name(name), None)

    def root_of(self, name: str) -> str | None:
        """The model that a version was retrained from at first, if that is recorded."""
        return self.notes(name).root if name in self.stored() else _FOLDERS.get(name, name)

    def could_move_to_default(self, name: str) -> bool:
        """Whether `name` is a user's version on something else than today's default."""
        return name in self.stored() and self.root_of(name) != DEFAULT

    def delete(self, name: str, live: str | None = None) -> None:
        """`live` is a server's --model, which is kept as the registry's own live version is."""
        self.check_known(name)
        with self._lock():
            if name in BUILT_IN or name in (live, self.live()):
                en, ja = ("built in", "内蔵") if name in BUILT_IN else ("live", "使用中")
                raise TsunagiError(
                    f"{name} is {en}, so it can't be deleted.",
                    f"{name} は{ja}のため削除できません。",
                )
            self._empty(name)

    def check_known(self, name: str) -> None:
        if name not in (*BUILT_IN, *self.stored()):
            raise self._no_such_version(name)

    def activate(self, name: str, in_place_of: str | None = None) -> None:
        """Roll back will return to `in_place_of`, by default the version that is live now."""
        self.check_known(name)
        with self._lock():
            self._choose(list(filter(None, [*self.history(), in_place_of, name])))

    def roll_back(self, to: str) -> None:
        """Go back to when `to` was last live, so that doing it twice goes no further."""
        with self._lock():
            history = self.history()
            if to not in history:  # someone has rolled back past it
                self.check_known(to)
                history.append(to)
            while history[-1] != to:
                history.pop()
            self._choose(history)

    def _choose(self, history: list[str]) -> None:
        earlier = {*self._rolled_back(), *self.history()}
        self._point_at(history, rolled_back=earlier - set(history))
        with replacing(self._activation) as draft:
            draft.write_text(uuid.uuid4().hex)

    def _lock(self) -> FileLock:
        self._folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self._folder / "live.lock")

    def _point_at(self, steps: list[str], rolled_back: Iterable[str] = ()) -> None:
        history = [step for step, _ in groupby(steps)]
        pointer = _Pointer(history=history, rolled_back=sorted(rolled_back))
        with replacing(self._pointer) as draft:
            draft.write_text(pointer.model_dump_json(exclude_defaults=True), encoding="utf-8")

    def _no_such_version(self, name: str) -> TsunagiError:
        known = ", ".join((*BUILT_IN, *self.stored()))
        return TsunagiError(
            f"There is no model version {name}. There are: {known}.",
            f"モデル {name} はありません。あるのは {known} です。",
        )
