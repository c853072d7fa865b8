"""The clusterers."""

import warnings
from functools import partial
from pathlib import Path

import fastcluster
import numpy as np
import skfuzzy
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn import cluster, mixture

import protolearn as pl

from .best_faiss import faiss
from .harness import blobs, load, peak, row, versus

warnings.simplefilter("ignore")


def _lloyd(n: int, d: int, k: int, target: str) -> float:
    X = np.random.default_rng(0).standard_normal((n, d), np.float32)
    theirs = faiss.Kmeans(d, k, niter=10, max_points_per_centroid=n, min_points_per_centroid=1)
    peers = {
        "faiss": lambda: theirs.train(X, init_centroids=X[:k]),
        "scikit-learn": lambda: cluster.KMeans(k, init=X[:k], max_iter=10, tol=0).fit(X),
    }
    return versus(
        f"ten Lloyd iterations, {n:,} x {d}, k = {k}",
        lambda: pl.KMeans(k, init=X[:k], max_iter=10, tol=0).fit(X),
        peers,
        target,
        3,
    )


def lloyd(data: Path) -> None:
    for size in ((500_000, 3, 64), (200_000, 16, 256)):
        _lloyd(*size, "2.5")
    _lloyd(50_000, 128, 1024, "1.5")


def wide(data: Path) -> None:
    for size in ((20_000, 784, 104), (30_000, 768, 512)):
        _lloyd(*size, "1.3")


def embeddings(data: Path) -> None:
    """Whole fits on all rows, with each row's cluster, beside a peer that prunes by guessing."""
    from superkmeans import SuperKMeans

    n, d, k = 30_000, 768, 512

    def theirs(X: NDArray) -> tuple[NDArray, NDArray]:
        model = SuperKMeans(k, d, sampling_fraction=1.0, n_threads=1)
        centres = model.train(X)
        return centres, model.assign_training_points(X, centres)

    noise = np.random.default_rng(0).standard_normal((n, d), np.float32)
    # As in embeddings, the variance falls with the rank of the direction.
    falling = blobs(n, d, 200, 0.7)[0] * np.arange(1, d + 1, dtype=np.float32) ** -0.5
    for name, X in (("noise", noise), ("groups", falling)):
        ours = pl.KMeans(
            k, init=X[:k], max_iter=10
        )  # the peer too starts from rows, and stops at 10
        measure = f"a whole fit, {n:,} x {d} {name}, k = {k}"
        versus(measure, partial(ours.fit, X), {"SuperKMeans": partial(theirs, X)}, "1", 2)
        centres, labels = theirs(X)
        error = float(((X - centres[labels]) ** 2).sum(dtype=float))
        shown = f"{ours.inertia_:.5g}", f"SuperKMeans {error:.5g}"
        row("the same: error", *shown, ours.inertia_ / error)


def whole(data: Path) -> None:
    X, ours, theirs = (
        blobs(200_000, 16, 100, 2)[0],
        pl.KMeans(100),
        cluster.KMeans(100, random_state=0),
    )
    versus(
        "default k-means, 200k x 16, 100 clusters",
        lambda: ours.fit(X),
        {"scikit-learn": lambda: theirs.fit(X)},
        "3",
    )
    row(
        "the same: error",
        f"{ours.inertia_:.4g}",
        f"scikit-learn {theirs.inertia_:.4g}",
        ours.inertia_ / theirs.inertia_,
        "at most 1",
    )


def recovery(data: Path) -> None:
    for name in ("s1", "s2", "s3", "s4", "a3", "unbalance", "birch1"):
        X, y = load(data, name)
        truth, found = np.array([X[y == c].mean(axis=0) for c in np.unique(y)]), 0
        for seed in range(100):
            D = cdist(truth, pl.KMeans(len(truth), random_state=seed).fit(X).prototypes_)
            found += len(set(D.argmin(axis=0))) == len(set(D.argmin(axis=1))) == len(truth)
        row(f"seeds of 100 that find every cluster of {name}", found, target="95")


def fuzzy(data: Path) -> None:
    X = blobs(100_000, 16, 32, 3, float)[0]
    ours = pl.FuzzyCMeans(32, fuzzifier=2, init=X[:32], max_iter=10, tol=0)
    start = 1 / (cdist(X[:32], X, "sqeuclidean") + 1e-12)
    theirs = partial(skfuzzy.cmeans, X.T, 32, 2, 0, 11, init=start / start.sum(axis=0))
    versus("fuzzy c-means, 100k x 16, k = 32", lambda: ours.fit(X), {"scikit-fuzzy": theirs}, "20")


def em(data: Path) -> None:
    X = blobs(100_000, 16, 16, 0.8, float)[0]
    for shape in ("full", "diag"):
        ours = pl.Mixture(16, covariance=shape, init=X[:16], max_iter=0).fit(X)
        precisions = np.linalg.inv(ours.covariances_) if shape == "full" else 1 / ours.covariances_
        start = {
            "means_init": ours.means_,
            "weights_init": ours.weights_,
            "precisions_init": precisions,
        }
        theirs = mixture.GaussianMixture(
            16, covariance_type=shape, max_iter=20, tol=0, init_params="random_from_data", **start
        )
        ours.set_params(max_iter=20, tol=0)
        versus(
            f"Gaussian EM, {shape}, 100k x 16, k = 16",
            partial(ours.fit, X),
            {"scikit-learn": partial(theirs.fit, X)},
            "10",
            3,
        )
        row(
            "the same: log-likelihood",
            f"{ours.score(X):.4f}",
            f"scikit-learn {theirs.score(X):.4f}",
        )


def linkage(data: Path) -> None:
    X = blobs(10_000, 32, 20, 1, float)[0]
    for method in ("average", "ward"):
        ours, theirs = pl.Agglomerative(linkage=method), partial(fastcluster.linkage, X, method)
        same = "the same" if np.allclose(ours.fit(X).linkage_, theirs()) else "ANOTHER"
        versus(
            f"{method} linkage, 10k x 32 ({same} tree)",
            partial(ours.fit, X),
            {"fastcluster": theirs},
            "2",
            2,
        )


def memory(data: Path) -> None:
    X = blobs(500_000, 8, 64, 3)[0]
    for model in (pl.KMeans(64), pl.FuzzyCMeans(64, max_iter=5), pl.Mixture(64, max_iter=5)):
        extra, matrix = peak(partial(model.fit, X)), 4 * 64 * len(X)
        row(
            f"`{type(model).__name__}`, 500k x 8, k = 64: extra memory",
            f"{extra / 1e6:.0f} MB",
            f"rows x k floats {matrix / 1e6:.0f} MB",
            extra / matrix,
            "under 1",
        )


BENCHMARKS = lloyd, wide, embeddings, whole, recovery, fuzzy, em, linkage, memory
