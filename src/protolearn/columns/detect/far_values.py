"""The values at the ends of a column that are not like the others.

A *far* value is one of a few that lie well beyond the rest. It may be a slip or a true extreme, so
it is held at the edge of the scale, on its own side. A value *stands apart* if it repeats, with a
wide gap between it and the rest. It may be a code such as −999 or a true price of 99, so it gets
an effect of its own. Neither is ever changed into a gap.
"""

import numpy as np

from ...engine import Array
from ...runtime.privacy import FEWEST_ROWS

_MOST_SLIPS = 0.02  # of the cells at either end; any more are a tail, or a group of their own
_SLIPS_AMONG_FEW = 3  # may be slips even where that share is less
_FAR = 5.0  # a slip lies this many times the others' range beyond them
_LEAST_OTHERS = 10  # rows, to know that range
_LEAST_DISTINCT = 5  # values among them; a count that is nearly always 0 has no range to speak of
# In a heavy tail each step outward is wider than the last. A slip's is this many times wider still.
_SUDDEN = 10.0

_MOST_APART = 4  # values at either end, as surveys have "don't know", "refused" and a few more
_LEAST_REST = 4  # distinct values; a column with fewer is no scale to stand apart from

_NEGATIVE_CODE = -9  # among amounts that are never negative, this and less is a code
# The gap before a value that stands apart, as a share of the others' range:
_WIDE_GAP = 1.0  # if they are a few steps
_CLEAR_GAP = 0.5  # if they fill their range
_SIGNED_GAP = 0.1  # if the value also has a sign, or is a 0, that no other has
_CROWDED = 5  # behind less than a wide gap, a value needs this many rows


def _first_tame(ordered: Array) -> int:
    """How many of the lowest of these ascending values are wild."""
    most = min(max(int(_MOST_SLIPS * len(ordered)), _SLIPS_AMONG_FEW), len(ordered) - _LEAST_OTHERS)
    if most < 1:
        return 0
    top = ordered[max(len(ordered) - 1 - most, most)]  # wild values at the other end don't count
    steps = np.diff(ordered[: most + 1])
    for count in np.flatnonzero(steps > _FAR * (top - ordered[1 : most + 1]))[::-1] + 1:
        others = np.unique(ordered[count:])
        if len(others) < _LEAST_DISTINCT:
            continue
        if steps[count - 1] > _SUDDEN * (others[_LEAST_DISTINCT - 2] - others[0]):
            return int(count)
    return 0


def tame_part(ordered: Array) -> Array:
    """These ascending values, without the few at either end that lie far from all the others."""
    low, high = _first_tame(ordered), _first_tame(-ordered[::-1])
    return ordered[low : len(ordered) - high]


def _lowest_apart(values: Array, counts: Array, top: float) -> int:
    """How many of the lowest of these distinct values stand apart from the others up to `top`."""
    for count in range(min(_MOST_APART, len(values) - _LEAST_REST), 0, -1):
        rest = values[count:]
        fewest = counts[:count].min()
        gap = rest[0] - values[count - 1]
        spread = top - rest[0]
        if fewest < 2 or spread <= 0:
            continue
        step = np.diff(rest[: _LEAST_REST + 1]).max()
        is_signed = values[count - 1] <= 0 <= rest[0]
        least = _SIGNED_GAP if is_signed else _CLEAR_GAP
        is_sudden = gap > _SUDDEN / 2 * step and fewest >= _CROWDED and gap > least * spread
        is_wide = gap > _WIDE_GAP * spread and gap > _SUDDEN / 3 * step
        if is_sudden or is_wide:
            return count
    return 0


def apart_values(ordered: Array) -> Array:
    """Of these ascending values, the distinct ones at either end that stand apart."""
    starts = np.flatnonzero(np.r_[True, ordered[1:] > ordered[:-1]])
    if len(starts) <= _LEAST_REST:
        return np.empty(0)
    values = ordered[starts]
    counts = np.diff(starts, append=len(ordered))
    if counts[: _MOST_APART + 1].max() < 2 and counts[-_MOST_APART - 1 :].max() < 2:
        return np.empty(0)
    tame = tame_part(ordered)
    is_slip = (counts == 1) & ((values < tame[0]) | (values > tame[-1]))
    values, counts = values[~is_slip], counts[~is_slip]
    # Each end is judged without the other, where values may stand apart too.
    inner = min(_MOST_APART, (len(values) - 1) // 3)
    low = _lowest_apart(values, counts, values[-1 - inner])
    high = _lowest_apart(-values[low:][::-1], counts[low:][::-1], -values[low])
    rest = len(values) - high
    low = _lowest_apart(values[:rest], counts[:rest], values[rest - 1])
    if not low and counts[0] > 2 and values[0] <= _NEGATIVE_CODE and values[1] >= 0:
        low = 1  # among amounts, however large they are
    return np.r_[values[:low], values[rest:]].astype(float)


def ordinary_part(ordered: Array, apart: Array) -> Array:
    """These ascending values, without the far ones and those that stand `apart`."""
    return tame_part(ordered[~np.isin(ordered, apart)] if len(apart) else ordered)


def edge_beyond(far: Array, edge: float) -> float:
    """Where a scale that ends at `edge` should end, for these `far` values on that side. If they
    are enough for a group, and nearer to each other than to the rest, it takes them in."""
    if len(far) < FEWEST_ROWS or np.ptp(far) > np.abs(far - edge).min():
        return edge
    return float(far[np.abs(far - edge).argmax()])


def borders_of(apart: Array, low: float, high: float) -> tuple[Array, int]:
    """The midpoints between the values that stand `apart` and the others, from `low` to `high`;
    and how many of them lie below those others. A value goes with what it is nearest to."""
    below = np.r_[apart[apart < low], low]
    above = np.r_[high, apart[apart > high]]
    return np.r_[below[1:] + below[:-1], above[1:] + above[:-1]] / 2, len(below) - 1
