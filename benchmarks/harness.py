"""Timing, memory, data and output. Everything runs on one thread unless it says otherwise."""

import importlib.util
import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from sklearn import datasets

import protolearn as pl

Job = Callable[[], Any]


def race(*jobs: Job, repeats: int = 5) -> list[float]:
    """Each job's best time, in turns, after a turn to warm up. Slow jobs get fewer turns."""
    times: list[list[float]] = [[] for _ in jobs]
    for turn in range(repeats + 1):
        for job, turns in zip(jobs, times):
            if turn < 2 or sum(turns) < 15:
                start = time.perf_counter()
                job()
                turns.append(time.perf_counter() - start)
    return [min(time) for time in times]


def peak(job: Job) -> int:
    """The most bytes that `job` holds at once, in NumPy's and Python's memory."""
    job()
    tracemalloc.start()
    job()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def row(
    measure: str, ours: Any, beside: Any = "", ratio: float | None = None, target: str = ""
) -> None:
    shown = "" if ratio is None else f"{ratio:.3g}" if ratio < 1000 else f"{ratio:,.0f}"
    print(f"| {measure} | {ours} | {beside} | {shown} | {target} |", flush=True)


def versus(measure: str, ours: Job, peers: dict[str, Job], target: str, repeats: int = 5) -> float:
    """Print how many times faster we are than the fastest of `peers`."""
    our_seconds, *others = race(ours, *peers.values(), repeats=repeats)
    beside = ", ".join(f"{name} {seconds:.3g} s" for name, seconds in zip(peers, others))
    row(measure, f"{our_seconds:.3g} s", beside, min(others) / our_seconds, target)
    return min(others) / our_seconds


def apart(script: str, packages: Sequence[str], arrays: Sequence[Any], *words: str) -> Any:
    """What a peer's `script` prints, in an environment of its own. It gets the file of `arrays`."""
    uv = ["uv", "run", "--isolated", "--no-project", "--python=3.11"]
    python = ["python", "-P", "-W", "ignore", str(Path(__file__).with_name(script))]
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "data.npz"), *arrays)
        command = [*uv, *(f"--with={name}" for name in packages), *python, str(path), *words]
        return json.loads(subprocess.check_output(command))


def module_beside(data: Path, name: str) -> ModuleType:
    """The own module of a collection of tables, whose folder lies beside the data."""
    spec = importlib.util.spec_from_file_location(name, data.parent / name / f"{name}.py")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def blobs(n: int, d: int, k: int, spread: float = 1.0, dtype: Any = np.float32) -> tuple[Any, Any]:
    """Unit Gaussians about `k` centres, which are Gaussian with the deviation `spread`."""
    rng = np.random.default_rng(0)
    y, X = (
        rng.integers(k, size=n),
        rng.standard_normal((n, d), np.float32).astype(dtype, copy=False),
    )
    X += (spread * rng.standard_normal((k, d))).astype(dtype)[y]
    return X, y


def load(folder: Path, name: str) -> tuple[Any, Any]:
    """A set bundled with scikit-learn, or `name.csv.gz` anywhere under `folder`."""
    if hasattr(datasets, f"load_{name}"):
        return getattr(datasets, f"load_{name}")(return_X_y=True)
    X, y = pl.read_table(next(folder.rglob(f"{name}.csv.gz"))).split("class")
    return X.to_numpy(order="c").copy(), y.astype(str)
