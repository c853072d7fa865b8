"""The GLVQ family: its prototypes, relevances and gaps, and its time through each interface."""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import protolearn as pl
from protolearn.fitting.inputs import coded_rows

from .accuracy import SETS
from .corpus import _mean, _theirs, without_cohorts
from .harness import load, race, row

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
FAMILY = "GLVQ", "GRLVQ", "GMLVQ", "LocalGMLVQ", "AngleGMLVQ", "SupervisedNeuralGas", "RSLVQ"
_ENV = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
MOST_WITH_GAPS = 3000  # rows; the imputer's time grows with their square


def _is_impossible(model, X) -> bool:
    rows, W = coded_rows(model, X).expanded(), model.prototypes_
    with warnings.catch_warnings(action="ignore"):  # a column may be all gaps
        return bool(((np.nanmin(rows, axis=0) > W) | (np.nanmax(rows, axis=0) < W)).any())


def corpus(data: Path) -> None:
    entries = [entry for entry in without_cohorts(data) if entry.has_classes]
    splits = [entry.split() for entry in entries]
    logistic = [_theirs(entry, "linear")[0] for entry in entries]
    for kind, cost, target in (
        (pl.GMLVQ, "softplus", "1.00"),
        (pl.GRLVQ, "sigmoid", "1.03"),
        (pl.LocalGMLVQ, "softplus", "1.00"),
    ):
        found = []
        for model in (kind(), kind(cost=cost), kind(scale="even")):
            ratios, impossible = [], 0
            for entry, (X, y, train, test, _), theirs in zip(entries, splits, logistic):
                model.fit(X[train], y[train])
                ratios.append(entry.loss(model, X[test], y[test]) / theirs)
                impossible += _is_impossible(model, X[train])
            found.append((_mean(ratios), np.median(ratios), impossible))
        ours, published, even = found
        name = f"`{kind.__name__}`"
        row(
            f"{name}: of {len(entries)} tables, with an impossible prototype",
            ours[2],
            f"published {published[2]}, even {even[2]}",
            target="none",
        )
        row(
            f"{name}: log loss over logistic regression's",
            f"{ours[0]:.3f}, median {ours[1]:.3f}",
            f"published {published[0]:.3f}, even {even[0]:.3f}",
            target=target,
        )


def idle(data: Path) -> None:
    """The mean of five draws of the idle columns, and the worst."""
    models = [kind(count) for count in (1, 4) for kind in (pl.GMLVQ, pl.GRLVQ, pl.LocalGMLVQ)]
    for model in models:
        cells = []
        for name in ("iris", "wine", "pima"):
            X, y = load(data, name)
            draws = (np.random.default_rng(seed).standard_normal((len(X), 50)) for seed in range(5))
            shares = [model.fit(np.c_[X, noise], y).relevances_[-50:].sum() for noise in draws]
            cells.append(f"{name} {np.mean(shares):.1%} ({max(shares):.1%})")
        name = f"`{type(model).__name__}({model.prototypes_per_class})`"
        row(f"{name}: relevance of 50 idle columns", ", ".join(cells), target="under 10%")


def clean(data: Path) -> None:
    sets = [load(data, name) for name in SETS]
    for name in FAMILY:
        model = getattr(pl, name)()
        cost = "sigmoid" if name in ("GRLVQ", "SupervisedNeuralGas") else "softplus"
        published = clone(model).set_params(**{"tether": 0} if name == "RSLVQ" else {"cost": cost})
        ours, theirs = (
            np.array([100 * cross_val_score(one, *table, cv=FOLDS).mean() for table in sets])
            for one in (model, published)
        )
        target = "89.9" if name == "GMLVQ" else ""
        beside = f"free prototypes {theirs.mean():.1f}"
        row(
            f"`{name}`: mean accuracy on the clean sets", f"{ours.mean():.1f}", beside, None, target
        )


class OnEntriesPresent:
    """The other way with gaps: a fitted `GMLVQ`'s distance over the entries that a row has."""

    def __init__(self, X, y) -> None:
        self.model, self.deviations = pl.GMLVQ().fit(X, y), np.nanstd(X, axis=0)

    def score(self, X, y) -> float:
        model = self.model
        apart = (X[:, None] - model.prototypes_) / np.where(self.deviations > 0, self.deviations, 1)
        values, vectors = np.linalg.eigh(model.relevance_matrix_)
        projected = np.nan_to_num(apart) @ (vectors * np.sqrt(values.clip(0)))
        D = model.sharpness_ * (projected**2).sum(axis=2) + model.offsets_
        return float((model.prototype_labels_[D.argmin(axis=1)] == y).mean())


def gaps(data: Path) -> None:
    """Where gaps go with the class, every other class lacks 45% of its cells, and the rest 15%."""
    ways = {
        "ours": lambda X, y: pl.GMLVQ().fit(X, y),
        "a nearest-neighbour imputer": lambda X, y: make_pipeline(
            StandardScaler(), KNNImputer(), pl.GMLVQ()
        ).fit(X, y),
        "the entries present": OnEntriesPresent,
        "means": lambda X, y: make_pipeline(SimpleImputer(), pl.GMLVQ()).fit(X, y),
    }
    names = [name for name in SETS if name not in ("colon", "lymphoma")]  # 62 rows say too little
    for by_class in (False, True):
        found = []
        for name in names:
            rng, (X, y) = np.random.default_rng(0), load(data, name)
            some = rng.permutation(len(y))[:MOST_WITH_GAPS]
            X, y = X[some], np.unique(y[some], return_inverse=True)[1]
            chance = np.where(y % 2, 0.45, 0.15)[:, None] if by_class else 0.3
            X = np.where(rng.random(X.shape) < chance, np.nan, X)
            folds = list(FOLDS.split(X, y))
            scores = [
                [fit(X[a], y[a]).score(X[b], y[b]) for a, b in folds] for fit in ways.values()
            ]
            found.append(100 * np.mean(scores, axis=1))
        ours, *others = np.mean(found, axis=0)
        leads = np.array(found)[:, 0] - np.array(found)[:, 1]
        beside = ", ".join(f"{way} {score:.1f}" for way, score in zip(list(ways)[1:], others))
        extremes = ", ".join(f"{names[j]} {leads[j]:+.1f}" for j in np.argsort(leads)[[0, 1, -1]])
        measure = f"accuracy with 30% gaps, {'by class' if by_class else 'at random'}"
        row(measure, f"{ours:.1f} ({extremes})", beside, target="no worse")


def times(data: Path) -> None:
    """Raw tables. The command runs on all cores, and validates and draws as well."""
    for table, target in (("everyday/credit", "class"), ("whole/hotel", "customer_type")):
        path = data / f"{table}.csv.gz"
        X = pd.read_csv(path)
        y = X.pop(target)
        for name in FAMILY:
            model = getattr(pl, name)()
            fit, predict = race(partial(model.fit, X, y), partial(model.predict, X), repeats=2)
            with tempfile.TemporaryDirectory() as folder:
                words = ["fit", path, "--target", target, "--model", name, "--out", folder]
                command = [sys.executable, "-m", "protolearn", *words]
                run = partial(subprocess.run, command, check=True, capture_output=True, env=_ENV)
                (whole,) = race(run, repeats=1)
            measure = f"`{name}`, {path.name.partition('.')[0]}, {len(X):,} x {X.shape[1]}"
            row(
                measure, f"fit {fit:.2g} s, predict {predict:.2g} s", f"`fit --model` {whole:.2g} s"
            )


BENCHMARKS = corpus, idle, clean, gaps, times
