"""A model version: one folder with everything but the weights of a base that can be downloaded."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.inference.encoders.spec import EncoderSpec
from connective.inference.head import Head
from connective.inference.versions.manifest import (
    FORMAT,
    LINKS_FOLDER,
    MANIFEST,
    Manifest,
    Unrecorded,
)
from connective.inference.versions.memory import Memory
from connective.inference.versions.notes import Built, Imported, Retrained, StoredNotes
from connective.inference.versions.registry import SHIPPED
from connective.inference.versions.training_record import TrainingRecord
from connective.inventories.inventory import LINKS, Inventory
from connective.inventories.label_sets import LabelSet
from connective.inventories.links import Links, link_inventory

_WEIGHTS = "weights.safetensors"
_BUNDLED = "encoder"


@dataclass(frozen=True)
class Version:
    spec: EncoderSpec
    inventory: Inventory
    head: Head | None = None  # None: the language model as it comes
    adapter: dict[str, Tensor] = field(default_factory=dict)
    # The head before any user's label. Retrain starts here, so a deleted label is forgotten.
    root: Head | None = None
    notes: StoredNotes = field(default_factory=Built)
    memory: Memory | None = None
    # The weights with which Check asks whether a written word fits: see checker/fit.
    fit: dict[str, Tensor] = field(default_factory=dict)
    # For a label set: the version for connectives, whose answers its labels start from.
    source: "Version | None" = None
    # Of all the weights but a head that Retrain fitted, whose labels are marked in the memory.
    training: TrainingRecord = field(default_factory=TrainingRecord)
    # The head for links inside a sentence, on the same encoder.
    links: "Version | None" = None
    # The weights of the relation probe, which label sets read: see schemes/relation_probe.py.
    relations: dict[str, Tensor] = field(default_factory=dict)

    def noting(self, **changes: Any) -> "Version":
        return replace(self, notes=self.notes.model_copy(update=changes))

    @property
    def for_connectives(self) -> "Version":
        """Itself or, for a label set, the version beneath it."""
        return self.source or self

    @property
    def recalled_keys(self) -> set[str]:
        return set(self.memory.rows) if self.memory else set()

    @property
    def all_training(self) -> TrainingRecord:
        """With the labels that Retrain fitted the head to."""
        if not (self.memory and self.head):
            return self.training
        return self.training.with_labels(self.memory.fitted_words(self.head.words))

    def has_adapter_of(self, other: "Version") -> bool:
        mine, theirs = self.adapter, other.adapter
        return mine.keys() == theirs.keys() and all(mine[name].equal(theirs[name]) for name in mine)

    def shipped_alike(self) -> Iterator["Version"]:
        """The shipped models on the same encoder, whose heads can read its vectors."""
        for folder in dict.fromkeys(SHIPPED.values()):
            shipped = self.load(folder)
            if self.spec.is_same_as(shipped.spec) and self.has_adapter_of(shipped):
                yield shipped

    def for_sharing(self) -> "Version":
        """Its record tells which pairs it learned from, and not how they were labelled."""
        return replace(self, training=replace(self.all_training, labels=frozenset()))

    def for_measuring(self) -> "Version":
        """It doesn't recall the labels of the test split."""
        return replace(self, memory=self.memory and self.memory.where(~self.memory.is_test))

    @staticmethod
    def check_room(folder: Path) -> None:
        """Refuse a place where saving would fail, or lose more than an earlier build."""
        if folder.is_file():
            raise TsunagiError(f"{folder} is a file. Choose another --out.")
        if Memory.load(folder):
            raise TsunagiError(f"{folder} holds a retrained version. Choose another --out.")
        if (folder / _BUNDLED).exists() and not (folder / _WEIGHTS).exists():
            raise TsunagiError(f"{folder / _BUNDLED} is in the way. Choose another --out.")

    def save(self, folder: Path) -> None:
        """The manifest is written last: a folder without one is not a version."""
        assert self.head is not None
        parts = {"head": self.head.tensors(), "adapter": self.adapter, "fit": self.fit}
        parts["relations"] = self.for_connectives.relations
        if self.root is not None:
            parts["root"] = self.root.tensors()
        if self.source and self.source.head:
            parts["source"] = self.source.head.tensors()
        tensors = {
            f"{part}.{name}": tensor.detach().clone().contiguous()
            for part, named in parts.items()
            for name, tensor in named.items()
        }
        manifest = Manifest(
            format=FORMAT,
            encoder=replace(self.spec, base=_BUNDLED) if self.spec.bundled else self.spec,
            notes=self.notes,
            words=self.head.words,
            inventory=list(self.for_connectives.inventory),
            labels=self.inventory.classes if isinstance(self.inventory, LabelSet) else None,
            source_words=self.source.head.words if self.source and self.source.head else [],
            unrecorded=self.training.unrecorded,
        )
        folder.mkdir(parents=True, exist_ok=True)
        if self.spec.bundled and Path(self.spec.base) != (folder / _BUNDLED).resolve():
            shutil.rmtree(folder / _BUNDLED, ignore_errors=True)  # its tokenizer's files may differ
            shutil.copytree(self.spec.base, folder / _BUNDLED)
        with replacing(folder / _WEIGHTS) as draft:
            draft.write_bytes(save(tensors))
        if self.memory:
            self.memory.save(folder)
        self.training.save(folder)
        if self.links:  # the encoder is stored once
            spec = replace(manifest.encoder, bundled=False)
            replace(self.links, spec=spec, adapter={}).save(folder / LINKS_FOLDER)
        elif (folder / LINKS_FOLDER / MANIFEST).exists():  # an earlier build's
            shutil.rmtree(folder / LINKS_FOLDER)
        manifest.write(folder)

    @classmethod
    def load(cls, folder: Path) -> "Version":
        manifest = Manifest.read(folder)
        try:
            parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
            for key, tensor in load((folder / _WEIGHTS).read_bytes()).items():
                if not tensor.isfinite().all():
                    raise ValueError(f"its {key} holds numbers that are not finite")
                part, _, name = key.partition(".")
                parts[part][name] = tensor
            spec = manifest.encoder
            if spec.bundled:
                spec = replace(spec, base=str((folder / _BUNDLED).resolve()))
            training = TrainingRecord.load(folder, _unrecorded(manifest, parts))
            inventory, source = Inventory(manifest.inventory), None
            if manifest.labels:
                head = Head(manifest.source_words, **parts["source"])
                source = cls(spec, inventory, head, parts["adapter"], training=training)
                source = replace(source, relations=parts.pop("relations", {}))
                inventory = LabelSet(manifest.labels)
            version = cls(
                spec,
                inventory,
                Head(manifest.words, **parts["head"]),
                parts["adapter"],
                Head(manifest.words, **parts["root"]) if parts["root"] else None,
                manifest.notes,
                Memory.load(folder),
                parts["fit"],
                source,
                training,
                relations=parts["relations"],
            )
            if version.memory and version.memory.targets.shape[1] > len(manifest.words):
                raise ValueError("its memory has more words than its head")
            if version.memory and isinstance(manifest.notes, Imported):
                version = replace(version.for_sharing(), memory=version.memory.as_imported())
        except (
            OSError,
            SafetensorError,
            LookupError,
            TypeError,
            AttributeError,
            ValueError,
        ) as error:
            raise TsunagiError(f"The model in {folder} is damaged: {error}.") from error
        if not (folder / LINKS_FOLDER / MANIFEST).exists():
            return version
        return version.with_links(cls.load(folder / LINKS_FOLDER))

    def with_links(self, links: "Version") -> "Version":
        """`links` was made on the same encoder."""
        if unknown := set(links.inventory.words) - set(link_inventory().words):
            raise TsunagiError(f"The model's link {min(unknown)[:30]} is unknown to this Tsunagi.")
        inventory = Links((link_inventory()[word] for word in links.inventory.words), LINKS)
        links = replace(links, spec=self.spec, adapter=self.adapter, inventory=inventory)
        return replace(self, links=links.noting(holds_purged=self.notes.holds_purged))


def _unrecorded(manifest: Manifest, parts: dict[str, dict[str, Tensor]]) -> Unrecorded | None:
    """Before format 4 only Retrain kept a record, in the memory, of what it added to its root."""
    notes = manifest.notes
    if manifest.format >= 4:
        return manifest.unrecorded
    if not isinstance(notes, Retrained) or any(notes.unrecorded_training):
        return "older"
    if notes.root in SHIPPED:
        return "shipped"
    was_tuned = (parts["source"] or parts["root"] or parts["head"])["weight"].any()
    return "older" if was_tuned else None
