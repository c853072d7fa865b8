"""A two-dimensional map of a table, with its regions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy import sparse

from ...cluster.choice import Choice, choose_k
from ...engine import Array
from ...fitting.checks import check_count
from ...fitting.table_model import TableModel
from ...maps.base import Map, majority
from ...names import MAPS
from ..common.items import coordinates
from ..common.models import build
from ..common.source import Data
from ..common.unlabelled import (
    PRECOMPUTED,
    Unlabelled,
    compared_rows,
    fit_and_assign,
    prepared,
    scaling,
)

_MOST_REGIONS = 12


@dataclass(frozen=True, kw_only=True)
class MapStudy(Unlabelled):
    """What `map_study` found."""

    regions: Array  # of each unit
    choice: Choice | None  # of their number; None if that was given
    quantization_error: float
    topographic_error: float
    noun: ClassVar = "region"

    @property
    def groups(self) -> Array:
        return self.regions[self.assigned]

    @property
    def positions(self) -> Array:
        """Where each row lies on the sheet of a GTM."""
        return np.asarray(self.model.estimator.transform(self.data.coded))

    @property
    def sizes(self) -> Array:
        return np.bincount(self.regions, self.counts).astype(int)

    def summary(self) -> dict[str, object]:
        return super().summary() | {
            "shape": list(self.model.estimator.shape_),
            "quantization_error": self.quantization_error,
            "topographic_error": self.topographic_error,
            "regions": len(self.sizes),
            "reason": self.choice and self.choice.reason,
        }


def regions_of(model: Map, W: Array, count: int) -> Array:
    """Ward clusters of the units, merging only those that touch."""
    from sklearn.cluster import AgglomerativeClustering  # slow to import, and only maps need it

    units = len(model.lattice_)
    if min(count, units) == 1:
        return np.zeros(units, int)
    a, b = model.lattice_.edges()
    touching = sparse.csr_array(
        (np.ones(len(a)), (a.astype(np.int32), b.astype(np.int32))), (units, units)
    )
    return AgglomerativeClustering(min(count, units), connectivity=touching).fit_predict(W)


def map_study(
    source: Data,
    *,
    method: str = "som",
    settings: Mapping[str, object] | None = None,
    scale: str = "even",
    label: str | Sequence[str] | None = None,
    regions: int | None = None,
    group: str | bool | None = None,
    seed: int = 0,
) -> MapStudy:
    """What `protolearn map` does.

    Parameters
    ----------
    source, settings, scale, label, seed
        As in `cluster_study`.
    method : {"som", "gtm"}
    regions : int, optional
        Into how many the map is cut; by default that is chosen.

    Returns
    -------
    study : MapStudy
    """
    repeat = partial(
        map_study, **{name: value for name, value in locals().items() if name != "source"}
    )
    if regions is not None:
        check_count("--regions", regions)
    distance = build(method, MAPS, settings := settings or {}).distance
    data, known_labels, sample = prepared(source, label, group, seed, distance)
    if data.is_matrix:
        settings = {**settings, "distance": PRECOMPUTED}
    estimator = build(
        method, MAPS, settings, random_state=seed, scale=scaling(data, scale, distance)
    )
    (assigned, counts), X, choice = fit_and_assign(estimator, data), data.coded, None
    if regions is None:
        rows, measure = compared_rows(data, distance)
        choice = choose_k(
            rows, _MOST_REGIONS, distance=measure, scale=estimator.scale, random_state=seed
        )
        regions = choice.k
    W = estimator.prototypes_ @ coordinates(X.array) if data.is_matrix else estimator.codebook_.W
    found = regions_of(estimator, W, regions)
    known = next((known_label for known_label in known_labels if known_label.has_classes), None)
    labels = majority(assigned[known.rows], known.labels, len(found)) if known else None
    return MapStudy(
        repeat=repeat,
        data=data,
        model=TableModel(data.schema, estimator, tuple(data.source.options.missing), labels, found),
        assigned=assigned,
        counts=counts,
        known_labels=known_labels,
        regions=found,
        group=sample,
        choice=choice,
        quantization_error=estimator.quantization_error(X),
        topographic_error=estimator.topographic_error(X),
    )
