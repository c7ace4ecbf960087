"""Fetch models' bases, with progress. Needs no torch, so a server can start first."""

import errno
import io
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub import try_to_load_from_cache as cached
from huggingface_hub.errors import HFValidationError, RemoteEntryNotFoundError
from tqdm import tqdm

from connective.errors import DownloadError
from connective.inference.encoders.resuming import clear_litter, fetch_resuming
from connective.inference.encoders.spec import Base

OnBytes = Callable[[int, int], None]  # those that have come, and those in all

_BASES = ("FacebookAI/xlm-roberta-base", "FacebookAI/xlm-roberta-large")
_SMALL_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json")
_WEIGHTS = "model.safetensors"
# In the order in which transformers looks for them.
_ANY_WEIGHTS = _WEIGHTS, "model.safetensors.index.json", "pytorch_model.bin"
_DISK_IS_FULL = errno.ENOSPC, errno.EDQUOT
_NOT_WRITABLE = errno.EACCES, errno.EROFS


def needs_download(base: Base) -> bool:
    """False for any other model too: transformers knows which files that one has."""
    paths = (cached(base.name, file, revision=base.revision) for file in (*_SMALL_FILES, _WEIGHTS))
    return base.name in _BASES and not all(isinstance(path, str) for path in paths)


def download(base: Base, on_bytes: OnBytes | None = None) -> None:
    """What a shipped model's base lacks. Without `on_bytes`, a progress bar goes to stderr."""
    for name in {base.name, *_BASES}:
        with suppress(HFValidationError):  # a folder
            clear_litter(name)
    if not needs_download(base):
        return
    try:
        check_reachable(base)
        for file in _SMALL_FILES:
            hf_hub_download(base.name, file, revision=base.revision)
        fetch_resuming(base, _WEIGHTS, _bar_for(on_bytes))
    except Exception as error:  # the hub and its HTTP client have their own
        raise DownloadError(*cannot_load(base.name, error)) from error


def download_weights(base: Base) -> None:
    """Of any other model, if they are in one file. transformers fetches whatever else it needs."""
    for file in _ANY_WEIGHTS:
        with suppress(RemoteEntryNotFoundError):
            return fetch_resuming(base, file, _bar_for(None))
    return None


def _bar_for(on_bytes: OnBytes | None) -> type[tqdm]:
    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            shown = {"file": io.StringIO() if on_bytes else sys.stderr, "mininterval": 0.5}
            super().__init__(*arguments, **options | shown)

        def display(self, *arguments: Any, **options: Any) -> None:
            if on_bytes:
                on_bytes(self.n, self.total or 0)
            else:
                super().display(*arguments, **options)

    return Bar


def check_reachable(base: Base) -> None:
    """One request that isn't retried: the hub's client takes a minute to give up."""
    get_hf_file_metadata(hf_hub_url(base.name, "config.json", revision=base.revision))
    print(f"Downloading {base.name}. This is needed once.", file=sys.stderr)


def cannot_load(name: str, error: Exception) -> tuple[str, str]:
    cause, folder = str(error).strip().partition("\n")[0], Path(constants.HF_HUB_CACHE)
    if full := _caused_by(error, _DISK_IS_FULL):
        return (
            f"Can't download the model {name}: the disk that holds {folder} is full "
            f"({full.strerror}). Make room there, or set HF_HOME to a folder on another disk.",
            f"モデル {name} をダウンロードできません。{folder} のディスクに空きがありません"
            f"（{full.strerror}）。空きを作るか、"
            "HF_HOME に別のディスクのフォルダを指定してください。",
        )
    if (denied := _caused_by(error, _NOT_WRITABLE)) and denied.filename and not Path(name).is_dir():
        return (
            f"Can't load the model {name}: {denied}. Downloads are kept in {folder}, "
            "and HF_HOME names another place for them.",
            f"モデル {name} を読み込めません（{denied}）。ダウンロード先は {folder} で、"
            "HF_HOME で変更できます。",
        )
    return (
        f"Can't load the model {name}. Check the name and your connection, or copy "
        f"~/.cache/huggingface from a machine that has it. Cause: {cause}",
        f"モデル {name} を読み込めません。名前と接続を確かめるか、取得済みのマシンから "
        f"~/.cache/huggingface をコピーしてください。原因: {cause}",
    )


def _caused_by(error: BaseException | None, numbers: tuple[int, ...]) -> OSError | None:
    """transformers wraps the system's error in one of its own."""
    while error and not (isinstance(error, OSError) and error.errno in numbers):
        error = error.__cause__
    return error if isinstance(error, OSError) else None
