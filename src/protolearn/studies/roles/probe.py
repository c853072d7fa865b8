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
from ...fitting.ridge import RidgePath
from ...fitting.splits import Split
from ...runtime.privacy import FEWEST_ROWS

MOST_ROWS = 2500  # they show a gap of a few percent clearly
FOLDS = 5
_PIECES, _PIECES_OF_A_DATE = 5, 24  # of a bent line
_BENDS = 1.5  # the height of each piece, beside a straight line of the variance 1
_MOST_LEVELS = 64  # of a column; a grouping's own levels all get an offset besides
_MOST_CODES = 31  # values of a number, such as a month, that may each have an effect of their own
_MOST_COLUMNS = 500  # a wider table is all measurements, of which every so many will do
_MOST_AXES = 160  # a wider basis is reduced to its leading axes
_BUMPS = 120
_PENALTIES = np.geomspace(1e-2, 1e5, 15)
_SHRINKAGES = (0.5, 2.0, 8.0, 32.0)  # rows that a level is taken to have with an error of 0
_TAIL = 0.02  # of the rows at either end of a number, whose errors would drown all others
_UNPENALISED = 100.0  # the size of the constant term

# A split matters if it adds this share of the target's variance to the squared error, and this
# share of that error; and if chance would seldom do so.
_OF_VARIANCE, _OF_ERROR = 0.01, 0.03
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
        easier, harder = easier[has_both], harder[has_both]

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


NO_GAP = Gap(0.0, 1.0, False)


def _centred(part: Array) -> Array:
    return part - part.mean(axis=0)


def _of_number(cells: Array, pieces: int) -> tuple[Array, Array]:
    """Its rank with a variance of about 1, and the pieces of a bent line. A gap is a level."""
    is_gap = np.isnan(cells)
    shares = np.full(len(cells), 0.5)
    shares[~is_gap] = (ranks_of(cells[~is_gap]) - 0.5) / max((~is_gap).sum(), 1)
    straight = np.column_stack([shares * 12**0.5, is_gap][: 1 + int(is_gap.any())])
    if (count := len(np.unique(shares))) <= 2:
        return straight, straight[:, :0]
    bent = _BENDS * np.clip(pieces * shares[:, None] - np.arange(pieces), 0, 1)
    may_be_codes = pieces < count <= min(_MOST_CODES, len(cells) / FEWEST_ROWS)
    return straight, np.hstack([bent, _of_levels(cells)[0]]) if may_be_codes else bent


def _of_levels(cells: Array) -> tuple[Array, Array]:
    values, counts = np.unique(np.nan_to_num(cells, nan=-1), return_counts=True)
    common = values[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
    flags = (np.nan_to_num(cells, nan=-1)[:, None] == common).astype(float)
    return flags, flags[:, :0]


def as_outcome(cells: Array, are_levels: bool) -> Array:
    """A column's cells, as something to predict."""
    return _of_levels(cells)[0] if are_levels else _of_number(cells, _PIECES)[0][:, :1]


def _parts(X: Coded) -> Iterator[tuple[Array, Array]]:
    """For each column, and each cycle of a date: what rows are compared by, and further terms."""
    columns, cells = X.columns, X.array
    unknown = np.zeros(len(cells))
    evidence = Evidence(columns.features, columns.cells_of, cells, unknown, unknown, unknown)
    for j in range(0, len(columns), len(columns) // _MOST_COLUMNS + 1):
        feature = columns.features[j]
        if feature.levels:
            yield _of_levels(cells[:, j])
        elif not feature.is_ordered:
            words = np.nan_to_num(
                feature.expansion.expand(columns.values_of(cells, j))[:, :_MOST_LEVELS]
            )
            yield words[:, :0], words
        elif not feature.has_cycles:
            yield _of_number(cells[:, j], _PIECES)
        else:
            yield _of_number(cells[:, j], _PIECES_OF_A_DATE)
            for derived in feature.inputs(j, evidence):
                is_trend = isinstance(derived.step, Cut) and not derived.step.period
                for part in () if is_trend else derived.step(cells).T:
                    yield _of_levels(part) if derived.levels else _of_number(part, _PIECES)


def _bumps(places: Array, rng: np.random.Generator) -> Array:
    """Each reaches about as far as the next. Together they vary as much as the `places` do."""
    centres = places[rng.permutation(len(places))[: min(_BUMPS, len(places) // 2)]]
    squares = (places**2).sum(axis=1, keepdims=True) - 2 * places @ centres.T
    squares = (squares + (centres**2).sum(axis=1)).clip(0)
    reach = np.median(np.partition(squares, 3, axis=1)[:, 3]) + 0.01 * squares.mean() + 1e-12
    bumps = _centred(np.exp(-squares / reach))
    return bumps * (places.var(axis=0).sum() / (bumps.var(axis=0).sum() + 1e-12)) ** 0.5


def _basis(X: Coded) -> Array:
    rng = np.random.default_rng(0)
    straight, bent = zip(*_parts(X))
    places = _centred(np.column_stack([np.zeros(len(X)), *straight]))
    lines = _centred(np.hstack([places, *bent]))
    if lines.shape[1] > _MOST_AXES:
        size = min(_MOST_AXES, len(lines))
        lines = lines @ randomized_range_finder(lines.T, size=size, n_iter=0, random_state=0)
    return np.column_stack([np.full(len(X), _UNPENALISED), lines, _bumps(places, rng)])


def dealt(units: Array) -> list[Split]:
    """Folds that keep each of the `units` whole. Those are dealt in turn, as they are numbered."""
    fold = np.unique(units, return_inverse=True)[1] % FOLDS
    return [Split(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.unique(fold)]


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
        if outcome.shape[1] == 1 and np.ptp(ends := np.quantile(outcome, [_TAIL, 1 - _TAIL])):
            outcome = outcome.clip(*ends)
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
        (gram, moments), found = self._sums, np.full(self.outcome.shape, np.nan)
        for training, held in splits:
            others = np.setdiff1d(np.arange(len(found)), training, assume_unique=True)
            basis = self.basis[others]
            factor = cho_factor(gram - basis.T @ basis, check_finite=False)
            slopes = cho_solve(factor, moments - basis.T @ self.outcome[others], check_finite=False)
            found[held] = self.outcome[held] - self.basis[held] @ slopes
        return found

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

        def totals(index: Array) -> Array:
            """For each row: the count, and the summed errors, of the rows with its `index`."""
            return np.column_stack([np.bincount(index, part)[index] for part in counted.T])

        counted = np.column_stack([np.ones(len(errors)), errors])
        copies = np.unique(units * (self.records.max() + 1) + self.records, return_inverse=True)[1]
        counts, sums = np.split(totals(units) - totals(copies), [1], axis=1)
        tried = (((errors - sums / (counts + rows)) ** 2).sum(axis=1) for rows in _SHRINKAGES)
        return min([self.shuffled, *tried], key=np.sum)
