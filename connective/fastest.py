"""Choose how to run a model on this machine."""

from contextlib import suppress

import torch
from torch import Tensor

from connective.encoding import BaseEncoder, EncoderSpec, Precision, fastest_dtype
from connective.quick.checkpoint import find_checkpoint
from connective.quick.encoder import QuickEncoder
from connective.quick.linear import MakeLinear, has_int8, in_floats, in_int8

MAX_ERROR = 0.12


def best_device() -> str:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator.type if accelerator else "cpu"


def load_encoder(
    spec: EncoderSpec, precision: Precision, adapter: dict[str, Tensor]
) -> BaseEncoder:
    """`auto` takes a GPU if there is one, else the quick encoder if it suits the model."""
    device = best_device() if precision == "auto" else "cpu"
    may_be_quick = (precision, device) == ("auto", "cpu")
    if may_be_quick and (quick := quick_encoder(spec, adapter)):
        return quick

    from connective.encoder import Encoder  # importing transformers takes seconds

    general = Encoder(spec, precision, adapter, device)
    # That may have been the download which the quick encoder lacked.
    return (may_be_quick and quick_encoder(general.spec, adapter)) or general


def quick_encoder(spec: EncoderSpec, adapter: dict[str, Tensor]) -> QuickEncoder | None:
    """In the fastest arithmetic that stays close to fp32 here. CPUs differ."""
    choices: dict[str, MakeLinear] = {"int8": in_int8} if has_int8() else {}
    if fastest_dtype() == torch.bfloat16:
        choices["bf16"] = in_floats(torch.bfloat16)
    # Whatever is wrong with a name or a file, the general encoder meets it too, and explains it.
    with suppress(Exception):
        if checkpoint := find_checkpoint(spec):
            encoder = QuickEncoder(spec, checkpoint, adapter)
            for name, make in (choices | {"fp32": in_floats(torch.float32)}).items():
                if encoder.compute_in(name, make) <= MAX_ERROR:
                    return encoder
    return None
