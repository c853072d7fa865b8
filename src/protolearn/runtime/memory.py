"""How much memory is free, so that work too large for it is refused at once."""

from contextlib import suppress
from pathlib import Path

import psutil

from .errors import InputError

_ALWAYS_FREE = 2**24  # bytes; so little is not worth the time of asking the system
_USABLE = 0.8  # of the free memory; the rest is left for what an estimate misses
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_memory() -> float:
    """Bytes, within any limit on this process or its container."""
    process = psutil.Process()
    free = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):
        free.append(int(_CONTAINER_LIMIT.read_text()) - process.memory_info().rss)
    if psutil.LINUX:
        used = process.memory_info()
        for limit, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            most, _ = process.rlimit(limit)
            if most != psutil.RLIM_INFINITY:
                free.append(most - taken)
    return max(min(free), 0)


def check_room(size: float, what: str, way_out: str) -> None:
    """Refuse what needs `size` bytes, if they are not free."""
    if size <= _ALWAYS_FREE:
        return
    free = free_memory()
    if size > _USABLE * free:
        raise InputError(
            f"{what} need {size / 1e9:,.2f} GB, and {free / 1e9:,.2f} GB are free. {way_out}"
        )
