"""An encoder that travels inside a shared model: weights, a vocabulary and plain settings."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import safe_open

from connective.inference.encoders.spec import EncoderSpec
from connective.inference.versions.manifest import Manifest
from connective.inference.versions.registry import SHIPPED, UNTUNED_BASE

_CONFIG, _WEIGHTS = "config.json", "model.safetensors"
_SETTINGS = (_CONFIG, "tokenizer_config.json", "special_tokens_map.json")
_VOCABULARIES = (
    *("tokenizer.json", "added_tokens.json", "vocab.txt", "vocab.json", "merges.txt"),
    *("tokenizer.model", "spiece.model", "spm.model", "sentencepiece.bpe.model"),
)
ENCODER_FILES = (_WEIGHTS, *_SETTINGS, *_VOCABULARIES)

# Settings by which transformers would fetch or import code, or open some other file.
_UNSAFE_KEY = re.compile(
    r"^_(?!_type$)|auto_map|custom_|remote_code|implementation|kernel|quantization|"
    r"transformers_weights|init_inputs|mecab_option|(?:file|files|path|dir)$"
)
# The one auto_map that may stay. It names no file here, and makes transformers use its own class.
_OWN_TOKENIZER = {"AutoTokenizer": ["transformers.BertJapaneseTokenizer", None]}
_MOST_LAYERS = 128


def is_shipped_base(spec: EncoderSpec) -> bool:
    """Only these go by name. Any other repository might hold code, or be gone tomorrow."""
    shipped = (Manifest.read(folder).encoder for folder in SHIPPED.values())
    names = {UNTUNED_BASE.name, *(each.base for each in shipped if not each.bundled)}
    is_pinned = spec.revision is None or re.fullmatch("[0-9a-f]{40}", spec.revision)
    return spec.base in names and not spec.bundled and bool(is_pinned)


def copy_encoder(spec: EncoderSpec, folder: Path) -> None:
    """Nothing else of the base's folder goes along, and no setting that names a path."""
    folder.mkdir(parents=True)
    source = Path(spec.base)
    if not source.is_dir() and not source.is_absolute():
        config = try_to_load_from_cache(spec.base, _CONFIG, revision=spec.revision)
        source = Path(config).parent if isinstance(config, str) else source
    if (source / _WEIGHTS).is_file():
        for name in ENCODER_FILES:
            if (source / name).is_file():
                shutil.copyfile(source / name, folder / name)
    else:
        _convert(spec, folder)
    for file in (folder / name for name in _SETTINGS if (folder / name).exists()):
        settings = _without_unsafe_keys(json.loads(file.read_bytes()))
        file.write_text(json.dumps(settings, ensure_ascii=False, indent=1), encoding="utf-8")


def _convert(spec: EncoderSpec, folder: Path) -> None:
    """For weights that are pickled, in several files, or yet to be downloaded."""
    from connective.inference.encoders.pretrained import load_pretrained

    tokenizer, model = load_pretrained(spec.base, spec.revision, torch.float32)
    model.save_pretrained(folder, max_shard_size="100GB")
    tokenizer.save_pretrained(folder)
    for file in folder.iterdir():
        if file.name not in ENCODER_FILES:
            file.unlink()


def check_encoder(folder: Path) -> None:
    """Before anything loads it. Raises ValueError, with the cause."""
    from transformers import AutoConfig, AutoModelForMaskedLM

    for file in (folder / name for name in _SETTINGS if (folder / name).exists()):
        if _without_unsafe_keys(settings := json.loads(file.read_bytes())) != settings:
            raise ValueError(f"its {file.name} asks for code or for another file")
    sizes = json.loads((folder / _CONFIG).read_bytes()).items()
    if any("layers" in key and isinstance(n, int) and n > _MOST_LAYERS for key, n in sizes):
        raise ValueError(f"its encoder has over {_MOST_LAYERS} layers")
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    with torch.device("meta"):  # which takes no memory, whatever sizes the settings claim
        # The type is torch's default meanwhile, for a server's other threads too.
        model = AutoModelForMaskedLM.from_config(
            config, trust_remote_code=False, dtype=torch.float32
        )
    values = sum(tensor.numel() for tensor in (*model.parameters(), *model.buffers()))
    if values > (folder / _WEIGHTS).stat().st_size:
        raise ValueError("its encoder's settings don't fit its weights")
    check_weights(folder)


def check_weights(folder: Path) -> None:
    """Raises ValueError if any of the encoder's weights is NaN or infinite."""
    for file in folder.glob("*.safetensors"):
        with safe_open(file, "pt") as weights:
            for name in weights.keys():  # noqa: SIM118 (it is no dict)
                if not weights.get_tensor(name).isfinite().all():
                    raise ValueError(f"{file} holds values that aren't numbers, in {name}")


def _without_unsafe_keys(value: Any) -> Any:
    if isinstance(value, dict):
        kept = (
            key
            for key in value
            if not _UNSAFE_KEY.search(key) or (key, value[key]) == ("auto_map", _OWN_TOKENIZER)
        )
        return {key: _without_unsafe_keys(value[key]) for key in kept}
    return list(map(_without_unsafe_keys, value)) if isinstance(value, list) else value
