"""What is left of a purged pair outside the database: erase what can be, and name the rest."""

from contextlib import suppress
from pathlib import Path

from connective.errors import TsunagiError
from connective.formats.documents.reading import read_documents
from connective.inference.versions.manifest import LINKS_FOLDER
from connective.inference.versions.memory import Memory
from connective.inference.versions.notes import Damaged
from connective.inference.versions.registry import Registry
from connective.japanese.text import fold
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings


def erase_vectors(settings: Settings, pair: Pair) -> None:
    for file in (file for key in pair.keys for file in settings.vectors.glob(f"*/{key}*")):
        file.unlink(missing_ok=True)


def runs_holding(settings: Settings, pair: Pair) -> list[str]:
    """The page's pretraining runs whose text has both sentences."""
    sentences = {fold(sentence).strip("。、") for sentence in (pair.first, pair.second)}
    folders = sorted(settings.pretraining.glob("p*/text"))
    return [folder.parent.name for folder in folders if _has_all(folder, sentences)]


def _has_all(folder: Path, sentences: set[str]) -> bool:
    missing = set(sentences)
    with suppress(TsunagiError):  # a run can't have read further than this does
        for document in read_documents([folder]):
            for paragraph in map(fold, document.paragraphs):
                if not (missing := {s for s in missing if s not in paragraph}):
                    return True
    return False


def forget_in_versions(
    settings: Settings, pair: Pair, trainable_since: str | None, runs: list[str]
) -> list[str]:
    """No version recalls the pair afterwards. Returns those whose weights may still hold it.

    `trainable_since` is when the pair was first labelled, if it is in the train split.
    """
    registry, holding = Registry(settings), []
    for name in registry.stored():
        folder, notes = settings.models / name, registry.notes(name)
        folder = folder / LINKS_FOLDER if pair.is_one_sentence else folder
        try:
            memory = Memory.load(folder)
        except TsunagiError:
            holding.append(name)
            continue
        rows = memory.rows if memory else {}
        row = next((rows[key] for key in pair.keys if key in rows), None)
        is_fitted = bool(memory and row is not None and memory.fitted[row])
        if memory and row is not None:
            memory.without(pair.keys).save(folder)
        # Training that left no record of its pairs: a fine-tuning, or a version of format 1.
        trained_at, run = registry.unrecorded_training(name)
        holds = is_fitted or run in runs or bool(trainable_since and trainable_since < trained_at)
        if not isinstance(notes, Damaged) and (holds or row is not None):
            registry.amend_notes(name, labels_digest=None, holds_purged=holds or notes.holds_purged)
        holding += [name] * holds
    return holding
