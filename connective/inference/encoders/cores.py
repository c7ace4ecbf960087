"""How many cores this process may use. torch sees all of a host's, even from a container."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path, PurePosixPath

import psutil

_OWN_GROUPS, _ALL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def limit_threads() -> None:
    """One thread for each usable core, unless the user has chosen a number.

    Libraries that load later read the variable, and jobs inherit it. ONNX Runtime follows torch.
    """
    if os.environ.get("OMP_NUM_THREADS") or os.environ.get("MKL_NUM_THREADS"):
        return
    physical = psutil.cpu_count(logical=False) or os.cpu_count() or 1  # what torch would take
    if (usable := min([_cores_allowed(), *_quotas()])) < physical:
        os.environ["OMP_NUM_THREADS"] = str(usable)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(min(usable, torch.get_num_threads()))


def _cores_allowed() -> int:
    process = psutil.Process()  # macOS has no affinity
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def _quotas() -> Iterator[int]:
    """In cores, rounded up. With none, version 2 of cgroups says `max`, and version 1 says -1."""
    for group in _groups():
        for files in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
            with suppress(OSError, ValueError):
                quota, period = (int(n) for f in files for n in (group / f).read_text().split())
                if quota > 0:
                    yield ceil(quota / period)


def _groups() -> Iterator[Path]:
    """This process's control groups and all above them, since any of them may set the quota."""
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                root = _ALL_GROUPS / "cpu" if controllers else _ALL_GROUPS
                own = PurePosixPath(path.lstrip("/"))
                yield from (root / group for group in (own, *own.parents))
