"""Lloyd's loop, for the groups of rows from which prototypes start."""

from collections.abc import Callable

import numpy as np

from ...engine import Array


def lloyd_groups(
    points: Array, centres: Array, steps: int, means_of: Callable[[Array], Array]
) -> Array:
    """Each point's group after so many `steps` from these `centres`.

    `means_of` gives the centres of such groups. A group that loses all its points is dropped, and
    the others are numbered from 0 without a hole.
    """
    groups = np.zeros(len(points), int)
    for _ in range(steps):
        nearest = (2 * points @ centres.T - (centres**2).sum(axis=1)).argmax(axis=1)
        groups = np.unique(nearest, return_inverse=True)[1]
        centres = means_of(groups)
    return groups
