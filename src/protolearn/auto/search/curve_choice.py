"""Choosing how a curve, such as a spectrum, is prepared before a model learns from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...columns.channels import Channels
from ...columns.kinds.shared.derivations import Derived, without_spikes
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...fitting.ridge import RidgePath
from ...fitting.splits import Split, folds_of
from ...targets.objective import Objective
from ..inputs.binning import Binning
from ..model.predictor import outputs_of
from ..train.problem import Problem
from .candidates import CandidateFitter, Learned
from .groundwork import Groundwork

_MEASURED = 2000  # rows; enough to tell preparations apart, and each one is fitted on them all
_FOLDS = 5  # as in the race
_PENALTIES = np.geomspace(1e-7, 10, 17)  # on standardised channels, for each row
_BENT = 4  # principal components, whose squares and products are only ten more columns
_WORTH_PREPARING = 0.1  # the share by which the error must fall, as a curve as measured is plainer

# The model itself is slower than a ridge regression. So it tries only the best few by that error,
# if they are within a factor of the first, and on fewer folds.
_FINALISTS = 4
_CLOSE = 2.5
_FINAL_FOLDS = 3


def _errors(X: Array, working: Array, weight: Array, splits: list[Split]) -> Array:
    """Each row's held-out squared error under a ridge regression with its best penalty."""
    errors = np.zeros((len(_PENALTIES), len(X)))
    X = np.nan_to_num((X - np.nanmean(X, axis=0)) / (np.nanstd(X, axis=0) + 1e-300))
    if X.shape[1] > len(X):  # the rows span no more than this
        sizes, axes = np.linalg.eigh(X @ X.T)
        X = axes * np.sqrt(sizes.clip(0))
    for rest, held in splits:
        centre = X[rest].mean(axis=0)
        level = working[rest].mean(axis=0)
        path = RidgePath(X[rest] - centre, working[rest] - level)
        new = X[held] - centre
        for fold_errors, penalty in zip(errors, _PENALTIES * len(rest)):
            predicted = level + new @ path.slopes(penalty)
            fold_errors[held] = ((predicted - working[held]) ** 2).sum(axis=1)
    return errors[(errors @ weight).argmin()] * weight


def _bent_errors(X: Array, working: Array, weight: Array, splits: list[Split]) -> Array:
    """The same with the squares and products of the leading principal components, since what a
    curve tells is seldom linear."""
    Z = np.nan_to_num(X - np.nanmean(X, axis=0))
    leading = np.linalg.svd(Z, full_matrices=False)[0][:, :_BENT]
    first, second = np.triu_indices(leading.shape[1])
    return _errors(np.hstack([X, leading[:, first] * leading[:, second]]), working, weight, splits)


def _own_loss(derived: Derived, rows: Rows, objective: Objective, splits: list[Split]) -> float:
    """Of the simplest default model. It prefers sharper features than a ridge regression does."""
    rows = replace(rows, X=derived.step(rows.chunk().X))
    zeros = np.zeros(rows.n_features, int)
    grid = Binning.of(rows.X, levels=zeros)
    problem = Problem(grid, (objective,), directions=zeros, owners=np.arange(len(zeros)))
    loss = 0.0
    for split in splits[:_FINAL_FOLDS]:
        training, held = (rows.take(part) for part in split)
        model = CandidateFitter(Groundwork(problem, training, seed=0)).model_of(Learned(objective))
        answers = objective.answers(outputs_of(model, held))
        loss += float(held.weight @ objective.losses(answers, held))
    return loss


def _preparation(
    curve: Channels, rows: Rows, objective: Objective, public: Array
) -> Derived | None:
    """The best for one curve; None if the curve as measured does about as well."""
    working = objective.working(rows)
    splits = folds_of(rows, _FOLDS)
    if not splits:
        return None
    weight = np.asarray(rows.weight)
    X = rows.chunk().X
    as_measured = without_spikes(X[:, curve.cells], curve.limits_in(public))
    raw_errors = _bent_errors(as_measured, working, weight, splits)
    tried = [
        (_bent_errors(derived.step(X), working, weight, splits), derived)
        for derived in curve.preparations(X, public)
    ]
    tried.sort(key=lambda pair: pair[0].sum())
    least_errors = tried[0][0]
    gains = raw_errors - least_errors
    by_chance = 2 * gains.std() * len(gains) ** 0.5
    is_worth_it = gains.sum() > max(_WORTH_PREPARING * raw_errors.sum(), by_chance)
    if not is_worth_it:
        return None
    bound = _CLOSE * least_errors.sum()
    close = [derived for errors, derived in tried[:_FINALISTS] if errors.sum() < bound]
    if len(close) == 1:
        return close[0]
    losses = [_own_loss(derived, rows, objective, splits) for derived in close]
    return close[int(np.argmin(losses))]


def preparations(
    rows: Rows, curves: Sequence[Channels], directions: Array, objective: Objective, public: Array
) -> list[tuple[int, Derived]]:
    """The first column and the preparation of each curve that gains by one. A curve in which a
    channel has a direction stays as it is."""
    prepared = []
    for curve in curves:
        if directions[curve.cells].any():
            continue
        derived = _preparation(curve, rows.sample(_MEASURED), objective, public)
        if derived is not None:
            prepared.append((int(curve.cells[0]), derived))
    return prepared
