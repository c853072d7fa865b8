"""Numbers to be predicted that lie far from the others, and whether any column explains them."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, ndtr

from ..columns.detect.far_values import apart_values, ordinary_part
from ..engine import Array
from ..engine.chunks.lazy import Matrix
from ..engine.thinning import thinned
from ..runtime.privacy import FEWEST_ROWS

_BY_CHANCE = 0.01  # that a column seems to explain far targets, over all columns
_RELATED = 0.3  # the correlation with the target from which a column's extreme row explains one
_LEAST_WEIGHT = 1e-3  # of a far target that nothing explains, one range away from the others
_CODE = re.compile(r"-1|-9|-?(9+[6-9]|9?8{2,}|7{2,})(\.9+)?|-999\.25")
_MOST_COLUMNS = 2000  # that are asked to explain a target; more only cost time
_LOOKED_AT = 10_000  # odd rows, and as many of all rows, so that a table on disk is not read whole


def _chance(cells: Array, is_odd: Array, is_level: bool) -> float:
    """That the odd rows gather as much as they do in some levels, or in a part of a scale."""
    count = int(is_odd.sum())
    rows = len(cells)
    values, index, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    chance = 1.0
    if is_level or len(values) < rows / FEWEST_ROWS:
        odd = np.bincount(index[is_odd], minlength=len(values))
        chance = bdtrc(odd - 1, count, sizes / rows).min() * len(values)
    if not is_level:
        ranks = ((sizes.cumsum() - sizes / 2) / rows)[index]
        shift = abs(ranks[is_odd].mean() - 0.5) * np.sqrt(count) / (ranks.std() + 1e-12)
        at_one_end = 2 * ndtr(-shift)
        close_together = count * (np.ptp(ranks[is_odd]) + 1 / rows) ** (count - 1)
        chance = min(chance, at_one_end, close_together)
    return float(chance)


def _continues_a_trend(cells: Array, y: Array, is_odd: Array) -> bool:
    """Whether the target goes with a column, in which the odd rows lie beyond all others."""
    usual = ~is_odd & ~np.isnan(cells)
    if not (usual.sum() > 2 and np.ptp(cells[usual]) and np.ptp(y[usual])):
        return False
    correlation = np.corrcoef(cells[usual], y[usual])[0, 1]
    if not abs(correlation) > _RELATED:
        return False
    side = np.sign(np.median(y[is_odd]) - np.median(y))
    along = side * np.sign(correlation) * cells
    return bool((along[is_odd] > along[usual].max()).all())


def _is_explained(X: Array, levels: Array, y: Array, is_odd: Array) -> bool:
    columns = range(min(len(levels), _MOST_COLUMNS))
    least = min(_chance(X[:, j], is_odd, is_level=levels[j] > 0) for j in columns)
    if least * len(columns) < _BY_CHANCE:
        return True
    return any(_continues_a_trend(X[:, j], y, is_odd) for j in columns if not levels[j])


@dataclass(frozen=True)
class FarTargets:
    """Far targets that no column explains, and such `codes` among them as −999 that repeat."""

    rows: Array
    values: Array  # the targets of those rows
    codes: list[float]
    low: float  # the range of the ordinary targets
    high: float

    @classmethod
    def among(cls, y: Array, X: Matrix, levels: Array) -> "FarTargets":
        """`X` are the coded rows. Only some of them are read, and only if a target is odd."""
        ordered = np.sort(y)
        apart = apart_values(ordered).tolist()
        codes = [value for value in apart if _CODE.fullmatch(f"{value:.10g}")]
        low, high = ordinary_part(ordered, np.array(codes))[[0, -1]].tolist()
        is_coded = np.isin(y, codes)
        oddities = [y == code for code in codes]
        oddities += [(y < low) & ~is_coded, (y > high) & ~is_coded]
        unexplained = np.zeros(len(y), bool)
        for is_odd in oddities:
            if not is_odd.any():
                continue
            odd_rows = np.flatnonzero(is_odd)[:_LOOKED_AT]
            rows = np.union1d(odd_rows, thinned(np.arange(len(y)), _LOOKED_AT))
            if not _is_explained(np.asarray(X[rows]), levels, y[rows], is_odd[rows]):
                unexplained |= is_odd
        codes = [code for code in codes if unexplained[y == code].all()]
        unexplained &= ~is_coded  # a value that repeats may be real, and then has its full weight
        return cls(np.flatnonzero(unexplained), y[unexplained], codes, low, high)

    def weights(self, y: Array) -> Array:
        """A factor for each of any rows, under which these far targets bend no model."""
        is_far = np.isin(y, self.values)
        ranges = np.abs(y[is_far] - y[is_far].clip(self.low, self.high)) / (self.high - self.low)
        factors = np.ones(len(y))
        factors[is_far] = _LEAST_WEIGHT / np.maximum(ranges, 1) ** 2
        return factors
