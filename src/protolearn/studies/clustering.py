"""Groups in a table, and how many there are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from ..cluster.choice import Choice, choose_k
from ..names import CLUSTERERS
from ..tables import TableModel
from .models import build
from .unlabelled import Unlabelled, fit_and_assign, prepared, scaling


@dataclass(frozen=True)
class ClusterStudy(Unlabelled):
    k: int
    choice: Choice | None  # None if K was given
    distance: Any
    scaled: bool

    @property
    def agreement(self) -> float | None:
        """The adjusted Rand index with the known labels: 1 for the same groups, 0 by chance."""
        rows, labels = self.known
        return float(adjusted_rand_score(labels, self.assigned[rows])) if rows.size else None

    def summary(self) -> dict[str, Any]:
        sizes = np.bincount(self.assigned, minlength=self.k).tolist()
        found = {"k": self.k, "reason": self.choice and self.choice.reason, "sizes": sizes}
        return (
            super().summary()
            | found
            | {"scaled": self.scaled, "adjusted_rand_index": self.agreement}
        )


def cluster_study(
    source: Any,
    k: int | None = None,
    *,
    method: str = "kmeans",
    settings: Mapping[str, Any] | None = None,
    scale: str = "standard",
    label: str | None = None,
    seed: int = 0,
) -> ClusterStudy:
    """What `protolearn cluster` does. `source` is a `Source`, a path or a data frame."""
    estimator = build(method, CLUSTERERS, settings := settings or {}, random_state=seed)
    data, labels = prepared(source, label, seed)
    scaled = bool(settings.get("scale", scaling(data, scale, estimator.distance)))
    k, choice = settings.get("n_clusters") if k is None else k, None
    if k is None and settings.get("height") is None:
        choice = choose_k(data.X, distance=estimator.distance, scale=scaled, random_state=seed)
    wanted = {"n_clusters": choice.k if choice else k, "scale": scaled}
    estimator = build(method, CLUSTERERS, settings, random_state=seed, **wanted)
    assigned = fit_and_assign(estimator, data)
    model = TableModel(data.schema, estimator, tuple(data.source.options.missing))
    return ClusterStudy(
        data,
        model,
        assigned,
        labels,
        len(estimator.prototypes_),
        choice,
        estimator.distance,
        scaled,
    )
