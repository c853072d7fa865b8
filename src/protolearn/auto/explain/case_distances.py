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
from ...engine import Array
from ..model.predictor import Matrices, MatrixPredictor, NearestPredictor, Predictor
from ..model.terms import Design, Scales, Terms
from .nudging import Answers, nudged
from .typical_cases import Cases, with_typical_cases

_LEAST_WEIGHT, _MOST_WEIGHT = 0.1, 10.0  # of a column, as multiples of the spread of its terms
_UNSEEN = 0.5  # rows that a prototype is taken to have of a level, beside those that it has

_ALIKE = 0.5  # deviations; a cell that is no farther from the case's is like it
_UNLIKE = 1.0  # deviations; another level counts as this, and so is always unlike
_WORTH_NAMING = 0.02  # a column with less relevance hardly changes an answer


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

    def terms(self, scales: Scales) -> Terms:
        """The distance without matrices or tilt. A level that training never saw costs what the
        levels do on average."""
        w, weights, grid = self.positions, self.weights, scales.grid
        table = -np.log(self.level_shares.clip(1e-300))
        table *= self.factor_weights.repeat(grid.sizes)[:, None]
        for start, stop in pairwise(grid.edges):
            level_terms, seen = table[start:stop], scales.frequencies[start:stop]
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
    return terms - terms.mean(axis=1, keepdims=True)


def _weights(nearness: Terms, linear: Array, positions: Array) -> Array:
    """λ = common − square, with the common part under which the tilts are least."""
    floor = nearness.square.max(axis=1, keepdims=True) - nearness.square
    linear_part, along = _centred(linear - 2 * floor * positions), _centred(2 * positions)
    common = (linear_part * along).sum(axis=1) / ((along**2).sum(axis=1) + 1e-12)
    spread = np.ptp(linear, axis=1) + np.ptp(nearness.square, axis=1)
    return floor + common.clip(_LEAST_WEIGHT * spread, _MOST_WEIGHT * spread)[:, None]


def placed(predictor: Predictor, cases: Cases, coded: Array, expanded: Array) -> Prototypes:
    """The prototypes of `predictor` at their typical cases, given in both forms."""
    scales, nearness, grid = predictor.scales, predictor.nearness, predictor.scales.grid
    placed_design = cases.design_of(coded)
    positions, linear = placed_design.z.T, nearness.linear
    if isinstance(predictor, MatrixPredictor):
        linear = linear + _about(predictor.matrices, positions)[0]
    counts = [
        np.bincount(cases.design.levels[rows].ravel(), minlength=grid.edges[-1])
        for rows in cases.members(predictor)
    ]
    shares = np.array(counts, float).T + _UNSEEN * scales.frequencies[:, None] + 1e-12
    factor_weights = np.zeros(len(grid.factors))
    for c, (start, stop) in enumerate(pairwise(grid.edges)):
        shares[start:stop] /= shares[start:stop].sum(axis=0)
        seen = scales.frequencies[start:stop, None]
        logs, level_terms = (
            _centred(np.log(shares[start:stop])),
            _centred(nearness.table[start:stop]),
        )
        slope = (seen * logs * level_terms).sum() / ((seen * logs**2).sum() + 1e-12)
        factor_weights[c] = np.clip(slope, 0, _MOST_WEIGHT)
    weights, nothing = _weights(nearness, linear, positions), np.zeros(len(coded))
    plain = Prototypes(positions, weights, shares, factor_weights, nothing, expanded, coded)
    terms = plain.terms(scales)
    slopes, table = -_centred(linear + terms.linear), -_centred(nearness.table + terms.table)
    tilt = Terms(nothing, slopes, np.zeros_like(slopes), table)
    tilt = replace(tilt, constant=-tilt(placed_design).diagonal())
    first = placed_design.take(slice(1))
    bias = (predictor.near(first) + plain.untilted(predictor, first) + tilt(first))[0]
    return replace(plain, bias=bias - bias.max(), tilt=tilt)


def _of_nearest(predictor: NearestPredictor, coded: Array, expanded: Array) -> Prototypes:
    positions = predictor.nearest.positions.T[: len(predictor.scales.values)]
    level_shares, ones = (
        np.exp(predictor.nearness.table.clip(-690)),
        np.ones(len(predictor.scales.grid.factors)),
    )
    weights, no_bias = np.ones_like(positions), np.zeros(len(coded))
    return Prototypes(positions, weights, level_shares, ones, no_bias, expanded, coded)


def with_cases(
    predictor: Predictor, cases: Cases, most: int, curves: Sequence[Channels], answer: Answers
) -> tuple[Predictor, Prototypes]:
    """A model that answers as `predictor` does, and its prototypes as typical cases."""
    # The channels of a curve make a possible row together only as their means.
    predictor, typical, expanded = with_typical_cases(predictor, cases, most, bool(curves))
    channels = np.array([j for curve in curves for j in curve.cells], int)
    coded, columns = nudged(predictor, cases, typical, answer, channels), cases.columns
    for k, j in np.argwhere(np.abs(coded - typical) > 0):
        if not columns.features[j].levels:  # a category keeps its shares
            expanded[k, columns.edges[j]] = columns.expand(coded[[k]])[0, columns.edges[j]]
    if isinstance(predictor, NearestPredictor):
        return predictor, _of_nearest(predictor, coded, expanded)
    return predictor, placed(predictor, cases, coded, expanded)


@dataclass(frozen=True)
class Resemblance:
    """How each row compares with the prototype that serves it."""

    nearest: Array  # index of that prototype
    differences: Array  # (rows, columns), in deviations on the learned scale; another level is 1
    relevances: Array

    def alike(self, row: int, most: int = 3) -> Array:
        """The most relevant columns in which the row is like its prototype."""
        return self._leading(self.relevances * (self.differences[row] <= _ALIKE), most)

    def unlike(self, row: int, most: int = 3) -> Array:
        """The columns in which it differs most, by their relevance."""
        apart = self.differences[row]
        return self._leading(np.sqrt(self.relevances) * apart * (apart >= _UNLIKE), most)

    def _leading(self, performance: Array, most: int) -> Array:
        performance = performance * (
            self.relevances >= min(_WORTH_NAMING, self.relevances.max() / 2)
        )
        return np.argsort(-performance, kind="stable")[: min(most, np.count_nonzero(performance))]
