"""One quick and flexible model, which shows whether it matters how the rows are split.

It is a ridge regression on a wide basis: a bent line for each number, a term for each level, and
bumps around some of the rows. So it can tell a subject or a period by its other columns, as a real
model might, and yet all folds of a split take only a few products of matrices.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.utils.extmath import randomized_range_finder

from ...columns.coded import Coded
from ...columns.kinds.shared.derivations import Cut
from ...columns.kinds.shared.feature import Evidence
from ...engine import Array
from ...engine.ranks import ranks_of
from ...engine.thinning import thinned
from ...fitting.ridge import RidgePath
from ...fitting.splits import Split
from ...runtime.privacy import FEWEST_ROWS
from ..validation.folds import splits_of_folds

MOST_ROWS = 2500  # they show a gap of a few percent clearly
FOLDS = 5  # as in a study by default, so that a gap is like the one that its scores will show
_PIECES = 5  # of a bent line; enough for a rise and a fall
_PIECES_OF_A_DATE = 24  # more, so that the probe can tell one period from the next
_BENDS = 1.5  # the height of each piece, beside a straight line of the variance 1
_MOST_LEVELS = 64  # of a column; a grouping's own levels all get an offset besides
_MOST_CODES = 31  # values of a number, such as a month, that may each have an effect of their own
_MOST_COLUMNS = 500  # a wider table is all measurements, of which every so many will do
_MOST_AXES = 160  # a wider basis is reduced to its leading axes
_BUMPS = 120  # enough to tell groups of rows apart; more only cost time
_PENALTIES = np.geomspace(1e-2, 1e5, 15)  # from hardly any, to one that leaves hardly a slope
_SHRINKAGES = (0.5, 2.0, 8.0, 32.0)  # rows that a level is taken to have with an error of 0
_TAIL = 0.02  # of the rows at either end of a number, whose errors would drown all others
_UNPENALISED = 100.0  # the constant term is so large that the penalty hardly shrinks it

# A split matters if it adds this share of the target's variance to the squared error, and this
# share of that error; and if chance would seldom do so.
_OF_VARIANCE = 0.01
_OF_ERROR = 0.03
_BEYOND_CHANCE = 2.5  # standard errors


class Gap(NamedTuple):
    """By how much one split's squared error exceeds another's, where the target's variance is 1."""

    size: float
    error: float  # of the harder split
    is_beyond_chance: bool

    @classmethod
    def between(cls, easier: Array, harder: Array, units: Array) -> "Gap":
        """From each row's loss, or NaN. Only rows of different `units` are independent."""
        has_both = ~np.isnan(easier + harder)
        if not has_both.any():
            return NO_GAP
        easier = easier[has_both]
        harder = harder[has_both]

        def is_sure(excess: Array) -> bool:
            deviation = np.linalg.norm(np.bincount(units[has_both], excess - excess.mean()))
            return bool(excess.sum() > _BEYOND_CHANCE * deviation)

        # Among the squares, one wild group could hide all others.
        is_beyond_chance = is_sure(harder - easier) or is_sure(np.sqrt(harder) - np.sqrt(easier))
        error = min(harder.mean(), 1.0)  # a real model would do no worse than guessing
        return cls(error - easier.mean(), error, is_beyond_chance)

    @property
    def is_large(self) -> bool:
        return bool(self.size > max(_OF_VARIANCE, _OF_ERROR * self.error))

    @property
    def is_clear(self) -> bool:
        return self.is_large and self.is_beyond_chance


NO_GAP = Gap(size=0.0, error=1.0, is_beyond_chance=False)


class _Terms(NamedTuple):
    """What one column adds to the basis, each as (rows, terms)."""

    compared: Array  # those by which rows are near to one another, for the bumps
    further: Array


def _centred(part: Array) -> Array:
    return part - part.mean(axis=0)


def _of_number(cells: Array, pieces: int) -> _Terms:
    """Its rank with a variance of about 1, and the pieces of a bent line. A gap is a level."""
    is_gap = np.isnan(cells)
    shares = np.full(len(cells), 0.5)
    shares[~is_gap] = (ranks_of(cells[~is_gap]) - 0.5) / max((~is_gap).sum(), 1)
    rank = shares * 12**0.5  # evenly spread shares have the variance 1/12
    straight = np.column_stack([rank, is_gap] if is_gap.any() else [rank])
    count = len(np.unique(shares))
    if count <= 2:
        return _Terms(straight, straight[:, :0])
    bent = _BENDS * np.clip(pieces * shares[:, None] - np.arange(pieces), 0, 1)
    may_be_codes = pieces < count <= min(_MOST_CODES, len(cells) / FEWEST_ROWS)
    if may_be_codes:
        bent = np.hstack([bent, _of_levels(cells).compared])
    return _Terms(straight, bent)


def _of_levels(cells: Array) -> _Terms:
    """A 0/1 term for each of the commonest levels. A gap is one too."""
    levels = np.nan_to_num(cells, nan=-1)
    values, counts = np.unique(levels, return_counts=True)
    common = values[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
    flags = (levels[:, None] == common).astype(float)
    return _Terms(flags, flags[:, :0])


def as_outcome(cells: Array, are_levels: bool) -> Array:
    """A column's cells, as something to predict."""
    if are_levels:
        return _of_levels(cells).compared
    return _of_number(cells, _PIECES).compared[:, :1]


def _terms(X: Coded) -> Iterator[_Terms]:
    """Those of each column, and of each cycle of a date."""
    columns = X.columns
    cells = X.array
    unknown = np.zeros(len(cells))
    evidence = Evidence(columns.features, columns.cells_of, cells, unknown, unknown, unknown)
    for j in thinned(range(len(columns)), _MOST_COLUMNS):
        feature = columns.features[j]
        if feature.levels:
            yield _of_levels(cells[:, j])
        elif not feature.is_ordered:
            words = feature.expansion.expand(columns.values_of(cells, j))
            words = np.nan_to_num(words[:, :_MOST_LEVELS])
            yield _Terms(words[:, :0], words)
        elif not feature.has_cycles:
            yield _of_number(cells[:, j], _PIECES)
        else:
            yield _of_number(cells[:, j], _PIECES_OF_A_DATE)
            for derived in feature.inputs(j, evidence):
                is_trend = isinstance(derived.step, Cut) and not derived.step.period
                if is_trend:
                    continue
                for part in derived.step(cells).T:
                    yield _of_levels(part) if derived.levels else _of_number(part, _PIECES)


def _bumps(places: Array, rng: np.random.Generator) -> Array:
    """Each reaches about as far as the next. Together they vary as much as the `places` do."""
    centres = places[rng.permutation(len(places))[: min(_BUMPS, len(places) // 2)]]
    squares = (places**2).sum(axis=1, keepdims=True) - 2 * places @ centres.T
    squares = (squares + (centres**2).sum(axis=1)).clip(0)
    to_fourth_nearest = np.partition(squares, 3, axis=1)[:, 3]
    # Where most rows coincide, the first term alone would be 0.
    reach = np.median(to_fourth_nearest) + 0.01 * squares.mean() + 1e-12
    bumps = _centred(np.exp(-squares / reach))
    return bumps * (places.var(axis=0).sum() / (bumps.var(axis=0).sum() + 1e-12)) ** 0.5


def _basis(X: Coded) -> Array:
    rng = np.random.default_rng(0)
    compared, further = zip(*_terms(X))
    places = _centred(np.column_stack([np.zeros(len(X)), *compared]))
    lines = _centred(np.hstack([places, *further]))
    if lines.shape[1] > _MOST_AXES:
        size = min(_MOST_AXES, len(lines))
        lines = lines @ randomized_range_finder(lines.T, size=size, n_iter=0, random_state=0)
    return np.column_stack([np.full(len(X), _UNPENALISED), lines, _bumps(places, rng)])


def dealt(units: Array) -> list[Split]:
    """Folds that keep each of the `units` whole. Those are dealt in turn, as they are numbered."""
    return splits_of_folds(np.unique(units, return_inverse=True)[1] % FOLDS)


def at_random(units: Array) -> list[Split]:
    index = np.unique(units, return_inverse=True)[1]
    return dealt(np.random.default_rng(1).permutation(index.max() + 1)[index])


@dataclass(frozen=True)
class Probe:
    """Of some `rows` of a table. `records` number those, alike for copies."""

    rows: Array
    records: Array
    basis: Array
    outcome: Array  # (rows, outputs), with a summed variance of 1

    @classmethod
    def of(cls, X: Coded, working: Array, records: Array, rows: Array | None = None) -> "Probe":
        """`working` is what the columns should go with. By default the `rows` are a sample."""
        if rows is None:
            rows = np.sort(np.random.default_rng(2).permutation(len(X))[:MOST_ROWS])
        outcome = working[rows]
        if outcome.shape[1] == 1:
            low, high = np.quantile(outcome, [_TAIL, 1 - _TAIL])
            if low != high:
                outcome = outcome.clip(low, high)
        outcome = _centred(outcome)
        outcome = outcome / (outcome.var(axis=0).sum() ** 0.5 or 1)
        return cls(rows, records[rows], _basis(X[rows]), outcome)

    @cached_property
    def _sums(self) -> tuple[Array, Array]:
        """Of the normal equations, under the penalty with the best generalised cross-validation."""
        path = RidgePath(self.basis, self.outcome)
        errors = np.array([path.squared_error(penalty) for penalty in _PENALTIES])
        terms = np.array([path.freedom(penalty) for penalty in _PENALTIES])
        freedom = np.maximum(len(self.rows) - terms * FOLDS / (FOLDS - 1), 1e-9)
        penalty = _PENALTIES[np.argmin(errors.clip(1e-9) / freedom**2)]
        return path.gram + penalty * np.eye(len(path.gram)), path.moments

    def errors(self, splits: Sequence[Split]) -> Array:
        """(rows, outputs), with NaN for the rows that no split holds out."""
        gram, moments = self._sums
        errors = np.full(self.outcome.shape, np.nan)
        for training, held in splits:
            # The sums of the training rows are those of all, less those of the few others.
            others = np.setdiff1d(np.arange(len(errors)), training, assume_unique=True)
            basis = self.basis[others]
            factor = cho_factor(gram - basis.T @ basis, check_finite=False)
            slopes = cho_solve(factor, moments - basis.T @ self.outcome[others], check_finite=False)
            errors[held] = self.outcome[held] - self.basis[held] @ slopes
        return errors

    def losses(self, splits: Sequence[Split]) -> Array:
        return (self.errors(splits) ** 2).sum(axis=1)

    @cached_property
    def _shuffled_errors(self) -> Array:
        return self.errors(at_random(self.records))

    @cached_property
    def shuffled(self) -> Array:
        """Each row's loss on shuffled folds."""
        return (self._shuffled_errors**2).sum(axis=1)

    def with_offsets(self, units: Array) -> Array:
        """`shuffled`, where each row also gets the shrunk mean error of the others of its unit."""
        errors = self._shuffled_errors
        counted = np.column_stack([np.ones(len(errors)), errors])

        def totals(index: Array) -> Array:
            """For each row: the count, and the summed errors, of the rows with its `index`."""
            return np.column_stack([np.bincount(index, part)[index] for part in counted.T])

        unit_and_record = units * (self.records.max() + 1) + self.records
        copies = np.unique(unit_and_record, return_inverse=True)[1]
        of_others = totals(units) - totals(copies)
        counts, sums = np.split(of_others, [1], axis=1)
        losses = [self.shuffled]
        for shrinkage in _SHRINKAGES:
            offsets = sums / (counts + shrinkage)
            losses.append(((errors - offsets) ** 2).sum(axis=1))
        return min(losses, key=np.sum)
