"""Where values lie among their column's knots."""

import numpy as np

from .. import Array
from ..compiler import has_started, kernel

_FEW_CELLS = 4096  # fewer do not repay the quarter of a second in which Numba loads a first kernel


def find_places(X: Array, sources: Array, knots: Array, segments: Array, out: Array) -> None:
    """Write each value of the columns `sources` as its segment plus its share of that segment.

    `knots` are padded with infinity. A value beyond them is at the nearest. A gap gets the place
    after all knots.
    """
    if has_started() or len(X) * len(sources) > _FEW_CELLS:
        _find_places(X, sources, knots, segments, out)
        return
    each = np.arange(len(sources))
    cells = X[:, sources].astype(np.float64)
    inside = cells.clip(knots[:, 0], knots[each, segments])
    segment = (inside[:, :, None] > knots[:, 1:]).sum(axis=2)
    low, high = knots[each, segment], knots[each, segment + 1]
    is_kept = ~np.isnan(cells)
    out[:, each] = np.where(is_kept, segment + (inside - low) / (high - low), knots.shape[1])


@kernel
def _find_places(X: Array, sources: Array, knots: Array, segments: Array, out: Array) -> None:
    gap, most = knots.shape[1], 1
    for count in segments:
        most = count + 1 if count >= most else most
    for i in range(len(X)):
        for j in range(len(sources)):
            x = np.float64(X[i, np.uintp(sources[j])])
            if x != x:
                out[i, j] = gap
                continue
            below = 0
            for b in range(most):
                below += knots[j, b] < x
            if below == 0 or below > segments[j]:
                out[i, j] = segments[j] if below else 0
            else:
                low, high = knots[j, np.uintp(below - 1)], knots[j, np.uintp(below)]
                out[i, j] = below - 1 + (x - low) / (high - low)


@kernel
def add_masses(places: Array, weight: Array, mass: Array) -> None:
    """Share each row's `weight` between the two knots about its place, in each row of `mass`."""
    for i in range(len(places)):
        for j in range(len(mass)):
            lower = np.uintp(places[i, j])
            upper = (places[i, j] - lower) * weight[i]
            mass[j, lower] += weight[i] - upper
            mass[j, lower + np.uintp(1)] += upper
