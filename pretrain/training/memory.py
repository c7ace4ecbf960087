"""Keep the memory that one training step frees, for the next step to use."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's names for them
_KEPT_BYTES = 256 << 20
_LARGEST_KEPT_BLOCK = 32 << 20  # the most that glibc allows


def keep_freed_memory() -> None:
    """glibc hands it back at once, which costs a small model a sixth of its time in page faults."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        libc.mallopt(_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
