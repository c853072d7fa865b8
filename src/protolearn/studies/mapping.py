"""A two-dimensional map of a table, with its regions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ..cluster.choice import choose_k
from ..engine import Array
from ..maps.base import Map, majority
from ..names import MAPS
from ..tables import TableModel
from ..validation import check_count
from .models import build
from .unlabelled import Unlabelled, fit_and_assign, prepared, scaling


@dataclass(frozen=True)
class MapStudy(Unlabelled):
    regions: Array  # of each unit
    quantization_error: float
    topographic_error: float

    def summary(self) -> dict[str, Any]:
        return super().summary() | {
            "shape": list(self.model.shape_),
            "quantization_error": self.quantization_error,
            "topographic_error": self.topographic_error,
            "regions": int(self.regions.max()) + 1,
        }


def regions_of(model: Map, count: int) -> Array:
    """Ward clusters of the units, merging only those that touch."""
    from sklearn.cluster import AgglomerativeClustering  # slow to import, and only maps need it

    units = len(model.lattice_)
    if min(count, units) == 1:
        return np.zeros(units, int)
    a, b = model.lattice_.edges()
    touching = sparse.csr_array(
        (np.ones(len(a)), (a.astype(np.int32), b.astype(np.int32))), (units, units)
    )
    return AgglomerativeClustering(min(count, units), connectivity=touching).fit_predict(
        model.codebook_.W
    )


def map_study(
    source: Any,
    *,
    method: str = "som",
    settings: Mapping[str, Any] | None = None,
    scale: str = "standard",
    label: str | None = None,
    regions: int | None = None,
    seed: int = 0,
) -> MapStudy:
    """What `protolearn map` does. `source` is a `Source`, a path or a data frame."""
    if regions is not None:
        check_count("--regions", regions)
    distance = build(method, MAPS, settings := settings or {}).distance
    data, labels = prepared(source, label, seed)
    estimator = build(
        method, MAPS, settings, random_state=seed, scale=scaling(data, scale, distance)
    )
    assigned, X = fit_and_assign(estimator, data), data.X
    count = (
        regions or choose_k(X, 12, distance=distance, scale=estimator.scale, random_state=seed).k
    )
    model = TableModel(
        data.schema,
        estimator,
        tuple(data.source.options.missing),
        None,
        found := regions_of(estimator, count),
    )
    study = MapStudy(
        data,
        model,
        assigned,
        labels,
        found,
        estimator.quantization_error(X),
        estimator.topographic_error(X),
    )
    rows, known = study.known
    if not rows.size:
        return study
    return replace(
        study, model=replace(model, unit_labels=majority(assigned[rows], known, len(found)))
    )
