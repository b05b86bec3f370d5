"""How many cores this process may use."""

import os


def available_cores() -> int:
    """`OMP_NUM_THREADS` where set, which is how parallel jobs divide a machine; else the cores allotted to us."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit() and int(limit) > 0:
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
