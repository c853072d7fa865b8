"""How much memory is free, so that work too large for it is refused at once."""

from contextlib import suppress
from pathlib import Path

import psutil

from .errors import InputError


def free_memory() -> float:
    """Bytes, within any limit on this process or its container."""
    process, free = psutil.Process(), [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):
        free.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - process.memory_info().rss)
    if psutil.LINUX:
        used = process.memory_info()
        for limit, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (most := process.rlimit(limit)[0]) != psutil.RLIM_INFINITY:
                free.append(most - taken)
    return max(min(free), 0)


def check_room(size: float, what: str, way_out: str) -> None:
    """Refuse what needs `size` bytes, if they are not free."""
    if size > 2**24 and size > 0.8 * (free := free_memory()):
        raise InputError(
            f"{what} need {size / 1e9:,.2f} GB, and {free / 1e9:,.2f} GB are free. {way_out}"
        )
