"""Which columns make the groups."""

import numpy as np

from ...distances.relatedness import owners_of
from ...engine import Array
from .partitions import majority_in, means_of, renumbered, winners
from .views import View

_LEAST_WITHIN = 0.05  # of a column's variance, so that one without spread does not take all


def relevances_of(view: View, centres: Array, labels: Array) -> Array:
    """For each expanded column, how far a prototype is there from the nearest of each other group,
    in units of the spread about the prototypes. They sum to 1, and an idle column has 0."""
    cells = renumbered(winners(view.points, centres))
    groups = majority_in(cells, labels)
    places = means_of(view.points, cells)
    apart = ((places[:, None] - places) ** 2).sum(axis=2)

    Z = view.scaler.forward(view.sample.X)
    means = means_of(Z, cells)
    spread = ((Z - means[cells]) ** 2).mean(axis=0) + _LEAST_WITHIN * Z.var(axis=0)
    between = np.zeros(Z.shape[1])
    for group in np.unique(groups):
        rivals = np.where(groups == group, apart, np.inf).argmin(axis=1)
        between += np.bincount(cells) @ (means - means[rivals]) ** 2
    owners = owners_of(view.sample.levels)
    pooled = np.bincount(owners, spread)[owners]  # the levels of a category share their spread
    ratios = np.where(view.is_used, between, 0) / pooled.clip(1e-300)
    return ratios / ratios.sum() if ratios.any() else np.full(len(ratios), 1 / len(ratios))
