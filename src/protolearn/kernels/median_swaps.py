"""The search for the rows that are the prototypes of median GLVQ (Nebel and others, 2015).

`D` has the dissimilarities from all rows to the anchors, and a prototype is an anchor's number.
"""

import numpy as np

from ..engine import Array
from .base import Labels

_CACHED_CELLS = 2**14  # of a temporary array; several then stay in the second-level cache
_FAR = 1e300  # stands for no prototype; infinity would make a margin NaN


def class_medoids(D: Array, y: Array, anchor_classes: Array, counts: Array) -> list[int]:
    """A greedy start: for each class, `counts` anchors that its rows are near."""
    chosen: list[int] = []
    for label, count in enumerate(counts):
        pool = np.flatnonzero(anchor_classes == label)
        to_pool = D[np.ix_(y == label, pool)]
        to_nearest = np.full(len(to_pool), np.inf)
        for _ in range(min(count, len(pool))):
            errors = np.minimum(to_pool, to_nearest[:, None]).sum(axis=0)
            best = np.where(np.isin(pool, chosen), np.inf, errors).argmin()
            chosen.append(pool[best])
            to_nearest = np.minimum(to_nearest, to_pool[:, best])
    return chosen


def swapped(
    start: list[int],
    D: Array,
    labels: Labels,
    anchor_classes: Array,
    *,
    steepness: float,
    max_iter: int,
) -> tuple[list[int], list[float]]:
    """The prototypes, after each in turn was swapped for the best anchor of its class until none
    changed; and the cost after each round."""
    chosen = list(start)
    classes = anchor_classes[chosen]
    is_correct = classes == labels.y[:, None]
    from_anchors = np.ascontiguousarray(D.T)
    history = []
    for _ in range(max_iter):
        before = list(chosen)
        for j, label in enumerate(classes):
            unused = np.setdiff1d(np.flatnonzero(anchor_classes == label), chosen)
            pool = np.r_[chosen[j], unused]  # a tie keeps the present one
            contested, fixed = _nearest_without(j, D[:, chosen], is_correct)
            slopes = np.where(is_correct[:, j], steepness, -steepness)
            blocks = np.array_split(pool, len(pool) * len(labels) // _CACHED_CELLS + 1)
            costs = np.concatenate(
                [
                    _swap_costs(from_anchors[block], contested, fixed, slopes) @ labels.weight
                    for block in blocks
                ]
            )
            chosen[j] = pool[costs.argmin()]
        history.append(float(costs.min() / labels.weight.sum() / steepness))
        if chosen == before:
            break
    return chosen, history


def _nearest_without(j: int, to_prototypes: Array, is_correct: Array) -> tuple[Array, Array]:
    """The two distances of each row's margin, without the prototype `j`: first that on the side
    where a candidate for `j` competes, and then the one that it leaves as it is."""
    others = np.where(np.arange(to_prototypes.shape[1]) == j, _FAR, to_prototypes)
    nearest_correct = np.where(is_correct, others, _FAR).min(axis=1)
    nearest_wrong = np.where(is_correct, _FAR, others).min(axis=1)
    is_own = is_correct[:, j]
    contested = np.where(is_own, nearest_correct, nearest_wrong)
    fixed = np.where(is_own, nearest_wrong, nearest_correct)
    return contested, fixed


def _swap_costs(candidates: Array, contested: Array, fixed: Array, slopes: Array) -> Array:
    """(candidates, rows): the softplus of each row's margin, if the candidate were a prototype."""
    nearer = np.minimum(candidates, contested)
    margins = slopes * (nearer - fixed) / (nearer + fixed + 1e-300)
    return np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins)))  # quicker than logaddexp
