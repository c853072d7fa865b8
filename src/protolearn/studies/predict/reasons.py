"""The leading reasons for each prediction, in words."""

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ...columns.coded import Coded
from ...fitting.contracts import Explains, offers
from ...fitting.table_model import Features
from ...runtime.errors import InputError
from ...runtime.wording import short

_REASONS = 3
_WORTH_NAMING = 0.05  # of the largest share


def reasons(model: BaseEstimator, X: Features) -> pl.Series:
    """For each row, the cells with the largest shares in `explain`; plus speaks for its class, or
    raises its number."""
    if not (offers(model, Explains) and isinstance(X, Coded)):
        raise InputError(f"A {type(model).__name__} cannot split its answers over the columns.")
    shares, features, lines = model.explain(X).shares, X.columns.features, []
    if shares.shape[1] > len(features):
        shares = X.columns.summed(shares)
    leading = np.argsort(-np.abs(shares), axis=1, kind="stable")[:, :_REASONS]
    for row, own, columns in zip(X.array, shares, leading):
        named = [j for j in columns if abs(own[j]) > _WORTH_NAMING * abs(own[columns[0]])]
        signed = {j: ("+" if own[j] > 0 else "") + short(float(f"{own[j]:.3g}")) for j in named}
        lines.append("; ".join(f"{X.columns.shown(row, j)} ({signed[j]})" for j in named))
    return pl.Series(lines, dtype=pl.String)
