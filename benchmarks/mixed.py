"""`cluster` on mixed tables with planted groups, beside k-prototypes and Gower's distance with PAM.

The peers are told the number of groups. So are we, for the agreement and the time.
"""

import time
from collections.abc import Callable
from pathlib import Path

import kmedoids
import numpy as np
import pandas as pd
from kmodes.kprototypes import KPrototypes
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import protolearn as pl

from .harness import row

TABLES = 24


def planted(rng: np.random.Generator) -> tuple[pd.DataFrame, NDArray]:
    """Two to six groups in a few categories and numbers, among columns that tell nothing."""
    n, k = int(rng.choice([300, 1000, 3000])), int(rng.integers(2, 7))
    group, columns = rng.choice(k, n, p=rng.dirichlet(np.full(k, 10))), {}
    for j in range(rng.integers(2, 4)):
        is_true = rng.random(n) < rng.uniform(0.75, 0.95)
        columns[f"kind {j}"] = np.where(is_true, rng.permutation(k)[group], rng.integers(k, size=n))
    columns |= {
        "rare": rng.random(n) < 0.03,
        "even": rng.random(n) < 0.5,
        "many": rng.integers(30, size=n),
    }
    frame = "level " + pd.DataFrame(columns).astype(str)
    for j in range(rng.integers(0, 3)):
        values = rng.normal(rng.uniform(1.5, 3) * rng.permutation(k)[group], 1)
        frame[f"number {j}"] = np.exp(values / 2) if j else values
    return frame.assign(amount=rng.lognormal(10, 1.2, n), age=rng.integers(18, 80, n)), group


def ours(X: pd.DataFrame, k: int) -> NDArray:
    return pl.AutoVQ(k, verdict=False).fit(X).labels_


def k_prototypes(X: pd.DataFrame, k: int) -> NDArray:
    numbers, text = X.select_dtypes("number"), X.select_dtypes(exclude="number")
    table = np.hstack([text.to_numpy(object), (numbers - numbers.mean()) / numbers.std()])
    model = KPrototypes(k, n_init=2, random_state=0)
    return model.fit_predict(table, categorical=list(range(text.shape[1])))


def gower_pam(X: pd.DataFrame, k: int) -> NDArray:
    numbers = X.select_dtypes("number").to_numpy(float)
    numbers = numbers / np.ptp(numbers, axis=0)
    codes = X.select_dtypes(exclude="number").apply(lambda cells: cells.factorize()[0]).to_numpy()
    D = cdist(numbers, numbers, "cityblock") + codes.shape[1] * cdist(codes, codes, "hamming")
    return kmedoids.fasterpam(D, k, random_state=0, n_cpu=1).labels


def agreement(_: Path) -> None:
    rng = np.random.default_rng(1)
    tables = [planted(rng) for _ in range(TABLES)]

    def measured(method: Callable[[pd.DataFrame, int], NDArray]) -> tuple[float, float]:
        method(tables[0][0], 2)
        start = time.perf_counter()
        found = [method(X, len(set(truth))) for X, truth in tables]
        seconds = (time.perf_counter() - start) / TABLES
        return np.mean([adjusted_rand_score(t, f) for (_, t), f in zip(tables, found)]), seconds

    our_index, seconds = measured(ours)
    for name, peer in (("k-prototypes", k_prototypes), ("Gower and FasterPAM", gower_pam)):
        theirs, their_seconds = measured(peer)
        row(
            "mixed tables, adjusted Rand index",
            f"{our_index:.2f}",
            f"{name} {theirs:.2f}",
            our_index / theirs,
            "1",
        )
        row(
            "their time",
            f"{seconds:.3g} s",
            f"{name} {their_seconds:.3g} s",
            their_seconds / seconds,
            "1",
        )
    untold = [(truth, pl.AutoVQ().fit(X).labels_) for X, truth in tables]
    right = sum(len(set(truth)) == len(set(found)) for truth, found in untold)
    index = np.mean([adjusted_rand_score(truth, found) for truth, found in untold])
    row("their number of groups is found; the index then", f"{right} of {TABLES}; {index:.2f}")


BENCHMARKS = (agreement,)
