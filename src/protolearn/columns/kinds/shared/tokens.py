"""Cells as bags of tokens, and what each token says of the target."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from ....engine import Array
from .derivations import NO_TOKEN
from .feature import Evidence

_PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3)  # against the summed squared error, tried in this order
_STEPS = 20  # of conjugate gradients, each time from the last solution
_MOST_SCORES = 12  # more classes share as many leading directions
_CLEAR = 3.0  # standard errors by which held-out scores must go with the target
_NO_FOLD = -1  # no row is in it, so that all are kept


def slots_of(tokens: pl.Series, vocabulary: Sequence[str], width: int) -> Array:
    """(rows, `width`): the indices of each row's first tokens that the vocabulary has."""
    slots = np.full((len(tokens), width), float(NO_TOKEN))
    flat = pl.DataFrame({"token": tokens}).with_row_index().explode("token")
    index = flat["token"].cast(pl.Enum(vocabulary), strict=False).to_physical()
    rows = flat["index"].filter(index.is_not_null()).to_numpy().astype(np.intp)
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    fits = places < width
    slots[rows[fits], places[fits]] = index.drop_nulls().to_numpy()[fits]
    return slots


class TokenScores(NamedTuple):
    """Ridge regressions of the target on the tokens."""

    table: Array  # (tokens, scores), from all rows
    out_of_fold: Array  # (rows, scores)


def _ridge(
    bags: sparse.csr_array, working: Array, weight: Array, penalty: float, start: Array
) -> Array:
    """By conjugate gradients under Jacobi's preconditioner, for all outputs at once."""
    turned = bags.T.multiply(weight).tocsr()
    diagonal = (turned.multiply(bags.T).sum(axis=1) + penalty)[:, None]
    x = start.copy()
    residual = turned @ (working - bags @ x) - penalty * x
    direction = residual / diagonal
    size = (residual * direction).sum(axis=0)
    for _ in range(_STEPS):
        image = turned @ (bags @ direction) + penalty * direction
        step = size / ((direction * image).sum(axis=0) + 1e-300)
        x = x + step * direction
        residual = residual - step * image
        last = size
        size = (residual**2 / diagonal).sum(axis=0)
        direction = residual / diagonal + size / (last + 1e-300) * direction
    return x


def token_scores(bags: sparse.csr_array, evidence: Evidence) -> TokenScores | None:
    """None if the tokens tell nothing about rows that were held out."""
    weight = evidence.weight
    folds = evidence.folds
    working = evidence.working
    if folds.max() < 1 or not bags.nnz:
        return None
    if working.shape[1] > _MOST_SCORES:
        working = working @ np.linalg.eigh(working.T @ working)[1][:, -_MOST_SCORES:]

    def without(fold: int, penalty: float, start: Array) -> Array:
        kept = weight * (folds != fold)
        return _ridge(bags, working - kept @ working / kept.sum(), kept, penalty, start)

    first = np.flatnonzero(folds == 0)
    best = _PENALTIES[0]
    least_error = np.inf
    table = np.zeros((bags.shape[1], working.shape[1]))
    for penalty in _PENALTIES:
        table = without(0, penalty, table)
        error = (weight[first] @ (bags[first] @ table - working[first]) ** 2).sum()
        if error >= least_error:
            break
        best = penalty
        least_error = error
    scores = np.empty(working.shape)
    start = np.zeros_like(table)
    for fold in range(folds.max() + 1):  # each from 0, as any other start has seen its rows
        scores[folds == fold] = bags[np.flatnonzero(folds == fold)] @ without(fold, best, start)
    agreement = weight * (scores * working).sum(axis=1)
    if agreement.sum() <= _CLEAR * np.linalg.norm(agreement):
        return None
    return TokenScores(without(_NO_FOLD, best, table), scores)
