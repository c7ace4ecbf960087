"""Which device computes: the one that the user chose, else a GPU that works, else the CPU."""

import logging
import os
import shutil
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
        if not accelerator:
            _report_unused_card()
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


def _report_unused_card() -> None:
    """NVIDIA's driver brings nvidia-smi. On Windows, PyPI's torch is built for the CPU alone."""
    if not shutil.which("nvidia-smi") or "CUDA_VISIBLE_DEVICES" in os.environ:
        return
    cause = (
        f"torch's CUDA {torch.version.cuda} finds no card, or its driver is too old."
        if torch.version.cuda
        else "this torch was built without CUDA. docs/reference/machines.md shows what to install."
    )
    report_fallback("an NVIDIA card", f"{cause} Set TSUNAGI_DEVICE=cpu to hide this line.")


def report_fallback(device: object, error: Exception | str) -> None:
    cause = str(error).strip().partition("\n")[0]
    logging.getLogger(__name__).warning("Can't use %s, so the CPU takes over: %s", device, cause)
