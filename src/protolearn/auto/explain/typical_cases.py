"""The typical case of each prototype's rows, and prototypes that are nearest to their own case."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from ...columns.coded import Columns
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...runtime.privacy import FEWEST_ROWS
from ..inputs.binning import Binning
from ..inputs.derived import Inputs
from ..model.predictor import NearestPredictor, Predictor, ValuePredictor
from ..model.terms import Design, Scales
from ..train.pruning import without_idle

_BANDS = 4  # prototypes for an additive model of a number, from its lowest values to its highest
_ROUNDS = 3  # of splitting; each finds all cases anew, so this bounds the time
_SPLITS_TRIED = 6  # inputs; others part the rows less, and each try costs a pass over them
_COMPARED = 500  # rows; enough to rank the inputs for a split
_MIDDLE_HALF = 0.75  # with so many of some rows on one side, a value is outside their quartiles
_TILT = 1e-3  # that parts the halves of a split prototype; it changes answers by its square


def _column_means(cells: Array, weight: Array) -> Array:
    """Without the gaps; NaN for a column of gaps alone."""
    with np.errstate(invalid="ignore"):
        return weight @ np.nan_to_num(cells) / (weight @ ~np.isnan(cells))


class Typical(NamedTuple):
    """The cases of some prototypes, and whether each `is_served` by its own."""

    coded: Array
    expanded: Array  # in the user's units, with the share of each level
    is_served: Array


@dataclass(frozen=True)
class Cases:
    """Finds typical cases among the coded `rows`, which a model sees through `inputs`."""

    rows: Rows
    columns: Columns
    inputs: Inputs
    scales: Scales

    def design_of(self, X: Array) -> Design:
        return self.scales.design(self.inputs(X, len(self.columns)))

    @cached_property
    def design(self) -> Design:
        return self.design_of(self.rows.X)

    @cached_property
    def _plain(self) -> Array:
        """The columns that are numbers and nothing else, which are worked on together."""
        is_plain = [
            not feature.is_typed and len(feature.expansion.names) == 1
            for feature in self.columns.features
        ]
        return np.flatnonzero(is_plain)

    @cached_property
    def _overall_medians(self) -> Array:
        return self._medians(np.arange(len(self.rows)))

    def _medians(self, members: Array) -> Array:
        cells = self.rows.X[np.ix_(members, self._plain)].T
        order = np.argsort(cells, axis=1)
        cells = np.take_along_axis(cells, order, axis=1)
        reached = np.where(np.isnan(cells), 0, self.rows.weight[members][order]).cumsum(axis=1)
        halfway = (reached >= reached[:, -1:] / 2).argmax(axis=1)
        return cells[np.arange(len(cells)), halfway]

    def _middles(self, members: Array) -> Array:
        """The medians. But where these rows' median is below that of all rows while their mean is
        above, or the reverse, they lean to no side, and get the median of all rows if they can."""
        cells = self.rows.X[np.ix_(members, self._plain)]
        weight = self.rows.weight[members]
        medians = self._medians(members)
        means = _column_means(cells, weight)
        is_split = (medians - self._overall_medians) * (means - self._overall_means) < 0
        below = weight @ (cells < self._overall_medians) / weight.sum()
        above = weight @ (cells > self._overall_medians) / weight.sum()
        is_in_middle_half = np.maximum(below, above) < _MIDDLE_HALF
        return np.where(is_split & is_in_middle_half, self._overall_medians, medians)

    @cached_property
    def _overall_means(self) -> Array:
        return _column_means(self.rows.X[:, self._plain], self.rows.weight)

    def _means(self, members: Array) -> Array:
        """With each far value held at the end of its column's usual range."""
        cells = self.rows.X[np.ix_(members, self._plain)]
        weight = self.rows.weight[members]
        return _column_means(cells.clip(*self._range), weight)

    @cached_property
    def _range(self) -> Array:
        """(2, plain columns): without far values."""
        grid = Binning.of(self.rows.X[:, self._plain], np.zeros(len(self._plain), int))
        ends = np.tile([[-np.inf], [np.inf]], len(self._plain))
        ends[:, grid.numbers] = grid.span.T
        return ends

    def of(self, members: Array, *, by_mean: bool = False) -> tuple[Array, Array]:
        """The typical case of these rows, coded and expanded."""
        columns = self.columns
        X = self.rows.X
        if not len(members):
            members = np.arange(len(X))
        case = np.empty(columns.width)
        expanded = np.empty(columns.edges[-1])
        centres = self._means(members) if by_mean else self._middles(members)
        if np.isnan(centres).any():
            centres = np.where(np.isnan(centres), self._overall_medians, centres)
        case[self._plain] = centres
        expanded[columns.edges[self._plain]] = centres
        weight = self.rows.weight[members]
        for j in np.setdiff1d(np.arange(len(columns)), self._plain).tolist():
            everyone = columns.values_of(X, j)
            typical = columns.features[j].summary.typical(everyone[members], weight, everyone)
            case[columns.cells_of(j)], expanded[columns.span(j)] = typical
        return case, expanded

    def members(self, predictor: Predictor) -> list[Array]:
        """The rows that the model gives to each prototype. One that gets too few stands for the
        rows that come nearest to it, and for which its class is likeliest."""
        nearest = predictor.given(self.design)
        members = [np.flatnonzero(nearest == k) for k in range(len(predictor.labels))]
        unserved = [k for k, rows in enumerate(members) if len(rows) < FEWEST_ROWS]
        if not unserved:
            return members
        log_chances = log_softmax(predictor.outputs(self.design), axis=1)
        for k in unserved:
            label = predictor.labels[k]
            rows = np.arange(len(nearest))
            if np.count_nonzero(predictor.rivals_of(k)) > 1:
                rows = rows[predictor.serving(self.design, np.full(len(rows), label)) == k]
            likeliest_first = rows[np.argsort(-log_chances[rows, label], kind="stable")]
            quarter_of_the_class = np.count_nonzero(self.rows.y[rows] == label) // 4
            members[k] = likeliest_first[: max(FEWEST_ROWS, quarter_of_the_class)]
        return members

    def are_served(self, predictor: Predictor, prototypes: Array, cases: Array) -> Array:
        """Whether these `prototypes` are the nearest of their classes to these coded `cases`."""
        return predictor.serving(self.design_of(cases), predictor.labels[prototypes]) == prototypes

    def best(self, predictor: Predictor, prototypes: Array, *, by_mean: bool) -> Typical:
        """The case of each of these `prototypes` is the median of its rows or, `by_mean`, their
        mean; or the other, if only that is served."""
        members = self.members(predictor)
        first_choices = [self.of(members[k], by_mean=by_mean) for k in prototypes]
        coded = np.array([case for case, _ in first_choices])
        expanded = np.array([in_units for _, in_units in first_choices])
        is_served = self.are_served(predictor, prototypes, coded)
        for at in np.flatnonzero(~is_served):
            case, in_units = self.of(members[prototypes[at]], by_mean=not by_mean)
            if self.are_served(predictor, prototypes[[at]], case[None])[0]:
                coded[at] = case
                expanded[at] = in_units
                is_served[at] = True
        return Typical(coded, expanded, is_served)


def _banded(predictor: ValuePredictor, design: Design, count: int) -> Predictor:
    """An additive model of a number, as prototypes that share its slopes. Each serves a band of
    the predictions, as in a mixture of Gaussians on them."""
    values = predictor.values
    predicted = values(design)[:, 0]
    centres = np.unique(np.quantile(predicted, (np.arange(count) + 0.5) / count))
    variance = predicted.var() / count + 1e-12
    nearness = values.stretched(centres / variance, -(centres**2) / (2 * variance))
    same = np.zeros(len(centres), int)
    return replace(predictor, nearness=nearness, labels=same, values=values.take(same))


def with_final_prototypes(predictor: Predictor, cases: Cases, most: int) -> Predictor:
    """Without those that have too few rows. An additive model of a number gets up to `most`."""
    if not predictor.has_one_of_each_class and not isinstance(predictor, NearestPredictor):
        predictor = without_idle(predictor, cases.design, cases.rows.y)
    if not isinstance(predictor, ValuePredictor) or len(predictor.labels) > 1:
        return predictor
    for count in range(min(_BANDS, most), 0, -1):
        banded = _banded(predictor, cases.design, count)
        sizes = np.bincount(banded.given(cases.design), minlength=len(banded.labels))
        if sizes.min() >= FEWEST_ROWS:
            break
    return banded


def _halves(predictor: Predictor, k: int, source: int, members: Design) -> Predictor:
    """Prototype k as two, which share its rows by one scale or factor. Together they have the
    share that it had, so the answers stay."""
    split = predictor.keeping(np.sort(np.r_[np.arange(len(predictor.labels)), k]))
    terms = split.nearness
    pair = slice(k, k + 2)
    tilt = _TILT * np.array([-1, 1])
    terms.constant[pair] -= np.log(2)
    if source < len(terms.linear):
        terms.linear[source, pair] += tilt
        terms.constant[pair] -= tilt * members.z[:, source].mean()
    else:
        commonest = np.bincount(members.levels[:, source - len(terms.linear)]).argmax()
        terms.table[commonest, pair] += 2 * tilt
        terms.constant[pair] -= tilt
    return split


def _split(predictor: Predictor, k: int, cases: Cases, *, by_mean: bool) -> Predictor:
    """A broad prototype that surrounds a narrow one has its centre in the other's region. Its
    halves may have theirs in their own."""
    members = cases.design.take(cases.members(predictor)[k])
    terms = predictor.nearness.each(members.take(slice(_COMPARED)))
    rivals = terms[:, predictor.labels == predictor.labels[k]]
    variances = (terms[:, [k]] - rivals).var(axis=2).mean(axis=1)
    for source in np.argsort(-variances, kind="stable")[:_SPLITS_TRIED].tolist():
        split = _halves(predictor, k, source, members)
        counts = np.array([len(rows) for rows in cases.members(split)])
        is_enough = (counts[split.labels == split.labels[k]] >= FEWEST_ROWS).all()
        if is_enough and cases.best(split, np.array([k, k + 1]), by_mean=by_mean).is_served.all():
            return split
    return predictor


def with_typical_cases(
    predictor: Predictor, cases: Cases, most: int, *, by_mean: bool
) -> tuple[Predictor, Typical]:
    """A model that answers as `predictor` does, with up to `most` prototypes in a class; and their
    cases."""

    def typical_of(model: Predictor) -> Typical:
        return cases.best(model, np.arange(len(model.labels)), by_mean=by_mean)

    typical = typical_of(predictor)
    is_banded = isinstance(predictor, ValuePredictor) and predictor.is_additive
    if is_banded or isinstance(predictor, NearestPredictor):
        return predictor, typical
    for _ in range(_ROUNDS):
        before = predictor
        # From the last on, as a split moves the prototypes after it.
        for k in np.flatnonzero(~typical.is_served)[::-1].tolist():
            if (predictor.labels == predictor.labels[k]).sum() < most:
                predictor = _split(predictor, k, cases, by_mean=by_mean)
        if predictor is before:
            break
        typical = typical_of(predictor)
    return predictor, typical
