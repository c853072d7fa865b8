"""Raw public tables, each with its right reading; docs/performance.md says where they are."""

import sys
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import protolearn as pl
from protolearn.auto.search import entrants, race, stages, standings
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions

from .harness import module_beside, row


def corpus_beside(data: Path) -> ModuleType:
    return module_beside(data, "corpus")


def _mistakes(entry, plan: Plan) -> list[str]:
    roles, found = plan.roles, []
    if roles.target.task not in entry.tasks.split():
        found.append(f"task {roles.target.task}")
    subject = entry.subject.strip("()")
    if roles.group not in (None, subject):  # a subject that does not lead is for `roles.subjects`
        found.append(f"subject {roles.group}")
    if roles.time and subject != "@":
        found.append(f"time {roles.time}")
    if "column 1" in plan.data.features and plan.data.table.kinds["column 1"].name != "date":
        found.append("row names as a feature")
    return found


def readings(data: Path) -> None:
    """The roles are decided by the very code that `fit` and `inspect --target` run."""
    misread, refused, entries = [], [], corpus_beside(data).entries()
    for entry in entries:
        try:
            plan = Plan.read(entry.path, FitOptions(target=entry.target))
            list(plan.remarks())
        except pl.InputError as error:
            refused.append(f"{entry.source} ({error})")
            continue
        if mistakes := _mistakes(entry, plan):
            misread.append(f"{entry.source} ({', '.join(mistakes)})")
    row(
        f"of {len(entries)} tables, another task or question leads in",
        len(misread),
        "; ".join(misread),
        target="4",
    )
    row("refused", len(refused), "; ".join(refused), target="only where ambiguous")


def _mean(ratios: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(ratios)))))


def without_cohorts(data: Path, step: int = 1) -> list:
    return [entry for entry in corpus_beside(data).entries() if entry.tasks != "event"][::step]


def _ours(entry, **settings) -> tuple[object, float, float]:
    """The model, its held-out loss, and the seconds of its fit."""
    X, y, train, test, units = entry.split()
    model = (pl.AutoLVQ if entry.has_classes else pl.AutoLVQRegressor)(n_jobs=1, **settings)
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        model.fit(X[train], y[train], groups=None if units is None else units[train])
    return model, entry.loss(model, X[test], y[test]), time.process_time() - start


def _theirs(entry, name: str) -> tuple[float, float]:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    X, y, train, test, _ = entry.split()
    for column in X.select_dtypes(exclude="number"):
        X[column] = X[column].astype(object).fillna("gap").astype(str).astype("category")
    boosted = ExplainableBoostingClassifier if entry.has_classes else ExplainableBoostingRegressor
    model = (sys.modules["corpus"].peers_for(entry, X) | {"ebm": boosted(n_jobs=1)})[name]
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        model.fit(X[train], y[train])
    return entry.loss(model, X[test], y[test]), time.process_time() - start


def losses(data: Path) -> None:
    entries = without_cohorts(data)
    _ours(entries[0])  # loads the compiled code
    found = np.array(
        [[_ours(e)[1:], _theirs(e, "catboost"), _theirs(e, "linear")] for e in entries]
    )
    (ours, trees, linear), seconds = found[:, :, 0].T, found[:, :, 1].T
    has_classes = np.array([entry.has_classes for entry in entries])
    for name, kept, target in (("classes", has_classes, "0.89"), ("numbers", ~has_classes, "0.93")):
        row(f"loss over CatBoost's, {name}", "", "", _mean((ours / trees)[kept]), target)
    behind = (ours > 1.05 * np.minimum(trees, linear)).sum()
    row(f"of {len(entries)} tables, over 5% behind the better peer", behind, target="10")
    row("times faster than CatBoost", "", "", _mean(seconds[1] / seconds[0]), "8")


def beside_ebm(data: Path) -> None:
    """On every third table that has up to 1,500 rows, as InterpretML takes long."""
    entries = [entry for entry in without_cohorts(data, 3) if len(entry.split()[0]) <= 1500]
    ratios = [_ours(entry)[1] / _theirs(entry, "ebm")[0] for entry in entries]
    row(f"loss over InterpretML's EBM, {len(ratios)} tables", "", "", _mean(ratios), "0.93")


def _tree_loss(entry, leaves: int) -> float:
    X, y, train, test, _ = entry.split()
    X, kind = (
        pd.get_dummies(X).astype(float),
        DecisionTreeClassifier if entry.has_classes else DecisionTreeRegressor,
    )
    tree = kind(max_leaf_nodes=max(leaves, 2), min_samples_leaf=5, random_state=0)
    return entry.loss(tree.fit(X[train], y[train]), X[test], y[test])


def _typical_cards(entry, model) -> list[bool]:
    X, y, train, _, _ = entry.split()
    nearest = model.nearest_prototype(X[train])
    ends = {k: np.quantile(y[train][nearest == k], [0.25, 0.75]) for k in np.unique(nearest)}
    return [low <= model.prototype_values_[k] <= high for k, (low, high) in ends.items()]


def forms(data: Path) -> None:
    nearest, beats, anonymous, cards = [], [], [], []
    for entry in without_cohorts(data):
        (auto, loss, _), (model, of_nearest, _) = _ours(entry), _ours(entry, form="nearest")
        nearest.append(of_nearest / loss)
        beats.append(of_nearest < _tree_loss(entry, len(model.prototypes_)))
        cards += [] if entry.has_classes else _typical_cards(entry, auto)
        with suppress(pl.InputError):  # a class has fewer than five rows
            anonymous.append(_ours(entry, anonymous=True)[1] / loss)
    row("`nearest` beats a tree with as many leaves", f"{np.mean(beats):.0%}", target="85%")
    row("its loss over that of `auto`", "", "", _mean(nearest), "1.10")
    row("cards whose value is within their rows' quartiles", f"{np.mean(cards):.0%}", target="95%")
    row(f"loss of `anonymous`, {len(anonymous)} tables", "", "", _mean(anonymous), "1.01")


# Each rule of the search, and what stands in for it when it is taken out.
def _without(*gone: Callable) -> tuple:
    """The patch that takes the stages of these entrants out of the search."""
    return stages, "STAGES", tuple(stage for stage in stages.STAGES if stage.enters not in gone)


_GROWN = entrants.more_prototypes, entrants.local_matrices, entrants.landmarks
_RULES = {
    "blends of learned and straight scales": _without(entrants.blends),
    "local models": _without(entrants.few_prototypes, *_GROWN),
    "matrices": _without(entrants.local_matrices),
    "growing past the first local model": _without(*_GROWN),
    "the test for structure that is left": (standings, "structure_left", lambda *_: True),
    "the screening of wide tables": (entrants, "_MANY_COLUMNS", 10**9),
    "the limit on a wild row's loss": (race, "_WILD", 1e12),
}


def ablation(data: Path) -> None:
    entries = without_cohorts(data)
    whole = np.array([_ours(entry)[1:] for entry in entries])
    for name, (owner, attribute, stand_in) in _RULES.items():
        with patch.object(owner, attribute, stand_in):
            loss, seconds = (np.array([_ours(entry)[1:] for entry in entries]) / whole).T
        row(
            f"loss without {name}",
            f"at worst {loss.max():.2f}",
            f"{_mean(loss):.3f} in the mean, in {_mean(seconds):.2f} of the time",
        )


BENCHMARKS = (readings, losses, beside_ebm, forms, ablation)
