"""The int8 graphs on this machine, a folder for each. Any of them can be written again."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from huggingface_hub import cached_assets_path

_KEPT_BYTES = 1_000_000_000  # three graphs of XLM-R large
_KEPT_SECONDS = 30 * 24 * 60 * 60  # since a graph was last opened


class KeptGraph:
    def __init__(self, folder: Path) -> None:
        self.folder, self.file = folder, folder / "encoder.onnx"
        self._lock_file = folder / ".lock"
        self.lock = FileLock(self._lock_file)  # hold it to write, open or delete the graph
        self._checked = folder / "checked"  # it lists the files' sizes, and is touched at each use

    @classmethod
    def named(cls, name: str) -> "KeptGraph":
        return cls(cached_assets_path("tsunagi", "int8", name))

    def provide(self, write: Callable[[], None]) -> None:
        """Have it written unless it is whole. A failed attempt leaves nothing behind."""
        if self._checked.exists() and self._checked.read_text() == self._sizes():
            with suppress(OSError):  # it may be another user's
                self._checked.touch()
            return
        self._empty()  # of the drafts that a killed process left
        try:
            write()
            self._checked.write_text(self._sizes())
        except BaseException:
            with suppress(OSError):
                self._empty()
            raise

    def delete_old_others(self) -> None:
        """Keep those that were used lately, the latest first, as far as there is room."""
        others = [KeptGraph(f) for f in self.folder.parent.glob("*/") if f != self.folder]
        room = _KEPT_BYTES - self._bytes()
        for graph in sorted(others, key=KeptGraph._idle_seconds):
            with suppress(OSError), graph.lock.acquire(timeout=0):  # a timeout is an OSError
                if graph._idle_seconds() < _KEPT_SECONDS and (size := graph._bytes()) <= room:
                    room -= size
                else:
                    graph._empty()
                    graph._lock_file.unlink()
                    graph.folder.rmdir()

    def _empty(self) -> None:
        """The weights go first: Windows refuses that while they are in use, and all then stays."""
        for file in sorted(self._files(), key=lambda file: file.stat().st_size, reverse=True):
            file.unlink()

    def _files(self) -> list[Path]:
        return [file for file in self.folder.glob("*") if file != self._lock_file]

    def _bytes(self) -> int:
        return sum(file.stat().st_size for file in self._files())

    def _idle_seconds(self) -> float:
        with suppress(OSError):
            return time.time() - self._checked.stat().st_mtime
        return float("inf")

    def _sizes(self) -> str:
        """Tells a whole graph from one that a cache cleaner has been at."""
        return str([file.stat().st_size for file in sorted(self.folder.glob("[!.]*.*"))])
