"""The partitions that enter: round groups by k-means, and linked ones by the graph's spectrum."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import qr

from ...engine import Array
from ...engine.thinning import thinned
from .partitions import k_means, means_of
from .views import View

MOST_GROUPS = 128
_ALWAYS_TRIED = 12  # groups; larger numbers are tried where the spectrum has a gap
_GAPS_TRIED = 3
_LEAST_EIGENVALUE = 0.02  # below this, a gap between eigenvalues is no larger for their ratio
_ROWS_FOR_A_GROUP = 6  # on average
_IN_ANY_TABLE = 4  # groups that are tried, however few the rows
_TRIES = 2  # of k-means
_PIVOTED = 1024  # rows


def partitions_in(
    view: View, counts: Sequence[int] | None, rng: np.random.Generator
) -> Iterator[Array]:
    """Two for each of the `counts` of groups; by default, for all that are worth trying."""
    points = view.points
    most = min(max(len(points) // _ROWS_FOR_A_GROUP, _IN_ANY_TABLE), MOST_GROUPS)
    values, places = view.links.spectrum(max(counts or [most + 1]))
    for count in counts or _worth_trying(values, most):
        if count > len(points):
            return
        starts: list[int | Array] = [count] * _TRIES
        if count <= places.shape[1]:
            linked = _spectral(places[:, :count])
            starts.append(means_of(points, linked))
            yield linked
        yield k_means(points, *starts, rng=rng)


def _worth_trying(eigenvalues: Array, most: int) -> list[int]:
    """Each comes with the next larger one, by which it is judged."""
    gaps = np.diff(np.log(eigenvalues.clip(0) + _LEAST_EIGENVALUE))[_ALWAYS_TRIED : most - 1]
    promising = _ALWAYS_TRIED + 1 + np.argsort(-gaps, kind="stable")[:_GAPS_TRIED]
    counts = np.r_[2 : min(_ALWAYS_TRIED + 1, most) + 1, promising, promising + 1]
    return np.unique(counts).tolist()


def _spectral(places: Array) -> Array:
    """k-means on the rows' directions (Ng, Jordan and Weiss, 2002), from the rows that a pivoted
    QR decomposition picks (Damle, Minden and Ying, 2019)."""
    directions = places / np.linalg.norm(places, axis=1, keepdims=True).clip(1e-300)
    some = thinned(directions, _PIVOTED)
    pivots = qr(some.T, mode="r", pivoting=True)[1][: places.shape[1]]
    return k_means(directions, some[pivots])
