"""Get a Hugging Face masked language model: from disk if it is there, else by downloading."""

import os
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from transformers import (
    MODEL_FOR_MASKED_LM_MAPPING,
    AutoConfig,
    AutoModelForMaskedLM,
    AutoTokenizer,
)
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import logging

from connective.errors import DownloadError, TsunagiError
from connective.inference.encoders.download import cannot_load, check_reachable, download_weights
from connective.inference.encoders.spec import Base
from connective.runtime.extras import require_extra


def load_pretrained(
    base: str, revision: str | None, dtype: torch.dtype, *, head_optional: bool = False
) -> tuple[Any, Any]:
    """The tokenizer and the model. A model that is cached is loaded without a request."""
    if (base.startswith((".", "~")) or Path(base).is_absolute()) and not Path(base).is_dir():
        raise TsunagiError(
            f"Can't load the model {base}: there is no such folder.",
            f"モデル {base} を読み込めません。フォルダがありません。",
        )
    quieten()
    # Or a model with only .bin weights has the hub asked for a converted copy at every load.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    try:
        try:
            return _load(base, revision, dtype, head_optional, offline=True)
        except Exception as error:  # a download that was cut off leaves any file missing
            if Path(base).exists() or isinstance(error, TsunagiError):
                raise
            check_reachable(Base(base, revision))
            config = AutoConfig.from_pretrained(base, revision=revision)
            if type(config) in MODEL_FOR_MASKED_LM_MAPPING:  # any other is refused below
                download_weights(Base(base, revision))
            logging.enable_progress_bar()
            return _load(base, revision, dtype, head_optional, offline=False)
    except TsunagiError:
        raise
    except Exception as error:  # the hub, its HTTP client and each file format have their own
        kind = TsunagiError if Path(base).exists() else DownloadError
        raise kind(*cannot_load(base, error)) from error


def quieten() -> None:
    """transformers reports on every load and save, in the middle of our own progress bars."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()


def cached_revision(base: str) -> str | None:
    """The commit that a hub name stands for on this machine. A folder has none."""
    config = None if Path(base).is_dir() else try_to_load_from_cache(base, "config.json")
    return Path(config).parent.name if isinstance(config, str) else None


def _dictionary(base: str, source: dict[str, Any]) -> dict[str, Any]:
    """Japanese BERTs that name no MeCab dictionary date from when ipadic was the only one."""
    config = get_tokenizer_config(base, **source)
    if config.get("word_tokenizer_type") != "mecab":
        return {}
    options = {"mecab_dic": "ipadic"} | (config.get("mecab_kwargs") or {})
    if options["mecab_dic"] == "unidic_lite":
        require_extra("unidic", base)
    return {"mecab_kwargs": options}


def _load(
    base: str, revision: str | None, dtype: torch.dtype, head_optional: bool, offline: bool
) -> tuple[Any, Any]:
    source: dict[str, Any] = {"revision": revision, "local_files_only": offline}
    model, report = AutoModelForMaskedLM.from_pretrained(
        base,
        dtype=torch.float32,
        output_loading_info=True,
        adapter_kwargs={"local_files_only": offline},  # or it asks the hub for an adapter
        **source,
    )
    tokenizer = AutoTokenizer.from_pretrained(base, **source, **_dictionary(base, source))
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise OSError("its tokenizer's files are missing")
    if (report["missing_keys"] and not head_optional) or tokenizer.mask_token_id is None:
        raise TsunagiError(
            f"{base} has no trained head for filling masks, so its answers would be random. "
            "Fine-tune it first: tsunagi build --whole.",
            f"{base} にはマスクを埋める学習済みの層がないため、使えません。",
        )
    # Loading in another type would change torch's default for every thread meanwhile.
    for parameter in model.parameters():
        parameter.data = parameter.data.to(dtype)
    return tokenizer, model.eval()
