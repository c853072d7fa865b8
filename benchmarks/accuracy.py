"""`GMLVQ` and `AutoLVQ` beside a tuned RBF SVM, on the same five folds."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import protolearn as pl

from .harness import load, row

SETS = (
    *("iris", "wine", "breast_cancer", "digits", "penguins", "votes", "pima", "coffee", "gunpoint"),
    *("colon", "lymphoma", "segment", "satimage", "dna", "letter", "sonar", "vowel", "phoneme"),
)


def ours(X: Any, y: Any, T: Any, truth: Any) -> list[float]:
    start, auto = time.perf_counter(), pl.AutoLVQ().fit(X, y)
    seconds, loss = (
        time.perf_counter() - start,
        log_loss(truth, auto.predict_proba(T), labels=auto.classes_),
    )
    return [
        pl.GMLVQ().fit(X, y).score(T, truth),
        auto.score(T, truth),
        len(auto.prototypes_),
        auto.chosen_.n_landmarks,
        seconds,
        loss,
    ]


def svm(X: Any, y: Any, T: Any, truth: Any) -> list[float]:
    prepare = make_pipeline(SimpleImputer(), StandardScaler()).fit(X)
    X, T, some = (
        prepare.transform(X),
        prepare.transform(T),
        np.random.default_rng(0).permutation(len(y))[:4000],
    )
    grid = {"C": [1, 10, 100], "gamma": np.array([0.1, 0.3, 1, 3]) / X.shape[1]}
    start, best = (
        time.perf_counter(),
        GridSearchCV(SVC(), grid, cv=3, refit=False).fit(X[some], y[some]).best_params_,
    )
    model = SVC(**best).fit(X, y)
    seconds = time.perf_counter() - start
    calibrated = SVC(**best, probability=True, random_state=0).fit(X, y)
    return [
        model.score(T, truth),
        model.n_support_.sum(),
        seconds,
        log_loss(truth, calibrated.predict_proba(T), labels=model.classes_),
    ]


def accuracy(data: Path) -> None:
    warnings.simplefilter("ignore", FutureWarning)  # for libsvm's own calibration
    pl.AutoLVQ().fit(*load(data, "iris"))
    print(
        "\n| set | `GMLVQ` | `AutoLVQ` | SVM | prototypes | landmarks | support vectors | "
        "seconds | the SVM's | log loss | the SVM's |"
    )
    print("|---" * 11 + "|")
    results = []
    for name in [*SETS, "mean"]:
        if name != "mean":
            X, y = load(data, name)
            folds = [
                (X[a], y[a], X[b], y[b])
                for a, b in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
            ]
            results.append(np.mean([ours(*fold) + svm(*fold) for fold in folds], axis=0))
        plain, auto, size, marks, seconds, loss, rival, vectors, searched, rival_loss = (
            np.mean(results, axis=0) if name == "mean" else results[-1]
        )
        cells = [
            *(f"{100 * a:.1f}" for a in (plain, auto, rival)),
            f"{size:.0f}",
            f"{marks:.0f}",
            f"{vectors:.0f}",
            f"{seconds:.2f}",
            f"{searched:.2f}",
        ]
        print(f"| {name} | {' | '.join(cells)} | {loss:.3f} | {rival_loss:.3f} |", flush=True)
    row(
        "prototypes and landmarks per support vector, median",
        "",
        "",
        np.median([(r[2] + r[3]) / r[7] for r in results]),
        "at most 0.1",
    )


BENCHMARKS = (accuracy,)
