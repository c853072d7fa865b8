"""The fewest prototypes whose nearest one tells a row's group."""

from dataclasses import dataclass

import numpy as np

from ...engine import Array
from ...runtime.privacy import FEWEST_ROWS
from .partitions import k_means, means_of, nearest

_MOST_ADDED = 64  # prototypes, beyond one for each group
_PATIENCE = 12  # added prototypes that may fail to pay
_PRICE, _LEAST_PRICE = 0.002, 1.0  # the share of the rows, and the rows, that one must put right


@dataclass(frozen=True)
class Cover:
    """Prototypes, and the group of each."""

    centres: Array
    owners: Array

    @classmethod
    def of(cls, points: Array, labels: Array) -> "Cover":
        """Each group starts with its mean. The group that loses most rows to others then gets one
        more prototype, for as long as that pays."""
        centres = list(means_of(points, labels)[:, None])
        price = max(_PRICE * len(points), _LEAST_PRICE)
        is_full = np.zeros(len(centres), bool)
        least, best_step = np.inf, 0
        for step in range(_MOST_ADDED + 1):
            owners = np.arange(len(centres)).repeat([len(of_group) for of_group in centres])
            cover = cls(np.vstack(centres), owners)
            is_astray = cover.groups_of(points) != labels
            if (cost := is_astray.sum() + price * len(owners)) < least:
                best, least, best_step = cover, cost, step
            lost = np.bincount(labels[is_astray], minlength=len(centres)) * ~is_full
            can_pay = price * (len(owners) + 1) < least
            if not (lost.any() and can_pay) or step - best_step >= _PATIENCE:
                break
            group = lost.argmax()
            members, astray = points[labels == group], points[is_astray & (labels == group)]
            seed = astray[((astray - astray.mean(axis=0)) ** 2).sum(axis=1).argmin()]
            parts = k_means(members, np.vstack([centres[group], seed]))
            sizes = np.bincount(parts, minlength=len(centres[group]) + 1)
            is_full[group] = sizes.min() < FEWEST_ROWS
            if not is_full[group]:
                centres[group] = means_of(members, parts)
        return best

    def groups_of(self, points: Array) -> Array:
        return self.owners[nearest(points, self.centres)[0][:, 0]]
