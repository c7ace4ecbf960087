"""Choose how to run a model on this machine."""

import logging

from torch import Tensor

from connective.inference.encoders.base import BaseEncoder, EncoderSpec, Precision
from connective.inference.encoders.devices import best_device, report_fallback
from connective.inference.encoders.download import download
from connective.inference.encoders.int8.checkpoint import find_checkpoint
from connective.inference.encoders.int8.encoder import QuickEncoder
from connective.inference.versions.registry import Base

_log = logging.getLogger(__name__)


def load_encoder(
    spec: EncoderSpec, precision: Precision, adapter: dict[str, Tensor]
) -> BaseEncoder:
    """`auto` takes a GPU if there is one, else the quick encoder if it suits the model."""
    download(Base(spec.base, spec.revision))
    if precision == "auto" and (device := best_device()) != "cpu":
        try:
            return _general_encoder(spec, precision, adapter, device)
        except (RuntimeError, AssertionError) as error:  # it is full, or lacks an operator
            report_fallback(device, error)
    quick = quick_encoder(spec, adapter) if precision == "auto" else None
    return quick or _general_encoder(spec, precision, adapter, "cpu")


def _general_encoder(
    spec: EncoderSpec, precision: Precision, adapter: dict[str, Tensor], device: str
) -> BaseEncoder:
    from connective.inference.encoders.transformers_encoder import (
        Encoder,
    )  # importing transformers takes seconds

    return Encoder(spec, precision, adapter, device)


def quick_encoder(spec: EncoderSpec, adapter: dict[str, Tensor]) -> QuickEncoder | None:
    """None for another architecture, or where int8 fails on this machine."""
    try:
        checkpoint = find_checkpoint(spec)
        return QuickEncoder(spec, checkpoint, adapter) if checkpoint else None
    except Exception as error:  # a damaged file stops the general encoder too, which explains it
        _log.warning("%s can't run in int8 here, so it will be slower: %s", spec.base, error)
        return None
