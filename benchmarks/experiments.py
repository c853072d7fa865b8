"""Experiments in the spirit of Schölkopf and others (2002): `python -m benchmarks.experiments DIR`.

Fixed candidates use C = 10. All use balanced class weights.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.datasets import load_svmlight_file
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.preprocessing import scale

import protolearn as pl
from protolearn import kernels as k

from .harness import load

FORMS = "plain", "cosine", 1.0, 0.8, 0.6, 0.4, 0.2
Trial = tuple[k.Kernel, Any, Any, Any, Any]  # a kernel, rows, labels, training and test indices


def strings(rng: np.random.Generator) -> Iterator[Trial]:
    for _ in range(100):
        y, letters = np.arange(50) % 2, rng.integers(20, size=(50, 20))
        for at in range(1, 20):
            repeats = (y == 1) & (rng.random(50) < 0.4)  # with chance's own 1 in 20, that is 0.43
            letters[repeats, at] = letters[repeats, at - 1]
        words = np.array(["".join(map(chr, 97 + word)) for word in letters], object)
        yield k.Subsequence(3, 0.25), words, y, np.arange(25), np.arange(25, 50)


def hidden(rng: np.random.Generator) -> Iterator[Trial]:
    for _ in range(100):
        h = rng.uniform(-1, 1, (200, 10))
        yield (
            k.Polynomial(4),
            np.hstack([h, h * np.roll(h, 1, 1)]),
            h[:, :4].sum(axis=1) > 0,
            np.arange(100),
            np.arange(100, 200),
        )


def folds(X: Any, y: Any, count: int, repeats: int) -> Iterator[Trial]:
    for a, b in RepeatedStratifiedKFold(n_splits=count, n_repeats=repeats, random_state=0).split(
        X, y
    ):
        yield k.Linear(), X, y, a, b


def models(kernel: k.Kernel) -> list[k.SubpolynomialSVC]:
    return [
        *(k.SubpolynomialSVC(kernel, forms=form, C=10) for form in FORMS),
        k.SubpolynomialSVC(kernel),
    ]


def errors(kernel: k.Kernel, X: Any, y: Any, a: Any, b: Any) -> list[float]:
    predicted = [model.fit(X[a], y[a]).predict(X[b]) for model in models(kernel)]
    predicted.append(k.transduce(kernel(X[np.r_[a, b]]), y[a]))
    return [1 - balanced_accuracy_score(y[b], labels) for labels in predicted]


def main(data: Path) -> None:
    rng, (colon, tumour) = np.random.default_rng(0), load(data, "colon")
    colon = scale(scale(np.log(colon), axis=1)) / 2000**0.5
    noise = rng.random((len(colon), 10_000)) * (rng.random((len(colon), 10_000)) < 0.01)
    experiments = {
        "strings": strings(rng),
        "hidden variables": hidden(rng),
        "colon": folds(colon, tumour, 10, 10),
        "colon with noise": folds(np.hstack([colon, noise]), tumour, 10, 10),
        "lymphoma": folds(*load(data, "lymphoma"), 8, 5),
        "dorothea": folds(*load_svmlight_file(next(data.rglob("dorothea.svm.gz"))), 8, 5),
    }
    print(
        f"| balanced error | {' | '.join(map(str, FORMS))} | automatic | transductive | standard "
        f"error |\n{'|---' * 11}|"
    )
    for name, trials in experiments.items():
        found = np.array(Parallel(-1)(delayed(errors)(*trial) for trial in trials))
        cells = " | ".join(f"{mean:.2f}" for mean in found.mean(axis=0))
        print(
            f"| {name} | {cells} | {found.std(axis=0, ddof=1).max() / len(found) ** 0.5:.3f} |",
            flush=True,
        )

    print(
        f"\n| ROC area / false positives | {' | '.join(map(str, FORMS))} | automatic | standard "
        f"error |\n{'|---' * 10}|"
    )
    for path in sorted(data.rglob("scop_*.csv.gz")):
        table = pl.read_table(path)
        X, y, train = (
            table["sequence"].text.to_numpy(),
            table["class"].numbers > 0,
            (table["split"].text == "train").to_numpy(),
        )
        scores = [
            model.fit(X[train], y[train]).decision_function(X[~train])
            for model in models(k.Spectrum(3))
        ]
        truth = y[~train]
        cells = " | ".join(
            f"{roc_auc_score(truth, s):.2f} / {(s[~truth] >= np.median(s[truth])).mean():.2f}"
            for s in scores
        )
        placed = (scores[-1][truth, None] > scores[-1][~truth]).mean(axis=1)
        print(
            f"| {path.name.split('.')[0]} | {cells} | "
            f"{placed.std(ddof=1) / len(placed) ** 0.5:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
