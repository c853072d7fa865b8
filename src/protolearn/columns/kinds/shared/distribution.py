"""What a column's training values were like, by which new ones are judged."""

from dataclasses import dataclass, replace

import numpy as np

from ....engine import Array
from ....engine.thinning import thinned
from ...detect.far_values import apart_values, borders_of, edge_beyond, ordinary_part

FEWEST_JUDGED = 5  # rows of a new table; fewer may be unusual cases, and are judged one by one

_TAIL = 0.025  # of the sizes at either end may be slips, and do not count as met
_MEASURED = 5000  # values are enough for three quantiles of the sizes; more only cost time
_FAR_OUTSIDE = 0.5  # a value this many ranges outside the training range is nothing like it
_OTHER_UNIT = 2.0  # the least factor between two units of one quantity, as of pounds and kilograms


@dataclass(frozen=True)
class Distribution:
    """`low` and `high` are the range, without far values and those that stand `apart`; `extremes`
    is the range with them. A category has only `gaps` and `shares`."""

    gaps: float  # their share of the rows
    low: float = np.nan
    high: float = np.nan
    sizes: tuple[float, ...] = ()  # of the values other than 0: a small, the median and a large one
    unit: str | None = None  # as written in the cells
    words_are_gaps: bool = False
    cuts: tuple[float, ...] = ()  # deciles, or none for a category
    shares: tuple[float, ...] = ()  # of the levels, or of the values between the cuts
    apart: tuple[float, ...] = ()
    extremes: tuple[float, ...] = ()

    @classmethod
    def of(
        cls, numbers: Array, unit: str | None = None, words_are_gaps: bool = False
    ) -> "Distribution":
        ordered = np.sort(numbers)
        present = ordered[: np.searchsorted(ordered, np.inf)]
        if not len(present):
            return cls(1.0)
        apart = apart_values(present)
        ordinary = ordinary_part(present, apart)
        cuts = np.unique(present[np.arange(1, 10) * len(present) // 10])
        counts = np.diff(np.r_[0, np.searchsorted(present, cuts, side="right"), len(present)])
        return cls(
            gaps=1 - len(present) / len(numbers),
            low=float(ordinary[0]),
            high=float(ordinary[-1]),
            sizes=_sizes_of(ordinary),
            unit=unit,
            words_are_gaps=words_are_gaps,
            cuts=tuple(cuts.tolist()),
            shares=tuple((counts / len(present)).tolist()),
            apart=tuple(apart.tolist()),
            extremes=(float(present[0]), float(present[-1])),
        )

    @classmethod
    def of_levels(cls, codes: Array, count: int) -> "Distribution":
        counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=count)
        shares = counts / max(counts.sum(), 1)
        return cls(float(np.isnan(codes).mean()), shares=tuple(shares.tolist()))

    def with_far_groups(self, numbers: Array) -> "Distribution":
        """With a range that takes in the groups among the far `numbers`."""
        far = numbers[self.is_far(numbers)]
        low = edge_beyond(far[far < self.low], self.low)
        return replace(self, low=low, high=edge_beyond(far[far > self.high], self.high))

    def shares_of(self, values: Array) -> Array:
        """As `shares`, for other values, none of which is a gap."""
        bands = np.searchsorted(self.cuts, values) if self.cuts else values.astype(int)
        return np.bincount(bands, minlength=len(self.shares)) / len(values)

    def is_outside(self, numbers: Array, ranges: float = 0.0) -> Array:
        margin = ranges * (self.high - self.low)
        return (numbers < self.low - margin) | (numbers > self.high + margin)

    @property
    def far(self) -> tuple[float, float]:
        """The bounds beyond which a value `is_far`."""
        margin = _FAR_OUTSIDE * (self.high - self.low)
        return self.low - margin, self.high + margin

    def is_far(self, numbers: Array) -> Array:
        """Which values lie well outside the range, and are none of those that stand apart."""
        return self.is_outside(numbers, ranges=_FAR_OUTSIDE) & ~np.isin(numbers, self.apart)

    def is_unseen(self, numbers: Array) -> Array:
        """Which values lie beyond every training value."""
        least, most = self.extremes or (self.low, self.high)
        return (numbers < least) | (numbers > most)

    def apart_index(self, numbers: Array) -> Array:
        """For each value, the one of `apart` that it goes with; −1 if it is ordinary or a gap."""
        borders, below = borders_of(np.array(self.apart), self.low, self.high)
        band = np.searchsorted(borders, numbers)
        index = np.where(band > below, band - 1, band)
        return np.where((band == below) | np.isnan(numbers), -1, index)

    def other_unit(self, numbers: Array) -> float | None:
        """The factor by which `numbers` are off, if their median is a size that training hardly
        met."""
        sizes = np.abs(numbers[np.abs(numbers) > 0])
        if not (self.sizes and len(sizes)):
            return None
        small, usual, large = self.sizes
        median = float(np.median(sizes))
        is_off = not 1 / _OTHER_UNIT < median / usual < _OTHER_UNIT
        return median / usual if is_off and not small <= median <= large else None


def _sizes_of(values: Array) -> tuple[float, ...]:
    sizes = np.sort(np.abs(thinned(values, _MEASURED)))
    sizes = sizes[sizes > 0]
    if not len(sizes):
        return ()
    places = np.rint(np.array([_TAIL, 0.5, 1 - _TAIL]) * (len(sizes) - 1)).astype(int)
    return tuple(sizes[places].tolist())
