"""A version as one file, to use on another machine: a zip of its folder, with a model card."""

import shutil
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import ValidationError

from connective.errors import TsunagiError, first_problem
from connective.formats.files import past_limit, replacing
from connective.formats.tables.delimited import write_csv
from connective.inference.versions.card import model_card, shared_notes
from connective.inference.versions.manifest import LINKS_FOLDER, MANIFEST, Manifest
from connective.inference.versions.portable_encoder import (
    ENCODER_FILES,
    check_encoder,
    copy_encoder,
    is_shipped_base,
)
from connective.inference.versions.version import Version
from connective.inventories.inventory import (
    OWN_COLUMNS,
    Connective,
    Inventory,
    definition_of,
    shipped_inventory,
)
from connective.inventories.inventory_file import read_connectives
from connective.inventories.label_sets import LabelSet, read_label_set

MAX_BYTES = 4 << 30
MAX_TEXT_BYTES = 64 << 20  # of any part but weights

_ENCODER, _CARD, _LABELS, _OWN = "encoder", "README.md", "labels.csv", "connectives.csv"
_OF_A_HEAD = MANIFEST, "weights.safetensors", "memory.safetensors", "training.safetensors"
_PARTS = {
    *_OF_A_HEAD,
    *(f"{LINKS_FOLDER}/{name}" for name in _OF_A_HEAD),
    *(_CARD, _LABELS, _OWN),
    *(f"{_ENCODER}/{name}" for name in ENCODER_FILES),
}
_MOST_RATIO = 20  # weights hardly shrink, and they are most of any real file
_MOST_WORDS = 2000


@dataclass(frozen=True)
class Shared:
    """A shared model, unpacked and checked."""

    version: Version
    labels: LabelSet | None  # the label set of the project that it is from
    own: list[Connective]  # or that project's own connectives


def pack(version: Version, inventory: Inventory, file: Path, with_memory: bool) -> None:
    """`inventory` is the project's, since its answers cover the words that it has by now."""
    version = _for_others(version, with_memory)
    version = replace(version, inventory=version.inventory.with_own(inventory.own))
    own = [c for c in version.inventory if c.word not in shipped_inventory()]
    with replacing(file) as draft, TemporaryDirectory(dir=file.parent, prefix=".") as scratch:
        folder = Path(scratch).resolve()
        if not is_shipped_base(version.spec):
            copy_encoder(version.spec, folder / _ENCODER)
            spec = replace(version.spec, base=str(folder / _ENCODER), revision=None, bundled=True)
            version = replace(version, spec=spec)
        version.save(folder)
        if isinstance(inventory, LabelSet):
            inventory.write(folder / _LABELS)
        elif own:
            write_csv(folder / _OWN, [OWN_COLUMNS, *([*definition_of(c).values()] for c in own)])
        card = model_card(version, [c.word for c in own])
        (folder / _CARD).write_text(card, encoding="utf-8", newline="\n")
        parts = sorted(name for name in _PARTS if (folder / name).exists())
        if sum((folder / name).stat().st_size for name in parts) > MAX_BYTES:
            raise past_limit(file.name, "4 GiB", "4 GiB")
        with ZipFile(draft, "w") as archive:
            for name in parts:
                archive.write(folder / name, name)


def _for_others(version: Version, with_memory: bool) -> Version:
    return replace(
        version.for_sharing(),
        root=None,  # so that Retrain builds on what it has learned, whose labels stay behind
        notes=shared_notes(version.notes),
        memory=version.memory if with_memory else None,
        links=version.links and _for_others(version.links, with_memory),
    )


def unpack(file: Path, folder: Path) -> Shared:
    """Into an empty folder. Only parts with our own names are taken, so none can leave it."""
    try:
        with ZipFile(file) as archive:
            _check_parts(archive.infolist(), file)
            (folder / _ENCODER).mkdir()
            for name in _PARTS.intersection(archive.namelist()):
                (folder / name).parent.mkdir(exist_ok=True)
                with archive.open(name) as packed, (folder / name).open("wb") as copy:
                    shutil.copyfileobj(packed, copy)
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise not_a_model(file, error) from error
    try:
        return _checked(folder)
    except Exception as error:  # safetensors, pydantic and transformers each have their own
        raise not_a_model(file, error, folder) from error


def not_a_model(file: Path, error: Exception, folder: Path | None = None) -> TsunagiError:
    cause = first_problem(error) if isinstance(error, ValidationError) else str(error)
    cause = cause.replace(str(folder), file.name) if folder else cause
    cause = cause.strip().partition("\n")[0][:300].rstrip(".")
    return TsunagiError(
        f"Can't import {file.name} as a model: {cause}.",
        f"{file.name} をモデルとして取り込めません: {cause}",
    )


def _check_parts(parts: list[ZipInfo], file: Path) -> None:
    for part in parts:
        if part.filename not in (*_PARTS, f"{_ENCODER}/", f"{LINKS_FOLDER}/"):
            raise ValueError(f"it holds {part.filename[:60]!r}, which is no part of one")
        # The other methods unpack without bounds.
        if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError("its compression is unknown")
        if part.file_size > MAX_TEXT_BYTES and not part.filename.endswith(".safetensors"):
            raise past_limit(f"{file.name}: {part.filename}", "64 MiB", "64 MiB")
    if not any(part.filename == MANIFEST for part in parts):
        raise ValueError(f"it has no {MANIFEST}")
    unpacked = sum(part.file_size for part in parts)
    if unpacked > MAX_BYTES:
        raise past_limit(file.name, "4 GiB unpacked", "展開後 4 GiB")
    if unpacked > _MOST_RATIO * file.stat().st_size + MAX_TEXT_BYTES:
        en, ja = f"{_MOST_RATIO} times its size unpacked", f"展開後に元の{_MOST_RATIO}倍"
        raise past_limit(file.name, en, ja)


def _checked(folder: Path) -> Shared:
    manifest = Manifest.read(folder)
    if manifest.encoder.bundled:
        check_encoder(folder / _ENCODER)
    elif is_shipped_base(manifest.encoder):
        shutil.rmtree(folder / _ENCODER)
    else:
        raise ValueError(f"it would load {manifest.encoder.base[:100]!r}, which isn't in the file")
    sizes = len(manifest.words), len(manifest.inventory), len(manifest.source_words)
    if max(*sizes, len(manifest.labels or ())) > _MOST_WORDS:
        raise ValueError(f"it has over {_MOST_WORDS:,} words")
    manifest.notes = shared_notes(manifest.notes)
    manifest.write(folder)
    if (folder / LINKS_FOLDER).exists():
        of_links = Manifest.read(folder / LINKS_FOLDER)
        of_links.notes = shared_notes(of_links.notes)
        of_links.write(folder / LINKS_FOLDER)
    version = Version.load(folder)
    heads = [each.head for each in (version, version.for_connectives, version.links) if each]
    for head in filter(None, heads):
        words, features = len(head.words), len(head.centre)
        shapes = {"weight": (words, features), "centre": (features,), "spread": (features,)}
        for name, tensor in head.tensors().items():
            if tensor.shape != shapes.get(name, (words,)):
                raise ValueError(f"its head's {name} is damaged")
    labels = read_label_set(folder / _LABELS) if manifest.labels else None
    own = read_connectives(folder / _OWN) if (folder / _OWN).exists() and not labels else []
    return Shared(version, labels, own)
