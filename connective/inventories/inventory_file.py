"""The inventory in use: the shipped connectives and the user's own, or a project's label set."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock

from connective.errors import TsunagiError
from connective.formats.tables.rows import read_rows, write_csv
from connective.inventories.inventory import (
    INVENTORY_COLUMNS,
    OWN_COLUMNS,
    Connective,
    Inventory,
    definition_of,
    parse_connective,
    shipped_inventory,
)
from connective.inventories.label_editing import add_to_file, list_cues_in_file, mark_null_in_file
from connective.inventories.label_sets import LabelSet, read_label_set, rename_in_file
from connective.runtime.settings import Settings

MAX_OWN_CONNECTIVES = 500


class InventoryFile:
    """Made once and handed to all that need it. Other processes may edit the file meanwhile."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._last: tuple[bytes | None, Inventory] = None, shipped_inventory()

    @property
    def _holds_labels(self) -> bool:
        return not self._settings.is_default_project and self._settings.label_set.exists()

    @property
    def _path(self) -> Path:
        return self._settings.label_set if self._holds_labels else self._settings.own_connectives

    def current(self) -> Inventory:
        """The very same object for as long as the file is unchanged."""
        content, last = self._path.read_bytes() if self._path.exists() else None, self._last
        if content != last[0]:
            last = self._last = content, shipped_inventory() if content is None else self._parse()
        return last[1]

    def add(self, additions: Iterable[Connective]) -> None:
        """A definition that is there may be repeated, but never replaced."""
        with self._editing() as own:
            for connective in additions:
                word = connective.word
                if word not in own and word in shipped_inventory():
                    raise TsunagiError(
                        f"{word} is already in the inventory.",
                        f"「{word}」はすでに登録されています。",
                    )
                if own.setdefault(word, connective) != connective:
                    raise TsunagiError(
                        f"{word} is already defined, in {own[word].relation}. To change it, edit "
                        f"{self._path}, or remove it and add it again.",
                        f"「{word}」は「{own[word].relation}」として定義済みです。変更するには "
                        f"{self._path} を編集するか、外してから追加し直してください。",
                    )

    def restore(self, stored: Iterable[Connective]) -> None:
        """Definitions from a backup or an export, whose words may have been shipped since."""
        with self._editing() as own:
            own |= {connective.word: connective for connective in stored}

    def remove(self, word: str) -> None:
        with self._editing() as own:
            if own.pop(word, None) is None:
                raise TsunagiError(
                    f"{word[:40]!r} isn't one of your own connectives.",
                    f"「{word[:40]}」は自分の接続詞ではありません。",
                )

    def add_label(self, label: str, gloss: str = "") -> None:
        with self._editing_labels():
            add_to_file(self._path, label, gloss)

    def rename_label(self, old: str, new: str) -> LabelSet:
        """In the file alone. `db.labels.renaming` takes the votes along."""
        with self._editing_labels():
            rename_in_file(self._path, old, new)
        return read_label_set(self._path)

    def mark_null_label(self, label: str | None) -> None:
        with self._editing_labels():
            mark_null_in_file(self._path, label)

    def list_cues(self, label: str, cues: str) -> None:
        with self._editing_labels():
            list_cues_in_file(self._path, label, cues)

    def _editing_labels(self) -> BaseFileLock:
        if not self._holds_labels:
            raise TsunagiError(
                "This project is for connectives, and has no labels of its own.",
                "このプロジェクトは接続詞用で、独自のラベルはありません。",
            )
        return FileLock(self._path.with_suffix(".lock"))

    def _parse(self) -> Inventory:
        """A user's definition stands even if the word has been shipped since. The 21 don't."""
        if self._holds_labels:
            return read_label_set(self._path)
        paper = shipped_inventory().select("paper")
        own = Inventory(c for c in read_connectives(self._path) if c.word not in paper)
        return Inventory({c.word: c for c in (*shipped_inventory(), *own)}.values(), own=own)

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Connective]]:
        if self._holds_labels:
            raise TsunagiError(
                f"This project has labels of its own. To change them, edit {self._path}.",
                f"独自のラベルを変更するには {self._path} を編集してください。",
            )
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            own = {connective.word: connective for connective in self.current().own}
            yield own
            _check_room(len(own))
            records = [list(definition_of(connective).values()) for connective in own.values()]
            write_csv(self._path, [OWN_COLUMNS, *records])


def read_connectives(path: Path) -> list[Connective]:
    own = []
    for line, row in read_rows(path, INVENTORY_COLUMNS, ["word"]):
        try:
            if isinstance(row, TsunagiError):
                raise row
            own.append(parse_connective(row))
            _check_room(len(own))
        except TsunagiError as error:
            raise error.at(f"{path}:{line}") from error
    return own


def _check_room(count: int) -> None:
    if count > MAX_OWN_CONNECTIVES:
        raise TsunagiError(
            f"The limit is {MAX_OWN_CONNECTIVES} connectives of your own.",
            f"自分の接続詞は{MAX_OWN_CONNECTIVES}個までです。",
        )
