"""How much each of the user's columns counts in a model."""

from collections.abc import Sequence

import numpy as np
import scipy

from ...columns.channels import Channels
from ...distances.scaler import groups_of_copies
from ...engine import Array
from ..model.coded_predictor import CodedPredictor
from ..model.influence import exchange_effects, told_by_gaps
from ..model.predictor import MatrixPredictor
from ..model.terms import Design

_COMPARED = 500  # rows; columns that agree in so many are taken for copies
_SMOOTHING = 0.015  # of a curve's length; so near, its channels stand in for one another


def relevances_of(
    model: CodedPredictor, design: Design, weight: Array, curves: Sequence[Channels]
) -> Array:
    """Each column's share of what exchanging its cells among these rows does to the answers."""
    owners = model.owners
    influence = np.zeros(len(model.columns))
    influence[np.unique(owners)] = exchange_effects(
        model.predictor, design, weight, owners, as_loss=True
    )

    # Each of c copies of a column has 1 / c of the effect, and so 1 / c² of its variance.
    # Each then gets the sum of them all, which is its share of the whole.
    scales = model.predictor.scales
    n_scales = len(scales.values)
    is_cell = scales.grid.numbers < len(model.columns)
    numbers = owners[:n_scales][is_cell]
    group = groups_of_copies(design.places[:_COMPARED, :n_scales][:, is_cell])
    influence[numbers] = np.bincount(group, influence[numbers])[group]

    for curve in curves:
        influence[curve.cells] = scipy.ndimage.gaussian_filter1d(
            influence[curve.cells], len(curve.cells) * _SMOOTHING
        )
    return influence / influence.sum() if influence.any() else influence


def evidence_shares(model: CodedPredictor, relevances: Array) -> Array:
    """The `relevances`, less what the model has learned from each column's gaps."""
    n_columns = len(model.columns)
    owners = model.owners
    is_read = np.isin(np.arange(n_columns), owners)
    is_read &= [not feature.may_be_new for feature in model.columns.features]
    shares = np.where(is_read, relevances, 0) / (relevances @ is_read or 1)
    return shares * (1 - told_by_gaps(model.predictor, owners, n_columns))


def relevance_matrix(model: CodedPredictor, relevances: Array, prototype_shares: Array) -> Array:
    """(columns, columns), with a trace of 1: the mean of the prototypes' matrices under their
    shares. Without matrices, the `relevances` are its diagonal."""
    if not isinstance(model.predictor, MatrixPredictor):
        return np.diag(relevances)
    matrices = model.predictor.matrices
    n_scales, n_matrices, rank = matrices.omegas.shape
    shares = np.bincount(matrices.owners, prototype_shares, n_matrices)
    roots = np.zeros((len(model.columns), n_matrices, rank))
    np.add.at(roots, model.owners[:n_scales], matrices.omegas)
    weighted = (roots * np.sqrt(shares)[:, None]).reshape(len(roots), -1)
    return weighted @ weighted.T / (weighted**2).sum()
