"""Dask, and files larger than memory."""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import dask.array
import numpy as np
import polars
import psutil
from distributed import Client, wait

import protolearn as pl

from .harness import blobs, race, row, versus


def _cluster() -> Client:
    return Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


def _spread(client: Client, X: Any, blocks: int) -> Any:
    parts = np.array_split(X, blocks)
    workers = list(client.nthreads())
    futures = [
        client.scatter(part, workers=workers[i % 2], hash=False) for i, part in enumerate(parts)
    ]
    array = dask.array.concatenate(
        [dask.array.from_delayed(f, p.shape, X.dtype) for f, p in zip(futures, parts)]
    ).persist()
    wait(array)
    return array


def workers(data: Path) -> None:
    from dask_ml.cluster import KMeans

    X, y = blobs(10_000_000, 32, 64, 0.3)
    with _cluster() as client:
        spread = _spread(client, X, 8)
        kmeans = pl.KMeans(64, init=X[:64], max_iter=10, tol=0, n_jobs=2)
        for model, labels in ((kmeans, None), (pl.GMLVQ(max_iter=10, n_jobs=2), y % 8)):
            far, near = race(
                partial(model.fit, spread, labels), partial(model.fit, X, labels), repeats=1
            )
            row(
                f"`{type(model).__name__}`, 10M x 32, two workers",
                f"{far:.3g} s",
                f"two threads {near:.3g} s",
                far / near,
                "at most 1.25",
            )
        theirs = KMeans(64, init=X[:64], max_iter=10, tol=0)
        versus(
            "the same `KMeans`",
            partial(kmeans.fit, spread),
            {"dask-ml": partial(theirs.fit, spread)},
            "3",
            0,
        )


def traffic(data: Path) -> None:
    with _cluster() as client:
        found = []
        for n in (100_000, 1_000_000):
            X = blobs(n, 32, 64, 0.3)[0]
            spread, sent = _spread(client, X, 8), []
            for iterations in (2, 42):
                before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
                pl.FuzzyCMeans(64, fuzzifier=1.1, init=X[:64], max_iter=iterations, tol=0).fit(
                    spread
                )
                sent.append(psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before)
            found.append((sent[1] - sent[0]) / 40e3)
    row(
        "traffic per iteration, 1M x 32 in 8 blocks, k = 64",
        f"{found[1]:.0f} kB",
        f"a tenth of the rows {found[0]:.0f} kB",
        found[1] / found[0],
        "1",
    )


def _watched(*words: Any, out: Any) -> tuple[float, int]:
    """The command's seconds, and its peak resident memory."""
    start, most = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, "-m", "protolearn", *words], stdout=out, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            most = max(most, int((status.partition("VmHWM:")[2] or "0").split()[0]) * 1024)
            time.sleep(0.05)
    assert process.returncode == 0, words
    return time.perf_counter() - start, most


def streaming(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, result = Path(folder, "large.csv"), Path(folder, "result")
        with path.open("wb") as file:
            X, y = blobs(3_000_000, 48, 4, 0.3)
            for start in range(0, len(X), 500_000):
                frame = polars.from_numpy(X[start : start + 500_000].astype(float), orient="row")
                frame.with_columns(label=y[start : start + 500_000]).write_csv(
                    file, include_header=not start
                )
        size = path.stat().st_size
        for words in (
            [
                "fit",
                path,
                "--stream",
                "--model=gmlvq",
                "--set=max_iter=10",
                "--json",
                "--out",
                folder,
            ],
            ["predict", folder, path],
        ):
            with result.open("wb") as out:
                seconds, most = _watched(*words, out=out)
            with result.open("rb") as out:
                rows = json.load(out)["rows"] if words[0] == "fit" else sum(1 for _ in out) - 1
            row(
                f"streamed `{words[0]}`, {rows:,} rows",
                f"{most / 1e9:.2f} GB, {seconds:.0f} s",
                f"the file {size / 1e9:.1f} GB",
                size / most,
                "4",
            )


def texts(_: Path) -> None:
    rng = np.random.default_rng(0)
    words = np.array([f"w{k}x" for k in range(5000)])
    drawn = rng.zipf(1.3, (1_000_000, 10)) % len(words)
    x = rng.normal(size=len(drawn))
    label = (drawn == 3).any(axis=1) + 0.5 * x > 0.5
    frame = polars.DataFrame({"remark": list(map(" ".join, words[drawn])), "x": x, "label": label})
    with tempfile.TemporaryDirectory() as folder:

        def fit(rows: int) -> tuple[float, int]:
            path = Path(folder, "texts.csv")
            frame.head(rows).write_csv(path)
            return _watched("fit", path, "--stream", f"--out={folder}/out", out=subprocess.DEVNULL)

        fit(len(frame) // 10)  # compiles
        few_seconds, few_bytes = fit(len(frame) // 10)
        seconds, most = fit(len(frame))
    row(
        "streamed `fit`, a million texts",
        f"{most / 1e9:.2f} GB, {seconds:.3g} s",
        f"a tenth of them {few_bytes / 1e9:.2f} GB, {few_seconds:.3g} s",
        seconds / few_seconds,
        "at most 12",
    )


BENCHMARKS = workers, traffic, streaming, texts
