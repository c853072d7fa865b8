"""The partitions that enter: round groups by k-means, and linked ones by the graph's spectrum."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import qr

from ...engine import Array
from ...engine.thinning import thinned
from .partitions import k_means, means_of
from .views import View

MOST_GROUPS = 128  # a full sample then has 32 rows for each
_ALWAYS_TRIED = 12  # groups; to save time, larger numbers are tried only at a gap in the spectrum
_GAPS_TRIED = 3  # the widest ones, since each costs four more candidates
_LEAST_EIGENVALUE = 0.02  # below this, a gap between eigenvalues is no larger for their ratio
_ROWS_FOR_A_GROUP = 6  # on average; smaller groups cannot be told from chance
_IN_ANY_TABLE = 4  # groups that are tried however few the rows, so that there is a choice
_TRIES = 2  # of k-means from drawn centres, since one start can be unlucky
_PIVOTED = 1024  # rows; enough to have some of every group, and more only cost time


def partitions_in(
    view: View, counts: Sequence[int] | None, rng: np.random.Generator
) -> Iterator[Array]:
    """Two for each of the `counts` of groups; by default, for all that are worth trying."""
    points = view.points
    most = min(max(len(points) // _ROWS_FOR_A_GROUP, _IN_ANY_TABLE), MOST_GROUPS)
    eigenvalues, places = view.links.spectrum(max(counts) if counts else most + 1)
    for count in counts or _worth_trying(eigenvalues, most):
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
    choices = thinned(directions, _PIVOTED)
    pivots = qr(choices.T, mode="r", pivoting=True)[1][: places.shape[1]]
    return k_means(directions, choices[pivots])
