"""What a column's training values were like, by which new ones are judged."""

from dataclasses import dataclass

import numpy as np

from ..engine import Array
from .outliers import codes_outside, tame_part, without_codes

_TAIL = 0.025  # of the values, at either end
_FAR_OUTSIDE = 0.5  # a value this many ranges outside the training range is nothing like it
_OTHER_UNIT = 2.0  # the least factor between two units of one quantity, as of pounds and kilograms


@dataclass(frozen=True)
class Usual:
    """`low` and `high` are the range, codes and slips aside; NaN for a category."""

    gaps: float  # their share of the rows
    low: float = np.nan
    high: float = np.nan
    sizes: tuple[float, ...] = ()  # of the values other than 0: a small, the median and a large one
    unit: str | None = None  # as written in the cells
    words_are_gaps: bool = False
    cuts: tuple[float, ...] = ()  # deciles, or none for a category
    shares: tuple[
        float, ...
    ] = ()  # of the values up to each cut and above the last, or of the levels

    @classmethod
    def of(cls, numbers: Array, unit: str | None = None, words_are_gaps: bool = False) -> "Usual":
        ordered = np.sort(numbers)
        present = without_codes(ordered[: np.searchsorted(ordered, np.inf)])
        if not len(present):
            return cls(1.0)
        tame = tame_part(present)
        sizes = np.abs(tame[:: len(tame) // 5000 + 1])
        sizes = np.quantile(sizes[sizes > 0], [_TAIL, 0.5, 1 - _TAIL]) if sizes.any() else sizes[:0]
        gaps = 1 - len(present) / len(numbers)
        cuts = np.unique(tame[np.arange(1, 10) * len(tame) // 10])
        shares = np.diff(np.searchsorted(tame, cuts, side="right"), prepend=0, append=len(tame))
        bands = tuple(cuts.tolist()), tuple((shares / len(tame)).tolist())
        span = float(tame[0]), float(tame[-1])
        return cls(gaps, *span, tuple(sizes.tolist()), unit, words_are_gaps, *bands)

    @classmethod
    def of_levels(cls, codes: Array, count: int) -> "Usual":
        counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=count)
        shares = counts / max(counts.sum(), 1)
        return cls(float(np.isnan(codes).mean()), shares=tuple(shares.tolist()))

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
        return self.is_outside(numbers, _FAR_OUTSIDE)

    def coded_rows(self, numbers: Array) -> Array:
        """The rows that hold a code for a gap, such as −999."""
        rows = np.flatnonzero(self.is_outside(numbers))
        return (
            rows[np.isin(numbers[rows], codes_outside(self.low, self.high))] if rows.size else rows
        )

    def other_unit(self, numbers: Array) -> float | None:
        """The factor by which `numbers` are off, if their median is a size that training hardly
        met."""
        sizes = np.abs(numbers[np.abs(numbers) > 0])
        if not (self.sizes and len(sizes)):
            return None
        (small, usual, large), median = self.sizes, float(np.median(sizes))
        is_off = not 1 / _OTHER_UNIT < median / usual < _OTHER_UNIT
        return median / usual if is_off and not small <= median <= large else None
