"""How many cores this process can keep busy."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

# Where a container sees its quota and the period that it is for, under each version of cgroups.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Those that it may run on, and no more than a container's CPU quota pays for in full."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        # With no limit, the quota is "max" or -1.
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
            if quota > 0 and period > 0:
                cores = min(cores, max(quota // period, 1))
    return cores
