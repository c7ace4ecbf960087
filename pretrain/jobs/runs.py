"""The pretraining runs that the page started: p1, p2…, each with its own copy of the text."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from connective.errors import TsunagiError
from connective.formats.documents.reading import text_files
from connective.formats.tables.rows import Row, write_jsonl
from connective.inventory import NO_CONNECTIVE, SOMETHING_ELSE
from connective.japanese.text import normalise
from connective.settings import Settings
from db.labels.store import LabelStore
from pretrain.electra.recipe import Recipe
from pretrain.electra.record import Record


class Runs:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.pretraining

    def names(self) -> list[str]:
        """Newest first."""
        names = (path.name for path in self._folder.glob("p*") if re.fullmatch(r"p\d+", path.name))
        begun = (name for name in names if self._record(name).has_begun)
        return sorted(begun, key=lambda name: -int(name[1:]))

    def record(self, name: str) -> Record:
        if name not in self.names():
            raise TsunagiError(
                f"There is no pretraining run {name}.", f"事前学習 {name} はありません。"
            )
        return self._record(name)

    def text(self, name: str) -> Path:
        return self._folder / name / "text"

    def from_files(self, files: Sequence[Path], recipe: Recipe) -> str:
        if not files:
            raise TsunagiError(
                "Upload some text first.", "先にテキストをアップロードしてください。"
            )
        found = list(text_files(files))
        name = self._claim()
        for number, (file, _) in enumerate(found, 1):
            folder = self.text(name) / str(number)  # two uploads may share a name
            folder.mkdir()
            shutil.copyfile(file, folder / file.name)
        self._record(name).begin(recipe)
        return name

    def from_store(self, store: LabelStore, recipe: Recipe) -> str:
        name = self._claim()
        write_jsonl(self.text(name) / "stored.jsonl", _stored_text(store))
        self._record(name).begin(recipe)
        return name

    def delete(self, name: str) -> None:
        """Its number stays taken, since jobs and versions name it."""
        self.record(name)
        for part in (self._folder / name).iterdir():
            shutil.rmtree(part)

    def _record(self, name: str) -> Record:
        return Record(self._folder / name / "model")

    def _claim(self) -> str:
        taken = (int(f.name[1:]) for f in self._folder.glob("p*") if f.name[1:].isdecimal())
        name = f"p{max(taken, default=0) + 1}"
        self.text(name).mkdir(parents=True)
        return name


def _stored_text(store: LabelStore) -> Iterator[Row]:
    """Each pair as running text. A held-out pair's label is left out: the gate uses it."""
    for event in store.current():
        if label := event.label:
            first, second = normalise(label.pair.first), normalise(label.pair.second)
            if event.split != "train" or label.connective == SOMETHING_ELSE:
                yield from ({"text": first}, {"text": second})
            else:
                joint = "" if label.connective == NO_CONNECTIVE else f"{label.connective}、"
                yield {"text": first + joint + second}
