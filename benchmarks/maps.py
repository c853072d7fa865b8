"""The maps."""

import contextlib
import io
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numbasom
import numpy as np
import ugtm
from minisom import MiniSom
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.ensemble import IsolationForest
from sklearn.impute import KNNImputer
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from xpysom import XPySom

import protolearn as pl

from .harness import blobs, load, peak, row, versus

KOHONEN = """
a <- commandArgs(TRUE); set.seed(0)
grid <- kohonen::somgrid(as.integer(a[3]), as.integer(a[2]), "hexagonal")
m <- kohonen::som(as.matrix(read.table(a[1])), grid)
write.table(cbind(m$grid$pts, m$codes[[1]]), row.names = FALSE, col.names = FALSE)
"""


def _numbasom(X: Any, steps: int) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        numbasom.SOM((20, 20)).train(X, steps)


def batch(data: Path) -> None:
    X = blobs(60_000, 32, 20)[0]  # of more rows, our early passes would take a sample
    peers = {
        "xpysom": lambda: XPySom(20, 20, 32, xp=np).train(X, 10),
        "numbasom (online)": lambda: _numbasom(X, 600_000),
    }
    versus(
        "batch SOM, 60k x 32, 400 units, 10 passes",
        lambda: pl.SOM((20, 20), max_iter=10).fit(X),
        peers,
        "10",
        3,
    )


def online(data: Path) -> None:
    X = blobs(10_000, 32, 20, dtype=float)[0]
    ours = pl.SOM((20, 20), solver="online", init="random", max_iter=5)
    peers = {
        "MiniSom": (lambda: MiniSom(20, 20, 32, sigma=10).train(X, 50_000), "15"),
        "numbasom": (lambda: _numbasom(X, 50_000), "2.5"),
    }
    for name, (peer, target) in peers.items():
        versus(
            "online SOM, 20 x 20, 32 features, 50k steps",
            lambda: ours.fit(X),
            {name: peer},
            target,
            3,
        )


def _errors(X: Any, W: Any, positions: Any) -> tuple[float, float]:
    D = cdist(X, W)
    first, second = np.argsort(D, axis=1)[:, :2].T
    return D.min(axis=1).mean(), (
        np.linalg.norm(positions[first] - positions[second], axis=1) > 1.05
    ).mean()


def quality(data: Path) -> None:
    for name in ("segment", "satimage", "sonar", "vowel", "phoneme"):
        X = scale(load(data, name)[0])
        som, found = pl.SOM().fit(X), {}
        (rows, columns), d = som.shape_, X.shape[1]
        mini = MiniSom(
            columns, rows, d, sigma=max(rows, columns) / 8, topology="hexagonal", random_seed=0
        )
        mini.pca_weights_init(X)
        mini.train(X, 100_000, random_order=True)
        found["MiniSom"] = _errors(
            X,
            mini.get_weights().reshape(-1, d),
            np.stack(mini.get_euclidean_coordinates(), -1).reshape(-1, 2),
        )
        with tempfile.NamedTemporaryFile() as file:
            np.savetxt(file.name, X)
            table = np.loadtxt(
                io.BytesIO(
                    subprocess.check_output(
                        ["Rscript", "-e", KOHONEN, file.name, str(rows), str(columns)]
                    )
                )
            )
        found["kohonen"] = _errors(X, table[:, 2:], table[:, :2])
        ours = _errors(X, som.prototypes_, som.lattice_.positions)
        beside = ", ".join(f"{peer} {q:.3f} / {t:.3f}" for peer, (q, t) in found.items())
        row(
            f"quantization / topographic error, {name}",
            f"{ours[0]:.3f} / {ours[1]:.3f}",
            beside,
            target="not both higher",
        )


def gtm(data: Path) -> None:
    X, found = blobs(10_000, 32, 20, dtype=float)[0], []
    ours = pl.GTM((20, 20), basis_shape=(5, 5), max_iter=30, tol=0)
    versus(
        "GTM, 10k x 32, 400 nodes, 30 iterations",
        lambda: ours.fit(X),
        {"ugtm": lambda: found.append(ugtm.runGTM(X, k=20, m=5, niter=30))},
        "5",
        2,
    )
    variance = found[-1].betaInv
    theirs = logsumexp(cdist(X, found[-1].matY.T, "sqeuclidean") / (-2 * variance), axis=1).mean()
    row(
        "the same: log-likelihood",
        f"{ours.score(X):.3f}",
        f"ugtm {theirs - np.log(400) - 16 * np.log(2 * np.pi * variance):.3f}",
    )


def memory(data: Path) -> None:
    X = blobs(1_000_000, 32, 20)[0]
    extra = peak(lambda: pl.SOM((100, 100), max_iter=1, n_jobs=2).fit(X))
    row(
        "SOM, 1M x 32 on 100 x 100: extra memory",
        f"{extra / 1e6:.0f} MB",
        f"the data {X.nbytes / 1e6:.0f} MB",
        extra / X.nbytes,
        "under 1",
    )


TABLES = "segment", "satimage", "sonar", "vowel", "phoneme", "pima"


def _emptied(X: Any) -> Any:
    return np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)


def gaps(data: Path) -> None:
    for name in TABLES:
        X = scale(load(data, name)[0])
        gappy = _emptied(X)
        som = pl.SOM().fit(gappy)
        guesses = {
            "ours": som.impute(gappy),
            "KNNImputer": KNNImputer().fit_transform(gappy),
            "nearest unit": som.prototypes_[som.predict(gappy)],
            "means": np.nanmean(gappy, axis=0),
        }
        errors = {k: np.nanmean((v - X)[np.isnan(gappy)] ** 2) ** 0.5 for k, v in guesses.items()}
        _beside(f"error of filled cells, 20% empty, {name}", errors)
    gappy = _emptied(scale(load(data, "satimage")[0]))
    peers = {"KNNImputer": lambda: KNNImputer().fit_transform(gappy)}
    versus("fit and fill, satimage", lambda: pl.SOM().fit(gappy).impute(gappy), peers, "", 1)


def odd_rows(data: Path) -> None:
    for name in TABLES:
        X, y = load(data, name)
        X, rng = scale(np.nan_to_num(X)), np.random.default_rng(0)
        old, new = np.array_split(rng.permutation(len(X)), 2)
        swapped = np.where(rng.random(X[new].shape) < 0.25, rng.permuted(X[new], axis=0), X[new])
        swapped = swapped[(swapped != X[new]).any(axis=1)]
        is_known = y != np.unique(y)[-1]
        trials = {
            "a quarter of the cells from other rows": (X[old], X[new], swapped),
            "a held-out class": (X[old[is_known[old]]], X[new[is_known[new]]], X[~is_known]),
        }
        for trial, (training, usual, odd) in trials.items():
            som, rows = pl.SOM().fit(training), np.vstack([usual, odd])
            forest = IsolationForest(random_state=0).fit(training)
            scores = {
                "ours": som.score_samples(rows),
                "nearest unit": -som.transform(rows).min(axis=1),
                "IsolationForest": forest.score_samples(rows),
            }
            is_usual = np.arange(len(rows)) < len(usual)
            areas = {k: roc_auc_score(is_usual, score) for k, score in scores.items()}
            _beside(f"AUC for {trial}, {name}", areas)


def _beside(measure: str, figures: dict[str, float]) -> None:
    peers = ", ".join(f"{name} {value:.3f}" for name, value in figures.items() if name != "ours")
    row(measure, f"{figures['ours']:.3f}", peers)


BENCHMARKS = batch, online, quality, gtm, memory, gaps, odd_rows
