"""Choosing how a curve, such as a spectrum, is prepared before a model learns from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...columns.channels import Channels
from ...columns.kinds.derivations import Derived, without_spikes
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...fitting.splits import Split, folds_of
from ...targets.objective import Objective
from ..inputs.binning import Binning
from ..train.descent import Problem
from .candidates import Candidate, CandidateFitter, outputs_of

_MEASURED = 2000  # rows
_FOLDS = 5
_PENALTIES = np.geomspace(1e-7, 10, 17)  # on standardised channels, for each row
_WORTH_PREPARING = 0.1  # the share by which the error must fall

# The best few by that error, if within this factor of the first, are tried by the model itself.
_FINALISTS, _CLOSE, _FINAL_FOLDS = 4, 2.5, 3


def _errors(X: Array, working: Array, weight: Array, splits: list[Split]) -> Array:
    """Each row's held-out squared error under a ridge regression with its best penalty."""
    errors = np.zeros((len(_PENALTIES), len(X)))
    X = np.nan_to_num((X - np.nanmean(X, axis=0)) / (np.nanstd(X, axis=0) + 1e-300))
    if X.shape[1] > len(X):  # the rows span no more than this
        sizes, axes = np.linalg.eigh(X @ X.T)
        X = axes * np.sqrt(sizes.clip(0))
    for rest, held in splits:
        centre, level = X[rest].mean(axis=0), working[rest].mean(axis=0)
        sizes, axes = np.linalg.eigh((X[rest] - centre).T @ (X[rest] - centre))
        along, new = (
            axes.T @ (X[rest] - centre).T @ (working[rest] - level),
            (X[held] - centre) @ axes,
        )
        for fold_errors, penalty in zip(errors, _PENALTIES * len(rest)):
            predicted = level + new / (sizes.clip(0) + penalty) @ along
            fold_errors[held] = ((predicted - working[held]) ** 2).sum(axis=1)
    return errors[(errors @ weight).argmin()] * weight


def _bent_errors(X: Array, working: Array, weight: Array, splits: list[Split]) -> Array:
    """The same with the squares and products of the leading principal components, since what a
    curve tells is seldom linear."""
    Z = np.nan_to_num(X - np.nanmean(X, axis=0))
    leading = np.linalg.svd(Z, full_matrices=False)[0][:, :_BENT]
    first, second = np.triu_indices(leading.shape[1])
    return _errors(np.hstack([X, leading[:, first] * leading[:, second]]), working, weight, splits)


_BENT = 4


def _own_loss(derived: Derived, rows: Rows, objective: Objective, splits: list[Split]) -> float:
    """Of the simplest default model. It prefers sharper features than a ridge regression does."""
    rows = replace(rows, X=derived.step(rows.chunk().X))
    none, loss = np.zeros(rows.n_features, int), 0.0
    problem = Problem(Binning.of(rows.X, none), (objective,), none, np.arange(len(none)))
    for rest, held in ((rows.take(a), rows.take(b)) for a, b in splits[:_FINAL_FOLDS]):
        (model,) = CandidateFitter(problem, rest, 0, None).fit([Candidate(objective)])
        answers = objective.answers(outputs_of(model, held))
        loss += float(held.weight @ objective.losses(answers, held))
    return loss


def preparations(
    rows: Rows, curves: Sequence[Channels], directions: Array, objective: Objective, public: Array
) -> list[tuple[int, Derived]]:
    """For each curve, the preparation under which a ridge regression predicts
    held-out rows best; none, if the curve as measured does about as well."""
    found = []
    for curve in curves:
        if directions[curve.cells].any():
            continue
        some = rows.sample(_MEASURED)
        working, splits = objective.working(some), folds_of(some, _FOLDS)
        if not splits:
            continue
        weight, X = np.asarray(some.weight), some.chunk().X
        raw = _bent_errors(
            without_spikes(X[:, curve.cells], curve.limits_in(public)), working, weight, splits
        )
        tried = [
            (_bent_errors(derived.step(X), working, weight, splits), derived)
            for derived in curve.preparations(X, public)
        ]
        tried.sort(key=lambda pair: pair[0].sum())
        errors = tried[0][0]
        gains = raw - errors
        if gains.sum() > max(_WORTH_PREPARING * raw.sum(), 2 * gains.std() * len(gains) ** 0.5):
            close = [
                candidate
                for theirs, candidate in tried[:_FINALISTS]
                if theirs.sum() < _CLOSE * errors.sum()
            ]
            losses = (
                [_own_loss(candidate, some, objective, splits) for candidate in close]
                if len(close) > 1
                else [0.0]
            )
            found.append((int(curve.cells[0]), close[int(np.argmin(losses))]))
    return found
