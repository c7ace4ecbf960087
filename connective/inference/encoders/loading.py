"""Choose how to run a model on this machine."""

import logging

from torch import Tensor

from connective.inference.encoders.base import Encoder, Precision
from connective.inference.encoders.compact_encoder import CompactEncoder, is_compact
from connective.inference.encoders.cores import limit_threads
from connective.inference.encoders.devices import best_device, report_fallback
from connective.inference.encoders.download import download
from connective.inference.encoders.int8.checkpoint import find_checkpoint
from connective.inference.encoders.int8.encoder import Int8Encoder
from connective.inference.encoders.spec import Base, EncoderSpec

_log = logging.getLogger(__name__)


def load_encoder(
    spec: EncoderSpec, precision: Precision, adapter: dict[str, Tensor], device: str = "auto"
) -> Encoder:
    """`auto` takes a GPU if there is one, else an encoder of our own if one suits the model."""
    limit_threads()  # for a program that uses Tsunagi as a library
    download(Base(spec.base, spec.revision))
    if precision == "auto" and (device := best_device(device)) != "cpu":
        try:
            return _transformers_encoder(spec, precision, adapter, device)
        except (RuntimeError, AssertionError) as error:  # it is full, or lacks an operator
            report_fallback(device, error)
    if precision == "auto" and not adapter and is_compact(spec):
        return CompactEncoder(spec)
    int8 = int8_encoder(spec, adapter) if precision == "auto" else None
    return int8 or _transformers_encoder(spec, precision, adapter, "cpu")


def _transformers_encoder(
    spec: EncoderSpec, precision: Precision, adapter: dict[str, Tensor], device: str
) -> Encoder:
    from connective.inference.encoders.transformers_encoder import (
        TransformersEncoder,
    )  # importing transformers takes seconds

    return TransformersEncoder(spec, precision, adapter, device)


def int8_encoder(spec: EncoderSpec, adapter: dict[str, Tensor]) -> Int8Encoder | None:
    """None for another architecture, or where int8 fails on this machine."""
    try:
        checkpoint = find_checkpoint(spec)
        return Int8Encoder(spec, checkpoint, adapter) if checkpoint else None
    except Exception as error:  # a damaged file stops the general encoder too, which explains it
        _log.warning("%s can't run in int8 here, so it will be slower: %s", spec.base, error)
        return None
