"""A model's nearnesses, written as distances from its prototypes' typical cases.

Training finds each prototype's b − d only up to terms that all prototypes share, as those cancel in
the softmax. Here each is expanded about its own typical case, which changes no answer. The shared
terms are chosen so that as much as can be is a plain distance. The rest is a *tilt*: a side on
which a row counts as nearer to that prototype than its distance alone would say.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...columns.channels import Channels
from ...columns.coded import Coded, Columns
from ...engine import Array
from ..model.predictor import Matrices, MatrixPredictor, NearestPredictor, Predictor
from ..model.terms import Design, Scales, Terms
from .nudging import Answers, nudged
from .typical_cases import Cases, with_typical_cases

# A column's weight, as a multiple of the spread of its terms.
_LEAST_WEIGHT = 0.1  # above 0, so that each column that the model reads counts in the distance
_MOST_WEIGHT = 10.0  # where the cases hardly differ, the fitted weight would have no bound
_UNSEEN = 0.5  # rows that a prototype is taken to have of a level, so that no log is infinite
_LEAST_LOG = -690  # its exponential is still above 0 in float64
_USUAL = 0.99  # of the training rows; a few wild ones must not set the reach
_MARGIN = 2  # times their distance, so that ordinary new rows are within reach


@dataclass(frozen=True)
class Prototypes:
    """Prototype k is at Σ_j λ_kj (z_j − w_kj)² − Σ_c λ_c ln p_kc[level_c] from a row, plus
    |Ω (z − w_k)|² if the model has matrices. With its `tilt`, that is its distance d."""

    positions: Array  # w: (scales, prototypes)
    weights: Array  # λ, of the same shape
    level_shares: Array  # p: (levels, prototypes)
    factor_weights: Array  # λ_c
    bias: Array  # b: a prototype's share of a row is softmax(b − d)
    in_units: Array  # (prototypes, expanded columns), in the user's units
    coded: Array | None = None  # the cases; without them, the likeliest that `in_units` stand for
    tilt: Terms | None = None

    def as_rows(self, columns: Columns) -> Coded:
        """The cases, with one level in each category."""
        coded = columns.contract(self.in_units) if self.coded is None else self.coded
        return Coded(coded, columns)

    def terms(self, scales: Scales) -> Terms:
        """The distance without matrices or tilt. A level that training never saw costs what the
        levels do on average."""
        w = self.positions
        weights = self.weights
        grid = scales.grid
        table = -np.log(self.level_shares.clip(1e-300))
        table *= self.factor_weights.repeat(grid.sizes)[:, None]
        for start, stop in pairwise(grid.edges):
            level_terms = table[start:stop]
            seen = scales.frequencies[start:stop]
            level_terms[seen == 0] = seen @ level_terms
        return Terms((weights * (w**2 + 1)).sum(axis=0), -2 * weights * w, weights, table)

    def untilted(self, predictor: Predictor, design: Design) -> Array:
        """(rows, prototypes): how far each row lies from each case."""
        distances = self.terms(predictor.scales)(design)
        if isinstance(predictor, MatrixPredictor):
            matrices = predictor.matrices
            linear, constant = _about(matrices, self.positions)
            distances += matrices.squares(matrices.projected(design.z)).T
            distances += design.z @ linear + constant
        return distances

    def reach(self, predictor: Predictor, design: Design) -> float:
        """The `untilted` distance beyond which a row is unlike these training rows."""
        to_nearest = self.untilted(predictor, design).min(axis=1)
        return _MARGIN * float(np.quantile(to_nearest, _USUAL))

    def distances(self, predictor: Predictor, design: Design) -> Array:
        """d. Where a tilt would take one below 0, all of that row's are raised alike."""
        distances = self.untilted(predictor, design)
        if self.tilt:
            distances += self.tilt(design)
        return distances - distances.min(axis=1, keepdims=True).clip(max=0)


def _about(matrices: Matrices, positions: Array) -> tuple[Array, Array]:
    """The linear and the constant part of |Ω (z − w)|², for each prototype."""
    omegas = matrices.omegas[:, matrices.owners]
    centres = np.einsum("skr,sk->kr", omegas, positions)
    return -2 * np.einsum("skr,kr->sk", omegas, centres), (centres**2).sum(axis=1)


def _centred(terms: Array) -> Array:
    """Less what all prototypes share."""
    return terms - terms.mean(axis=1, keepdims=True)


def _weights(nearness: Terms, linear: Array, positions: Array) -> Array:
    """λ = common − square, with the common part under which the tilts are least."""
    floor = nearness.square.max(axis=1, keepdims=True) - nearness.square
    linear_part = _centred(linear - 2 * floor * positions)
    along = _centred(2 * positions)
    common = (linear_part * along).sum(axis=1) / ((along**2).sum(axis=1) + 1e-12)
    spread = np.ptp(linear, axis=1) + np.ptp(nearness.square, axis=1)
    return floor + common.clip(_LEAST_WEIGHT * spread, _MOST_WEIGHT * spread)[:, None]


def _level_shares(predictor: Predictor, cases: Cases) -> Array:
    """(levels, prototypes): the share of each level among the rows of each prototype."""
    scales = predictor.scales
    counts = [
        np.bincount(cases.design.levels[rows].ravel(), minlength=scales.grid.edges[-1])
        for rows in cases.members(predictor)
    ]
    shares = np.array(counts, float).T + _UNSEEN * scales.frequencies[:, None] + 1e-12
    for start, stop in pairwise(scales.grid.edges):
        shares[start:stop] /= shares[start:stop].sum(axis=0)
    return shares


def _factor_weights(predictor: Predictor, level_shares: Array) -> Array:
    """λ_c: the slope of each factor's terms on the logs of its levels' shares."""
    scales = predictor.scales
    weights = np.zeros(len(scales.grid.factors))
    for c, (start, stop) in enumerate(pairwise(scales.grid.edges)):
        seen = scales.frequencies[start:stop, None]
        logs = _centred(np.log(level_shares[start:stop]))
        level_terms = _centred(predictor.nearness.table[start:stop])
        slope = (seen * logs * level_terms).sum() / ((seen * logs**2).sum() + 1e-12)
        weights[c] = np.clip(slope, 0, _MOST_WEIGHT)
    return weights


def _tilt(distance: Terms, linear: Array, table: Array, of_cases: Design) -> Terms:
    """What the plain `distance` leaves over of a nearness with these `linear` terms and this
    `table`. It is 0 for each prototype's own case."""
    slopes = -_centred(linear + distance.linear)
    tilt = Terms(
        constant=np.zeros(len(of_cases.z)),
        linear=slopes,
        square=np.zeros_like(slopes),
        table=-_centred(table + distance.table),
    )
    return replace(tilt, constant=-tilt(of_cases).diagonal())


def placed(predictor: Predictor, cases: Cases, coded: Array, expanded: Array) -> Prototypes:
    """The prototypes of `predictor` at their typical cases, given in both forms."""
    nearness = predictor.nearness
    of_cases = cases.design_of(coded)
    positions = of_cases.z.T
    linear = nearness.linear
    if isinstance(predictor, MatrixPredictor):
        linear = linear + _about(predictor.matrices, positions)[0]
    level_shares = _level_shares(predictor, cases)
    plain = Prototypes(
        positions=positions,
        weights=_weights(nearness, linear, positions),
        level_shares=level_shares,
        factor_weights=_factor_weights(predictor, level_shares),
        bias=np.zeros(len(coded)),
        in_units=expanded,
        coded=coded,
    )
    tilt = _tilt(plain.terms(predictor.scales), linear, nearness.table, of_cases)
    # The biases are the same for every row, up to a term that all share. So one row tells them.
    first = of_cases.take(slice(1))
    bias = (predictor.near(first) + plain.untilted(predictor, first) + tilt(first))[0]
    return replace(plain, bias=bias - bias.max(), tilt=tilt)


def _of_nearest(predictor: NearestPredictor, coded: Array, expanded: Array) -> Prototypes:
    """The nearest form has plain distances already, with no weights, biases or tilts."""
    positions = predictor.nearest.positions.T[: len(predictor.scales.values)]
    return Prototypes(
        positions=positions,
        weights=np.ones_like(positions),
        level_shares=np.exp(predictor.nearness.table.clip(_LEAST_LOG)),
        factor_weights=np.ones(len(predictor.scales.grid.factors)),
        bias=np.zeros(len(coded)),
        in_units=expanded,
        coded=coded,
    )


def with_cases(
    predictor: Predictor, cases: Cases, most: int, curves: Sequence[Channels], answer: Answers
) -> tuple[Predictor, Prototypes]:
    """A model that answers as `predictor` does, and its prototypes as typical cases."""
    # The channels of a curve make a possible row together only as their means.
    predictor, typical = with_typical_cases(predictor, cases, most, by_mean=bool(curves))
    channels = np.array([j for curve in curves for j in curve.cells], int)
    coded = nudged(predictor, cases, typical.coded, answer, fixed=channels)
    columns = cases.columns
    expanded = typical.expanded
    for k, j in np.argwhere(np.abs(coded - typical.coded) > 0):
        if not columns.features[j].levels:  # a category keeps its shares
            expanded[k, columns.edges[j]] = columns.expand(coded[[k]])[0, columns.edges[j]]
    if isinstance(predictor, NearestPredictor):
        return predictor, _of_nearest(predictor, coded, expanded)
    return predictor, placed(predictor, cases, coded, expanded)
