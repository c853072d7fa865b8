"""Rows that lack most of what a model rests on. Their answer is little more than its average."""

from functools import partial

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator

from ..columns.coded import Coded
from ..columns.lowering import ProgramCells
from ..engine import Array
from ..program.formulas import less
from ..program.operations import Output, joined
from .contracts import Evidence, Relevances, offers
from .inputs import Tabular, columns_in, new_rows, takes_codes

_NOTE = "it lacks most of the values that the model rests on"

_MOST = 0.5 + 1e-9  # exactly half is not most, however the shares are rounded


def evidence_shares(model: BaseEstimator) -> Array:
    """For each column, the share of what the model rests on that is lost where it is empty."""
    if offers(model, Evidence):
        return model.evidence_shares_
    columns = columns_in(model)
    if offers(model, Relevances) and len(model.relevances_) == len(columns):
        return np.asarray(model.relevances_)
    is_read = np.array([feature.is_read for feature in columns.features])
    return is_read / is_read.sum()


def _lacks(model: BaseEstimator, shares: Array, cells: Array, are_coded: bool) -> Array:
    coded = cells if are_coded else columns_in(model).contract(cells)
    return np.isnan(coded[:, : len(shares)]) @ shares > _MOST


def lacks_evidence(model: BaseEstimator, X: Tabular) -> Array:
    """Whether each row's gaps and unknown levels take most of the model's `evidence_shares`."""
    shares = evidence_shares(model)
    if isinstance(X, Coded):
        return _lacks(model, shares, X.array, are_coded=True)
    rows = new_rows(model, X)
    if issparse(rows.X):
        return np.zeros(len(rows), bool)
    return rows.map(partial(_lacks, model, shares, are_coded=takes_codes(model)))


def notes_on_lack(model: BaseEstimator, X: Tabular) -> dict[int, str]:
    """Words for each row that `lacks_evidence`, by its position."""
    return dict.fromkeys(np.flatnonzero(lacks_evidence(model, X)).tolist(), _NOTE)


def lowered_lack(model: BaseEstimator, cells: ProgramCells) -> Output:
    """`lacks_evidence`, as part of a program."""
    shares = evidence_shares(model)
    used = np.flatnonzero(shares)
    gaps = joined([0.0, *(cells[j].is_gap for j in used.tolist())])
    return Output("lacks_evidence", less(_MOST, gaps @ np.r_[0.0, shares[used]]))
