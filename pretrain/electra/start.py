"""The model that a run or a build goes on from: a version, a finished run or a plain one."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoConfig

from connective.errors import DownloadError, TsunagiError
from connective.formats.files import replacing
from connective.inference.encoders.base import adapted
from connective.inference.encoders.download import cannot_load, check_reachable, download
from connective.inference.encoders.pretrained import cached_revision, load_pretrained
from connective.inference.encoders.spec import Base, EncoderSpec
from connective.inference.versions.manifest import MANIFEST
from connective.inference.versions.version import Version
from connective.inventories.inventory import shipped_inventory
from pretrain.electra.recipe import ADAPTATION, Recipe
from pretrain.electra.record import Record
from pretrain.electra.tokenizer import lacks_byte_fallback, with_byte_fallback

_MOST_WEIGHTS_TUNED_WHOLE = 40_000_000  # in the layers; BERT base has 85 million
_ADAPTER_RATE = 5e-4
_PIECES_IN_A_TEXT = 12_000  # about; only those are scored
_BYTE_NOISE = 0.3  # beside the embeddings' own spread


def load_start(name: str) -> Version:
    """A run that went on from a version comes with that version's head."""
    record = Record(Path(name))
    if (record.folder / MANIFEST).exists():
        return Version.load(record.folder).for_connectives
    if record.has_begun and not record.is_finished:
        raise TsunagiError(f"{name} hasn't finished.", f"{name} はまだ終わっていません。")
    origin = Version(EncoderSpec(name), shipped_inventory())
    if not record.has_begun:
        return origin
    if (record.origin / MANIFEST).exists():
        origin = Version.load(record.origin)
    if not record.adapters.exists():
        return replace(origin, spec=replace(origin.spec, base=name, revision=None), adapter={})
    if origin.head is None:
        with safe_open(record.adapters, "pt") as file:
            origin = replace(origin, spec=EncoderSpec(*json.loads(file.metadata()["base"])))
    return replace(origin, adapter=load_file(record.adapters))


def origin_of(record: Record) -> Version:
    """What a run goes on from. It keeps a copy, as an upgrade or a delete may take the original."""
    if (record.origin / MANIFEST).exists():
        return Version.load(record.origin)
    origin = load_start(str(record.recipe.start))
    if origin.head is None:
        return origin
    weights = Version(origin.spec, origin.inventory, origin.head, origin.adapter)
    replace(weights, training=origin.all_training).save(record.origin)
    return Version.load(record.origin)


def load_masked_model(origin: Version, whole: bool) -> tuple[Any, Any]:
    """The tokenizer and the model. To be tuned `whole`, it gets its adapters and the bytes."""
    download(Base(origin.spec.base, origin.spec.revision))
    tokenizer, model = load_pretrained(
        origin.spec.base, origin.spec.revision, torch.float32, head_optional=whole
    )
    if not whole:
        return tokenizer, model
    for name in {key.rpartition(".")[0] for key in origin.adapter}:
        weight = model.base_model.get_submodule(name).weight
        weight.data = adapted(weight.data, name, origin.adapter)
    if lacks_byte_fallback(tokenizer):
        known, tokenizer = len(tokenizer), with_byte_fallback(tokenizer)
        _add_rows(model, known, len(tokenizer), tokenizer.unk_token_id)
    return tokenizer, model


@torch.no_grad()
def _add_rows(model: Any, known: int, size: int, unknown: int) -> None:
    """They start near the unknown token's, which is what stood in their place until now."""
    rows = model.resize_token_embeddings(size, mean_resizing=False).weight
    noise = torch.randn(rows[known:].shape, generator=torch.Generator().manual_seed(0))
    rows[known:] = rows[unknown] + _BYTE_NOISE * rows[:known].std() * noise
    if (bias := model.get_output_embeddings().bias) is not None:
        bias[known:] = bias[:known].median()


def save_adapters(adapter: dict[str, Tensor], origin: Version, file: Path) -> None:
    base = origin.spec.base, origin.spec.revision or cached_revision(origin.spec.base)
    with replacing(file) as draft:
        save_file(adapter, draft, {"base": json.dumps(base)})


def adaptation_of(name: str, length: int | None = None, adapters: bool | None = None) -> Recipe:
    """The recipe for going on from a model, with that model's sizes."""
    config = _config_of(load_start(name).spec)
    room = getattr(config, "max_position_embeddings", 512) - 2  # RoBERTa keeps two for itself
    if length and length > room:
        raise TsunagiError(f"{name} reads at most {room} tokens, not {length}.")
    recipe = replace(
        ADAPTATION,
        start=name,
        encoder="modernbert" if config.model_type == "modernbert" else "electra",
        vocabulary=max(200, min(config.vocab_size, _PIECES_IN_A_TEXT)),
        layers=config.num_hidden_layers,
        width=config.hidden_size,
        length=length or min(ADAPTATION.length, room),
    )
    if is_large := recipe.layer_weights > _MOST_WEIGHTS_TUNED_WHOLE:
        recipe = replace(recipe, batch=recipe.batch // 2)
    if is_large if adapters is None else adapters:
        return replace(recipe, adapters=True, rate=_ADAPTER_RATE)
    return recipe


def _config_of(spec: EncoderSpec) -> Any:
    """Read without fetching the weights."""
    is_here = Path(spec.base).exists() or spec.base.startswith((".", "~", "/"))
    if is_here and not Path(spec.base, "config.json").exists():
        raise TsunagiError(f"Can't load the model {spec.base}: it is no folder with a config.json.")
    try:
        try:
            return AutoConfig.from_pretrained(
                spec.base, revision=spec.revision, local_files_only=True
            )
        except OSError:
            if is_here:
                raise
            check_reachable(Base(spec.base, spec.revision))
            return AutoConfig.from_pretrained(spec.base, revision=spec.revision)
    except Exception as error:  # the hub, its HTTP client and each file format have their own
        raise (TsunagiError if is_here else DownloadError)(
            *cannot_load(spec.base, error)
        ) from error
