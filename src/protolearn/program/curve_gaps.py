"""Mending the gaps of a curve."""

import numpy as np
from numpy.typing import NDArray

from .operations import Numbers

_LONGEST_BRIDGE = 6  # channels that a cubic may span; over more it could swing. Also in program.js
_NEIGHBOURS = 4  # as many as fix a cubic


def bridged(curves: Numbers) -> Numbers:
    """`curves`, with each gap on the cubic through four neighbours; a straight line would leave a
    kink that a derivative magnifies. A long gap gets that line, where a cubic could swing."""
    is_gap = np.isnan(curves)
    axis = np.arange(curves.shape[1])
    for row in np.flatnonzero(is_gap.any(axis=1) & ~is_gap.all(axis=1)):
        known = axis[~is_gap[row]]
        curve = curves[row]
        curve[:] = np.interp(axis, known, curve[known])
        if len(known) < _NEIGHBOURS:
            continue
        for gap in axis[is_gap[row]]:
            centred = np.searchsorted(known, gap) - _NEIGHBOURS // 2
            first = np.clip(centred, 0, len(known) - _NEIGHBOURS)
            near = known[first : first + _NEIGHBOURS]
            if np.ptp([*near, gap]) <= _LONGEST_BRIDGE:
                curve[gap] = np.polyfit(near - gap, curve[near], deg=3)[-1]
    return curves


def fill_gaps(z: Numbers, is_gap: NDArray[np.bool_], centre: Numbers, axes: Numbers) -> None:
    """Overwrite the gaps of `z` with their means given the rest of their rows, which are Gaussian
    about `centre` with a precision in proportion to I − `axes` `axes`ᵀ."""
    rows_by_pattern: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(is_gap.any(axis=1)).tolist():
        rows_by_pattern.setdefault(is_gap[row].tobytes(), []).append(row)
    for rows in rows_by_pattern.values():
        gaps = is_gap[rows[0]]
        of_gaps = axes[gaps]
        seen = np.where(gaps, 0, z[rows] - centre) @ axes
        along = np.linalg.solve(np.eye(axes.shape[1]) - of_gaps.T @ of_gaps, seen.T)
        z[np.ix_(rows, gaps)] = centre[gaps] + (of_gaps @ along).T
