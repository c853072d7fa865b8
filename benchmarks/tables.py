"""Reading CSV."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import polars

import protolearn as pl

from .harness import blobs, race, row, versus

GROWTH = """
import sys, psutil
from protolearn import read_table
before = psutil.Process().memory_info().rss
read_table(sys.argv[1]).kinds
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024 - before)
"""


def _written(folder: str, n: int, d: int) -> Path:
    polars.from_numpy(blobs(n, d, 3)[0], orient="row").write_csv(path := Path(folder, f"{d}.csv"))
    return path


def _read(path: Path) -> None:
    _ = pl.read_table(path).kinds


def long(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = _written(folder, 1_000_000, 32)
        versus(
            "reading 1M x 32 (both threads)",
            partial(_read, path),
            {"Polars": partial(polars.read_csv, path)},
            "0.7",
        )
        extra = int(subprocess.check_output([sys.executable, "-c", GROWTH, path]))
    row("the same: memory", f"{extra / 1e6:.0f} MB", "the array 256 MB", extra / 256e6, "under 3")


def wide(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        tenth, whole = race(
            *(partial(_read, _written(folder, 100, d)) for d in (5000, 50_000)), repeats=2
        )
    row(
        "reading 100 x 50,000",
        f"{whole:.3g} s",
        f"a tenth of the columns {tenth:.3g} s",
        whole / tenth,
        "about 10",
    )


BENCHMARKS = long, wide
