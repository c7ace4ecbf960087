"""The pretraining runs that the page started: p1, p2…, each with its own copy of the text."""

import filecmp
import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from connective.errors import TsunagiError
from connective.formats.documents.reading import read_documents
from connective.inference.versions.notes import RUN_NAME
from connective.inference.versions.registry import Registry
from connective.inventories.inventory import NO_CONNECTIVE, SOMETHING_ELSE, shipped_inventory
from connective.japanese.links import join
from connective.japanese.text import normalise
from connective.runtime.settings import Settings
from db.labels.store import LabelStore
from pretrain.electra.own_text import check_length, excerpts, pairs_in
from pretrain.electra.recipe import ADAPTATION, Recipe
from pretrain.electra.record import Record, check_disk
from pretrain.retrain.training_labels import MIN_HELD_OUT, MIN_TRAIN, by_joining, training_events

_PAIRS_LOOKED_AT = 2000
_EXCERPTS = "excerpts.jsonl"


class Runs:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.pretraining

    def names(self) -> list[str]:
        """Newest first."""
        names = (path.name for path in self._folder.glob("p*") if RUN_NAME.fullmatch(path.name))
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

    def unread(self, name: str) -> Path | None:
        """The text kept for the gate. Runs on stored sentences, and older runs, have none."""
        folder = self._folder / name / "unread"
        return folder if folder.exists() else None

    def from_files(self, files: Sequence[Path], store: LabelStore, recipe: Recipe) -> str:
        if not files:
            raise TsunagiError(
                "Upload some text first.", "先にテキストをアップロードしてください。"
            )
        return self._begin(excerpts(read_documents(files)), store, recipe)

    def from_store(self, store: LabelStore, recipe: Recipe) -> str:
        return self._begin(((text, False) for text in _stored_text(store)), store, recipe)

    def delete(self, name: str) -> None:
        """Its number stays taken, since jobs and versions name it."""
        self.record(name)
        for part in (self._folder / name).iterdir():
            shutil.rmtree(part)

    def are_alike(self, name: str, other: str) -> bool:
        """Whether two runs have the same recipe and the same text."""
        text, other_text = (self.text(run) / _EXCERPTS for run in (name, other))
        is_same_recipe = self.record(name).recipe == self.record(other).recipe
        return is_same_recipe and filecmp.cmp(text, other_text, shallow=False)

    def withdraw(self, name: str) -> None:
        """Remove a run that no job has had, and free its number."""
        shutil.rmtree(self._folder / name)

    def _begin(self, text: Iterable[tuple[str, bool]], store: LabelStore, recipe: Recipe) -> str:
        """Whatever would stop the run is raised here, and then nothing of it is left."""
        check_disk(self._folder, recipe, 0)
        is_sized = recipe.start and recipe.steps == ADAPTATION.steps  # else they have been chosen
        name = self._claim()
        read, unread = (self._folder / name / part / _EXCERPTS for part in ("text", "unread"))
        try:
            characters = _write_excerpts(text, read, unread)
            check_length(characters.total())
            _check_pairs(read, unread, store)
            check_length(characters[read])
            recipe = recipe.sized_for(characters[read]) if is_sized else recipe
            check_disk(self._folder, recipe, characters[read])
            self._record(name).begin(recipe)
        except BaseException:
            self.withdraw(name)
            raise
        return name

    def _record(self, name: str) -> Record:
        return Record(self._folder / name / "model")

    def _claim(self) -> str:
        taken = (int(f.name[1:]) for f in self._folder.glob("p*") if f.name[1:].isdecimal())
        name = f"p{max(taken, default=0) + 1}"
        (self._folder / name).mkdir(parents=True)
        return name


def locate_start(settings: Settings, name: str) -> str:
    """A model's folder, by any name that a user has for it. A hub's name stays as it is."""
    registry, runs = Registry(settings), Runs(settings)
    if name in runs.names() or (RUN_NAME.fullmatch(name) and not Path(name).is_dir()):
        return str(runs.record(name).folder)
    folder = registry.folder_of(name)
    return str(folder.resolve()) if folder else registry.base_of(name).name


def _write_excerpts(text: Iterable[tuple[str, bool]], read: Path, unread: Path) -> Counter[Path]:
    """Returns the characters in each file. With nothing unread, that folder is removed."""
    characters: Counter[Path] = Counter()
    for file in read, unread:
        file.parent.mkdir()
    with read.open("w", encoding="utf-8") as one, unread.open("w", encoding="utf-8") as other:
        for excerpt, is_unread in text:
            row = json.dumps({"text": excerpt}, ensure_ascii=False)
            print(row, file=other if is_unread else one)
            characters[unread if is_unread else read] += len(excerpt)
    if not characters[unread]:
        shutil.rmtree(unread.parent)
    return characters


def _check_pairs(read: Path, unread: Path, store: LabelStore) -> None:
    inventory = shipped_inventory()
    of_two, _ = by_joining(training_events(store))
    labelled = [e for e in of_two if e.label and e.label.connective in inventory]
    known = {e.label.pair.key for e in labelled if e.label}
    mined = {pair.key for pair in islice(pairs_in([read], inventory), _PAIRS_LOOKED_AT)} - known
    fresh = (
        pair for pair in pairs_in([unread] * unread.exists(), inventory) if pair.key not in mined
    )
    training = len(mined) + sum(event.split == "train" for event in labelled)
    held_out = sum(event.split == "dev" for event in labelled)
    held_out += len(list(islice((p for p in fresh if p.key not in known), MIN_HELD_OUT)))
    if training < MIN_TRAIN or held_out < MIN_HELD_OUT:
        raise TsunagiError(
            f"The text and your labels give {training:,} pairs with a connective to learn from, "
            f"and {held_out:,} to check on; {MIN_TRAIN} and {MIN_HELD_OUT} are needed. "
            "Add text or labels.",
            f"テキストとラベルから得られる接続詞つきの文の組は、学習用が{training:,}件、検証用が{held_out:,}件です。"
            f"それぞれ{MIN_TRAIN}件と{MIN_HELD_OUT}件必要です。テキストかラベルを増やしてください。",
        )


def _stored_text(store: LabelStore) -> Iterator[str]:
    """Each training pair as running text. The others stay unread, to judge and measure by."""
    for event in store.current():
        if (label := event.label) and event.split == "train":
            first, second = normalise(label.pair.first), normalise(label.pair.second)
            if label.connective == SOMETHING_ELSE:
                yield from (first, second)
            elif label.pair.is_one_sentence:
                yield from filter(None, [join(first, label.connective, second)])
            else:
                joint = "" if label.connective == NO_CONNECTIVE else f"{label.connective}、"
                yield first + joint + second
