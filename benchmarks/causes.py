"""Competing causes, beside a Cox model of lifelines for each cause."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from sklearn.model_selection import KFold

import protolearn as pl
from protolearn.targets.censored_scores import Cohort

from .corpus import corpus_beside
from .harness import row

# Each cohort's time and status; and what its values mean, where 0 is censored and 1 is predicted.
COHORTS = {
    "MASS/Melanoma": ("time", "status", {2: 0, 1: 1, 3: 2}),
    "asaur/prostateSurvival": ("survTime", "status", {0: 0, 1: 1, 2: 2}),
    "survival/transplant": (
        "futime",
        "event",
        {"censored": 0, "ltx": 1, "death": 2, "withdraw": 3},
    ),
}


def cohorts(data: Path) -> Iterator[tuple[str, pd.DataFrame, np.ndarray, np.ndarray]]:
    for entry in corpus_beside(data).entries():
        if entry.source in COHORTS:
            time, status, codes = COHORTS[entry.source]
            X = pd.read_csv(entry.path, index_col=0).reset_index(drop=True)
            times, causes = X.pop(time).to_numpy(float), X.pop(status).map(codes).to_numpy()
            yield entry.source, X, times, causes
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 5)), columns=list("abcde"))
    for name, effect in (("linear", X.a - X.b / 2), ("curved", X.a**2 / 2 + np.sin(2 * X.b))):
        rates = np.column_stack([np.full(len(X), 0.5), np.exp(effect), np.exp(X.c - X.a / 2)])
        times = rng.exponential(1 / rates)
        yield f"simulated, {name}", X, times.min(axis=1), times.argmin(axis=1)


def _by_cox(X: pd.DataFrame, times, causes, a, b, grid) -> np.ndarray:
    X = pd.get_dummies(X, drop_first=True).astype(float)
    X, steps = X.fillna(X.mean()), np.unique(times[a])
    hazards = []
    for cause in range(1, causes.max() + 1):
        known = X.iloc[a].assign(T=times[a], E=causes[a] == cause)
        model = CoxPHFitter(penalizer=1e-3).fit(known, "T", "E")
        hazards.append(model.predict_cumulative_hazard(X.iloc[b], steps).to_numpy())
    jumps = np.diff(hazards, axis=1, prepend=0)
    ended = -np.diff(np.exp(-np.sum(hazards, axis=0)), axis=0, prepend=1)
    incidence = np.cumsum(ended * jumps[0] / (jumps.sum(axis=0) + 1e-300), axis=0)
    return incidence[np.searchsorted(steps, grid, "right") - 1].T


def brier(data: Path) -> None:
    for name, X, times, causes in cohorts(data):
        grid = np.linspace(*np.quantile(times[causes == 1], [0.1, 0.8]), 15)
        ours, theirs = np.empty((2, len(X), len(grid)))
        for a, b in KFold(5, shuffle=True, random_state=0).split(X):
            model = pl.AutoLVQSurvival().fit(X.iloc[a], np.column_stack([causes, times])[a])
            ours[b] = model.predict_incidence(X.iloc[b], grid)[:, 0]
            theirs[b] = _by_cox(X, times, causes, a, b, grid)
        our_loss, loss = (
            Cohort.of(times, causes).brier_losses(x, grid).mean() for x in (ours, theirs)
        )
        row(
            f"Brier score, {name}",
            f"{our_loss:.4f}",
            f"Cox {loss:.4f}",
            our_loss / loss,
            "at most 1",
        )


BENCHMARKS = (brier,)
