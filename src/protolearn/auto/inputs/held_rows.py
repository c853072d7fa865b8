"""The rows that a fit holds in memory, out of any number anywhere."""

from dataclasses import dataclass, replace

import numpy as np

from ...columns.coded import Columns
from ...engine import Array
from ...engine.chunks.rows import Rows
from .derived import Inputs

_SELDOM = 8  # what a sample has fewer times than this, all rows are searched for
_PROBED = 5000  # rows; enough to find the columns that hardly vary
_FOR_THE_MIDDLE = 101  # rows; where nearly all cells are equal, so few have that median too
_OF_UNUSUAL = 1 / 4  # of the sample is set aside for unusual rows; the others need the rest
_OF_A_CLASS = 4 * _SELDOM  # rows that are drawn on average, so that chance leaves no class seldom
_MOSTLY = 0.5  # a row with a higher chance to be drawn leaves too few like it behind


@dataclass(frozen=True)
class _Rarities:
    """The values of which a sample would hold few or none."""

    commonest: Array  # the one value of each number that hardly varies; NaN for other columns
    mostly_gaps: Array  # the columns that seldom have a value
    seldom: dict[int, Array]  # by column, its seldom levels

    @classmethod
    def among(cls, X: Array, levels: Array) -> "_Rarities":
        """From a sample of coded rows. `levels` has each column's count of them."""
        first = X[:_FOR_THE_MIDDLE]
        n_known = (~np.isnan(first)).sum(axis=0)
        middle = np.sort(first, axis=0)[n_known // 2, np.arange(X.shape[1])]
        is_steady = ((np.abs(X - middle) > 0).sum(axis=0) < _SELDOM) & (levels == 0)
        mostly_gaps = np.flatnonzero((~np.isnan(X)).sum(axis=0) < _SELDOM)
        seldom = {}
        for column in np.flatnonzero(levels).tolist():
            cells = X[:, column]
            counts = np.bincount(cells[~np.isnan(cells)].astype(int), minlength=levels[column])
            if (counts < _SELDOM).any():
                seldom[column] = np.flatnonzero(counts < _SELDOM)
        return cls(np.where(is_steady, middle, np.nan), mostly_gaps, seldom)

    @property
    def steady(self) -> Array:
        return np.flatnonzero(~np.isnan(self.commonest))

    @property
    def are_none(self) -> bool:
        return not (self.steady.size or self.mostly_gaps.size or self.seldom)

    def are_in(self, X: Array) -> Array:
        """Whether each coded row has one."""
        steady = self.steady
        is_unusual = (np.abs(X[:, steady] - self.commonest[steady]) > 0).any(axis=1)
        is_unusual |= ~np.isnan(X[:, self.mostly_gaps]).all(axis=1)
        for column, levels in self.seldom.items():
            is_unusual |= np.isin(X[:, column], levels)
        return is_unusual


def _draw(rows: Rows, levels: Array, count: int) -> tuple[Array, Array]:
    """Whether each row is drawn, and its chance of that, which may be above 1."""
    even_chance = count / len(rows)
    chance = np.full(len(rows), even_chance)
    rarities = _Rarities.among(rows.sample(min(count, _PROBED)).X[:, : len(levels)], levels)
    if not rarities.are_none:
        is_unusual = rows.map(rarities.are_in)
        chance[is_unusual] = max(count * _OF_UNUSUAL / max(is_unusual.sum(), 1), even_chance)
    has_classes = rows.y.dtype.kind != "f"
    if has_classes:
        chance = np.maximum(chance, _OF_A_CLASS / np.bincount(rows.y)[rows.y])
    is_drawn = (np.random.default_rng(0).random(len(rows)) < chance) & (rows.weight > 0)
    return is_drawn, chance


def representative(rows: Rows, levels: Array, count: int) -> Rows:
    """About `count` of the coded `rows`, with some of every class, every level, and every column's
    rare values. Weights make up for the rows that are left out, and no seed plays a part."""
    if len(rows) <= count:
        return rows.sample(count)
    is_drawn, chance = _draw(rows, levels, count)
    drawn = rows.take(np.flatnonzero(is_drawn))
    return replace(drawn, weight=drawn.weight / chance[is_drawn].clip(max=1))


def complement(rows: Rows, levels: Array, count: int) -> Rows:
    """All `rows`, with the weight of the `representative` ones moved to the others. A kind of row
    that is mostly drawn, such as a rare class, has too few others and keeps its weight."""
    is_drawn, chance = _draw(rows, levels, count)
    moved = np.where(is_drawn, 0, 1 / (1 - chance.clip(max=_MOSTLY)))
    return replace(rows, weight=rows.weight * np.where(chance > _MOSTLY, 1, moved))


def last_rows(rows: Rows, most_held: int, inputs: Inputs, columns: Columns) -> Rows | None:
    """The inputs for the last passes of a fit; None if it is to end on the rows that it holds.

    Scores of words fit the rows that taught them too well, and the model would come to trust them
    too much. So it goes on with the other rows, if those are more.
    """
    if not inputs.has_scores:
        return inputs.of_rows(rows, len(columns)) if most_held < len(rows) else None
    if len(rows) < 2 * most_held:
        return None
    return inputs.of_rows(complement(rows, columns.levels, most_held), len(columns))
