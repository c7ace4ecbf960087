"""Fetch the shipped models' bases, with progress. Needs no torch, so a server can start first."""

import io
import sys
from collections.abc import Callable
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub import try_to_load_from_cache as cached
from tqdm import tqdm

from connective.errors import DownloadError
from connective.inference.encoders.spec import Base

OnBytes = Callable[[int, int], None]  # those that have come, and those in all

_BASES = ("FacebookAI/xlm-roberta-base", "FacebookAI/xlm-roberta-large")
_SMALL_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json")
_WEIGHTS = "model.safetensors"


def needs_download(base: Base) -> bool:
    """False for any other model too: transformers knows which files that one has."""
    paths = (cached(base.name, file, revision=base.revision) for file in (*_SMALL_FILES, _WEIGHTS))
    return base.name in _BASES and not all(isinstance(path, str) for path in paths)


def download(base: Base, on_bytes: OnBytes | None = None) -> None:
    """Whatever is missing. Without `on_bytes`, a progress bar goes to stderr."""
    if not needs_download(base):
        return

    class Bar(tqdm):
        furthest = 0  # the hub may keep two bars, for bytes received and bytes written

        def __init__(self, *arguments: Any, **options: Any) -> None:
            shown = {"file": io.StringIO() if on_bytes else sys.stderr, "mininterval": 0.5}
            super().__init__(*arguments, **options | shown)

        def display(self, *arguments: Any, **options: Any) -> None:
            if on_bytes:
                Bar.furthest = max(Bar.furthest, self.n)
                on_bytes(Bar.furthest, self.total or 0)
            else:
                super().display(*arguments, **options)

    try:
        check_reachable(base)
        for file in _SMALL_FILES:
            hf_hub_download(base.name, file, revision=base.revision)
        hf_hub_download(base.name, _WEIGHTS, revision=base.revision, tqdm_class=Bar)
    except Exception as error:  # the hub and its HTTP client have their own
        raise DownloadError(*cannot_load(base.name, error)) from error


def check_reachable(base: Base) -> None:
    """One request that isn't retried: the hub's client takes a minute to give up."""
    get_hf_file_metadata(hf_hub_url(base.name, "config.json", revision=base.revision))
    print(f"Downloading {base.name}. This is needed once.", file=sys.stderr)


def cannot_load(name: str, error: Exception) -> tuple[str, str]:
    cause = str(error).strip().partition("\n")[0]
    return (
        f"Can't load the model {name}. Check the name and your connection, or copy "
        f"~/.cache/huggingface from a machine that has it. Cause: {cause}",
        f"モデル {name} を読み込めません。名前と接続を確かめるか、取得済みのマシンから "
        f"~/.cache/huggingface をコピーしてください。原因: {cause}",
    )
