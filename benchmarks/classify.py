"""The speed of the classifiers."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

import protolearn as pl
from protolearn.distances import MatrixRelevance
from protolearn.engine.chunks.rows import Rows
from protolearn.engine.chunks.threads import in_order
from protolearn.engine.loops.descent import likelihood_sums
from protolearn.engine.loops.heads import Network
from protolearn.engine.loops.margins import SOFTPLUS, Activation
from protolearn.lvq.mean_cost import Objective
from protolearn.lvq.rules import Margin

from .best_faiss import faiss
from .harness import Job, apart, blobs, load, peak, race, row, versus

OLD = ("sklvq==0.1.2", "numpy==1.23.5", "scipy==1.10.1", "scikit-learn==1.3.2")


def _sklvq(mode: str, *arrays: Any) -> dict[str, tuple[float, float]]:
    return apart("old_peers.py", OLD, arrays, mode)


def gmlvq(data: Path) -> None:
    for name in ("digits", "satimage", "letter"):
        X, y = load(data, name)
        a, b = next(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
        X, model = StandardScaler().fit(X[a]).transform(X), pl.GMLVQ()
        seconds, accuracy = min(_sklvq("batch", X[a], y[a], X[b], y[b]).values())
        (our_seconds,) = race(partial(model.fit, X[a], y[a]))
        ours = f"{our_seconds:.3g} s, {model.score(X[b], y[b]):.1%}"
        row(
            f"`GMLVQ` fit, {name}",
            ours,
            f"sklvq {seconds:.3g} s, {accuracy:.1%}",
            seconds / our_seconds,
            "30",
        )


def _beside_sgemm(measure: str, job: Job, operations: int, target: str = "0.6") -> None:
    A = np.ones((2048, 2048), np.float32)
    ours, sgemm = race(job, lambda: A @ A)
    rate, best = operations / ours / 1e9, 2 * 2048**3 / sgemm / 1e9
    row(measure, f"{rate:.0f} GFLOP/s", f"sgemm {best:.0f} GFLOP/s", rate / best, target)


def gradient(data: Path) -> None:
    (X, y), (n, d, k) = blobs(200_000, 64, 10), (200_000, 64, 10)
    rows = Rows.of(X, y)
    objective = Objective(
        rows, MatrixRelevance().fit(rows), np.arange(k), Margin(Activation(SOFTPLUS, 8.0))
    )
    x = objective.join(X[:k].astype(float))
    # Projecting, the gradient by Ω, the search, and the two winners' differences and sums.
    operations = n * (4 * d * d + 2 * d * k + 12 * d)
    _beside_sgemm(
        "`GMLVQ`'s published cost and gradient, 200k x 64", lambda: objective(x), operations
    )


def likelihood(data: Path) -> None:
    """The default model's pass, with as many prototypes as it often has, and as it has at most."""
    rng, n, d, knots = np.random.default_rng(0), 200_000, 64, 16
    scales = np.sort(rng.standard_normal((d, knots + 2), np.float32))
    places = rng.random((n, d), np.float32) * (knots - 1)
    rows = Rows.of(places, rng.integers(2, size=n))
    for k, target in ((8, "0.35"), (64, "0.6")):
        coefficients = rng.standard_normal((1 + 2 * d, k), np.float32) / d
        labels = np.arange(2, dtype=np.float32).repeat(k // 2)
        network = Network(scales, coefficients, np.empty(0, np.intp), labels, k)
        # For each cell and prototype, four operations each for the score, the gradient by the
        # prototype, and that by the scale. Looking a cell up, and back, takes eight.
        measure = f"the same of `AutoLVQ`, {k} prototypes"
        job = partial(rows.sum, likelihood_sums, network)
        _beside_sgemm(measure, job, n * d * (12 * k + 8), target)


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
    model = pl.GMLVQ(max_iter=30, tol=0)
    fits = partial(model.fit, X[:100_000], y[:100_000]), partial(model.fit, X, y)
    (tenth, whole), extra = race(*fits, repeats=3), peak(fits[1])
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
        microseconds = race(partial(rule(3, max_iter=50).fit, X, y))[0] / (50 * len(X)) * 1e6
        row(
            f"`{rule.__name__}` step, 12 x 32",
            f"{microseconds:.2f} µs",
            f"sklvq's online GLVQ {peer:.0f} µs",
            peer / microseconds,
            "100",
        )


def neighbours(data: Path) -> None:
    X, y = blobs(105_000, 32, 10, 0.3)
    model, index = pl.KNeighborsClassifier().fit(X[5000:], y[5000:]), faiss.IndexFlatL2(32)
    index.add(X[5000:])
    ours, theirs = (lambda: model.kneighbors(X[:5000])[1]), (lambda: index.search(X[:5000], 5)[1])
    same = (np.sort(ours()) == np.sort(theirs())).mean()
    versus(f"5-NN, 100k x 32, 5k queries ({same:.2%} the same)", ours, {"faiss": theirs}, "2")


BENCHMARKS = gmlvq, gradient, likelihood, predict, scaling, cores, online, neighbours
