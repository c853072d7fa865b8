"""Values that cannot belong to their column: slips of the hand, and codes for a gap."""

import numpy as np

from ..engine import Array

_MOST_SLIPS = 0.02  # of the cells at either end; any more are a tail, or a group of their own
_FAR = 5.0  # a slip lies this many times the others' range beyond them
_LEAST_OTHERS = 10  # rows, to know that range
_LEAST_DISTINCT = 5  # values among them; a count that is nearly always 0 has no range to speak of
# In a heavy tail each step outward is wider than the last. A slip's is this many times wider still.
_SUDDEN = 10.0

_CODE_FAR = 2.0  # a code's shape is evidence too, so it need not lie as far out as a slip
_NINES = 10.0 ** np.arange(2, 10) - 1
# 99, 999 and so on; surveys' neighbours of those, such as 998 and 888; and 999.9.
_CODE_SIZES = np.r_[_NINES, _NINES - 1, _NINES - 2, _NINES * 8 / 9, _NINES * 7 / 9, _NINES + 0.9]
_CODES: Array = np.r_[_CODE_SIZES, -_CODE_SIZES, -9, -1, 999.99, -999.99, -999.25]


def _first_tame(ordered: Array) -> int:
    """How many of the lowest of these ascending values are wild."""
    most = min(max(int(_MOST_SLIPS * len(ordered)), 3), len(ordered) - _LEAST_OTHERS)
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


def codes_outside(low: float, high: float) -> Array:
    """The customary codes for a gap that cannot be values of a column from `low` to `high`."""
    if not low < high:
        return np.empty(0)
    reach = _CODE_FAR * (high - low)
    is_far = (low - reach > _CODES) | (high + reach < _CODES)
    has_wrong_sign = (low >= 0) & (_CODES < -1)
    return _CODES[is_far | has_wrong_sign]


def without_codes(ordered: Array) -> Array:
    """These ascending values, without codes for a gap, such as −999."""
    starts, stops = ordered.searchsorted(_CODES, "left"), ordered.searchsorted(_CODES, "right")
    present = _CODES[starts < stops]
    if not present.size:
        return ordered
    others = tame_part(ordered[~np.isin(ordered, present)])
    if not others.size:
        return ordered
    outside = codes_outside(others[0], others[-1])
    return ordered[~np.isin(ordered, np.intersect1d(present, outside))]
