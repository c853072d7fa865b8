"""The string kernel's speed, and memory on wide sparse rows."""

from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.model_selection import cross_val_score
from strkernels import SubsequenceStringKernel

from protolearn import kernels

from .harness import peak, row, versus


def strings(data: Path) -> None:
    words = np.array(
        [
            "".join(w)
            for w in np.random.default_rng(0).choice(list("ACDEFGHIKLMNPQRSTVWY"), (500, 200))
        ]
    )
    theirs = SubsequenceStringKernel(maxlen=3, ssk_lambda=0.5)
    versus(
        "subsequence kernel, 500 strings of 200 letters",
        lambda: kernels.Subsequence(3, 0.5)(words),
        {"strkernels": lambda: theirs(words, words)},
        "3",
        1,
    )


def memory(data: Path) -> None:
    X, y = (
        sparse.random_array((1909, 139_351), density=0.0068, rng=0, format="csr").sign(),
        np.arange(1909) % 45 == 0,
    )
    extra = peak(lambda: cross_val_score(kernels.SubpolynomialSVC(), X, y, cv=8))
    row(
        "8-fold `SubpolynomialSVC`, 1,909 x 139,351 sparse: memory",
        f"{extra / 1e6:.0f} MB",
        target="under 1 GB",
    )


BENCHMARKS = strings, memory
