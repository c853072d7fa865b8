"""The speed of the classifiers."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

import protolearn as pl
from protolearn.classify.objective import Objective
from protolearn.classify.rules import Margin
from protolearn.distances import MatrixRelevance
from protolearn.engine.chunks.rows import Rows
from protolearn.engine.chunks.threads import in_order
from protolearn.engine.loops.margins import SOFTPLUS, Activation

from .harness import blobs, load, peak, race, row, versus

OLD = ("sklvq==0.1.2", "numpy==1.23.5", "scipy==1.10.1", "scikit-learn==1.3.2")


def _sklvq(mode: str, *arrays: Any) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "data.npz"), *arrays)
        command = [
            "uv",
            "run",
            "--isolated",
            "--no-project",
            "--python=3.11",
            *(f"--with={p}" for p in OLD),
        ]
        script = Path(__file__).with_name("old_peers.py")
        return json.loads(
            subprocess.check_output([*command, "python", "-P", "-W", "ignore", script, path, mode])
        )


def gmlvq(data: Path) -> None:
    for name in ("digits", "satimage", "letter"):
        X, y = load(data, name)
        a, b = next(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
        X, model = StandardScaler().fit(X[a]).transform(X), pl.GMLVQ()
        seconds, accuracy = min(_sklvq("batch", X[a], y[a], X[b], y[b]).values())
        (own,) = race(partial(model.fit, X[a], y[a]))
        ours = f"{own:.3g} s, {model.score(X[b], y[b]):.1%}"
        row(
            f"`GMLVQ` fit, {name}",
            ours,
            f"sklvq {seconds:.3g} s, {accuracy:.1%}",
            seconds / own,
            "30",
        )


def gradient(data: Path) -> None:
    (X, y), (n, d, k) = blobs(200_000, 64, 10), (200_000, 64, 10)
    rows = Rows.of(X, y)
    objective = Objective(
        rows, MatrixRelevance().fit(rows), np.arange(k), Margin(Activation(SOFTPLUS, 8.0))
    )
    x, A = objective.join(X[:k].astype(float)), np.ones((2048, 2048), np.float32)
    ours, sgemm = race(lambda: objective(x), lambda: A @ A)
    # Projecting, the gradient by Ω, the search, and the two winners' differences and sums.
    rate, best = n * (4 * d * d + 2 * d * k + 12 * d) / ours / 1e9, 2 * 2048**3 / sgemm / 1e9
    row(
        "cost and gradient, 200k x 64",
        f"{rate:.0f} GFLOP/s",
        f"sgemm {best:.0f} GFLOP/s",
        rate / best,
        "0.5",
    )


def predict(data: Path) -> None:
    X, y = blobs(1_000_000, 32, 10)
    model, index = pl.GMLVQ(10, max_iter=5).fit(X[:20_000], y[:20_000]), faiss.IndexFlatL2(32)
    omega = np.linalg.cholesky(model.relevance_matrix_).astype(np.float32)
    index.add(model.prototypes_.astype(np.float32) @ omega)
    versus(
        "`predict`, 1M x 32, 100 prototypes",
        lambda: model.predict(X),
        {"faiss": lambda: index.search(X @ omega, 1)},
        "2",
    )


def scaling(data: Path) -> None:
    X, y = blobs(1_000_000, 32, 10, 0.3)
    one, two = (pl.GMLVQ(max_iter=30, tol=0, n_jobs=n) for n in (1, 2))
    tenth, whole, threaded = race(
        lambda: one.fit(X[:100_000], y[:100_000]),
        lambda: one.fit(X, y),
        lambda: two.fit(X, y),
        repeats=3,
    )
    one.fit(X, y)
    extra = peak(lambda: two.fit(X, y))
    row(
        "`GMLVQ` fit, 1M x 32: extra memory",
        f"{extra / 1e6:.0f} MB",
        f"the data {X.nbytes / 1e6:.0f} MB",
        extra / X.nbytes,
        "under 1.5",
    )
    row(
        "the same: time",
        f"{whole:.3g} s",
        f"a tenth of the rows {tenth:.3g} s",
        whole / tenth,
        "at most 11",
    )
    same = "the same" if np.array_equal(one.prototypes_, two.prototypes_) else "ANOTHER"
    row(
        "the same: two threads",
        f"{threaded:.3g} s, {same} model",
        f"one thread {whole:.3g} s",
        whole / threaded,
        "1.7",
    )


def cores(data: Path) -> None:
    A = np.ones((1024, 1024), np.float32)
    one, two = race(*(partial(lambda n: list(in_order(A.dot, [A] * 40, n)), n) for n in (1, 2)))
    row(
        "for scale: plain sgemm on two threads",
        f"{two:.3g} s",
        f"one thread {one:.3g} s",
        one / two,
    )


def online(data: Path) -> None:
    X, y = blobs(20_000, 32, 4, 0.3, float)
    peer = _sklvq("online", X, y, X, y)["online"][0] / len(X) * 1e6
    for rule in (pl.LVQ1, pl.LVQ21, pl.LVQ3, pl.LFM, pl.LVQPlus):
        own = race(partial(rule(3, max_iter=50).fit, X, y))[0] / (50 * len(X)) * 1e6
        row(
            f"`{rule.__name__}` step, 12 x 32",
            f"{own:.2f} µs",
            f"sklvq's online GLVQ {peer:.0f} µs",
            peer / own,
            "100",
        )


def neighbours(data: Path) -> None:
    X, y = blobs(105_000, 32, 10, 0.3)
    model, index = pl.KNeighborsClassifier().fit(X[5000:], y[5000:]), faiss.IndexFlatL2(32)
    index.add(X[5000:])
    ours, theirs = (lambda: model.kneighbors(X[:5000])[1]), (lambda: index.search(X[:5000], 5)[1])
    same = (np.sort(ours()) == np.sort(theirs())).mean()
    versus(f"5-NN, 100k x 32, 5k queries ({same:.2%} the same)", ours, {"faiss": theirs}, "2")


def start(data: Path) -> None:
    with tempfile.TemporaryDirectory() as out:
        run = partial(subprocess.run, check=True, capture_output=True)
        fit = partial(
            run, [sys.executable, "-m", "protolearn", "fit", "--example", "wine", "--out", out]
        )
        ours, imports = race(
            fit, partial(run, [sys.executable, "-c", "import sklearn, matplotlib.pyplot"])
        )
    row(
        "warm `fit --example wine`",
        f"{ours:.3g} s",
        f"importing scikit-learn and pyplot {imports:.3g} s",
        ours / imports,
        "at most 2.5",
    )


BENCHMARKS = gmlvq, gradient, predict, scaling, cores, online, neighbours, start
