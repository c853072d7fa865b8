"""Many series, one after the other in one array."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..columns.coded import Coded
from ..engine import Array


@dataclass(frozen=True)
class Panel:
    """Series `k` has the steps from `firsts[k]` on, at the places `starts[k]` to `starts[k + 1]`.

    Attributes
    ----------
    values : ndarray
        NaN in a gap, and in the future.
    ahead : ndarray of shape (places, columns)
        What is known in advance, such as a price, as numbers.
    fixed : Coded
        A row for each series, of what never changes in it.
    names : list of ndarray
        For each column that tells the series apart, its value in each.
    """

    values: Array
    starts: Array
    firsts: Array
    ahead: Array
    fixed: Coded
    names: list[Array]

    def __len__(self) -> int:
        return len(self.firsts)

    @cached_property
    def series(self) -> Array:
        """Of each place."""
        return np.arange(len(self)).repeat(np.diff(self.starts))

    @cached_property
    def ages(self) -> Array:
        """How many steps of its series lie before each place."""
        return np.arange(len(self.values)) - self.starts[self.series]

    @cached_property
    def steps(self) -> Array:
        """Of each place, on the scale that all series share."""
        return self.firsts[self.series] + self.ages

    @cached_property
    def known(self) -> Array:
        """The places that have a value."""
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def lasts(self) -> Array:
        """The last such place of each series that has any."""
        return self.known[np.diff(self.series[self.known], append=-1) != 0]

    @cached_property
    def lengths(self) -> Array:
        """Of each of those series, in steps from its first value to its last."""
        return self.ages[self.lasts] + 1

    @cached_property
    def filled(self) -> Array:
        """With each gap on the line between the values around it."""
        return np.interp(np.arange(len(self.values)), self.known, self.values[self.known])

    def until(self, step: int) -> "Panel":
        """As it was known at that step."""
        return replace(self, values=np.where(self.steps <= step, self.values, np.nan))

    def around(self, cells: Array, origins: Array, offsets: Array) -> Array:
        """(origins, offsets) of `cells`, which has an entry for each place; NaN outside a
        series."""
        places = origins[:, None] + offsets
        series = self.series[origins, None]
        is_outside = (places < self.starts[series]) | (places >= self.starts[series + 1])
        taken = cells[places.clip(0, len(cells) - 1)]
        taken[is_outside] = np.nan
        return taken

    def following(self, origins: Array, horizon: int) -> Array:
        """(origins, horizon): the values that came after each origin."""
        return self.around(self.values, origins, np.arange(1, horizon + 1))

    def with_fixed(self, rows: Array, places: Array) -> Array:
        """The `rows`, one for each of the `places`, followed by what is fixed in its series."""
        return np.hstack([rows, self.fixed.array[self.series[places]]])

    def name(self, series: int) -> str:
        return ", ".join(str(name[series]) for name in self.names)
