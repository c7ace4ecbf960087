"""Which device computes: the one that the user chose, else a GPU that works, else the CPU."""

import logging
import threading
from functools import cache

import torch

from connective.errors import TsunagiError

# MPS crashes when two threads call it, even for different models.
GPU_LOCK = threading.RLock()


@cache
def best_device(wanted: str) -> str:
    if wanted == "auto":
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        wanted = accelerator.type if accelerator else "cpu"
    try:
        device = torch.device(wanted)
    except RuntimeError as error:
        raise TsunagiError(
            f"The device is auto, cpu, cuda, cuda:N or mps, not {wanted!r}."
        ) from error
    try:
        with GPU_LOCK:  # a card that is too old fails only when it is asked to compute
            torch.ones(2, 2, device=device).square().sum().item()
    except Exception as error:  # each backend has its own
        report_fallback(wanted, error)
        return "cpu"
    return wanted


def report_fallback(device: object, error: Exception) -> None:
    cause = str(error).strip().partition("\n")[0]
    logging.getLogger(__name__).warning("Can't use %s, so the CPU takes over: %s", device, cause)
