"""Fetch a model's weights into the hub's cache, going on from where an earlier attempt stopped.

The hub's client names each attempt's partial file anew, so it never resumes, and a process that
is killed leaves that file for good. Here the name is fixed, and the client's own lock guards it.
"""

import errno
import hashlib
import shutil
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.file_download import http_get, repo_folder_name
from huggingface_hub.utils import WeakFileLock, build_hf_headers

from connective.inference.encoders.spec import Base

_SHA256_DIGITS = 64


def fetch_resuming(base: Base, file: str, bar: Any) -> None:
    """`bar` is a class of tqdm's."""
    remote = get_hf_file_metadata(hf_hub_url(base.name, file, revision=base.revision))
    if remote.etag and remote.size:  # or there would be no telling what a partial file is part of
        blob = _blobs_of(base.name) / remote.etag
        blob.parent.mkdir(parents=True, exist_ok=True)
        with _lock_of(blob):
            # Without symbolic links, whoever had the lock before has moved the blob away.
            linked = try_to_load_from_cache(base.name, file, revision=remote.commit_hash)
            if not (blob.exists() or isinstance(linked, str)):
                url = hf_hub_url(base.name, file, revision=remote.commit_hash)
                _complete(blob, url, remote.size, file, bar)
    hf_hub_download(base.name, file, revision=base.revision)  # it finds the blob, and links it


def clear_litter(name: str) -> None:
    """Delete a model's partial files that can't be resumed, and that nobody is writing."""
    for partial in _blobs_of(name).glob("*.incomplete"):
        blob = partial.with_name(partial.name.partition(".")[0])
        if partial != _partial_of(blob) or blob.exists():
            with suppress(OSError), _lock_of(blob, timeout=0.05):  # a timeout is an OSError
                partial.unlink()


def _complete(blob: Path, url: str, size: int, file: str, bar: Any) -> None:
    partial = _partial_of(blob)
    have = partial.stat().st_size if partial.exists() else 0
    if have < size:
        _check_room(blob.parent, size - have)
        with partial.open("ab") as rest:
            http_get(
                url,
                rest,
                resume_size=have,
                headers=build_hf_headers(),
                expected_size=size,
                displayed_filename=file,
                tqdm_class=bar,
            )
    if have and not _is_whole(partial, size, blob.name):  # a power cut may have left anything
        partial.unlink()
        _complete(blob, url, size, file, bar)
    else:
        partial.replace(blob)


def _is_whole(partial: Path, size: int, etag: str) -> bool:
    """The hub's etag for a large file is its SHA-256. A mirror's may be something else."""
    if len(etag) != _SHA256_DIGITS:
        return partial.stat().st_size == size
    with partial.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest() == etag


def _check_room(folder: Path, needed: int) -> None:
    """Before the disk is filled, since the labels may be on it too."""
    disk = shutil.disk_usage(folder)
    if disk.total and disk.free < needed:  # some network mounts report no size
        sizes = f"{needed / 1e6:,.0f} MB are needed, and {disk.free / 1e6:,.0f} MB are free"
        raise OSError(errno.ENOSPC, sizes)


def _blobs_of(name: str) -> Path:
    return Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"), "blobs")


def _partial_of(blob: Path) -> Path:
    return blob.with_name(f"{blob.name}.incomplete")


def _lock_of(blob: Path, timeout: float | None = None) -> AbstractContextManager[object]:
    model = blob.parents[1]
    folder = model.parent / ".locks" / model.name
    folder.mkdir(parents=True, exist_ok=True)
    return WeakFileLock(folder / f"{blob.name}.lock", timeout=timeout)
