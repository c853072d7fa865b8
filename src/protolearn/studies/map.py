"""A two-dimensional map of a table, with its regions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from ..cluster.groups.search import check_group_count
from ..engine import Array
from ..maps.base import majority
from ..maps.regions import AUTO
from ..names import MAPS
from ..store.table_model import TableModel
from .data.known_labels import first_with_classes
from .data.source import Data
from .estimators import build
from .unlabelled import Unlabelled
from .unlabelled_rows import fit_and_assign, prepared, scaling


@dataclass(frozen=True, kw_only=True)
class MapStudy(Unlabelled):
    """What `map_study` found."""

    quantization_error: float
    topographic_error: float
    noun: ClassVar = "region"

    @property
    def regions(self) -> Array:
        """Of each unit."""
        return self.model.estimator.regions_

    def _groups_of(self, assigned: Array) -> Array:
        return self.regions[assigned]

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
        }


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
    source, settings, scale, label, group, seed
        As in `cluster_study`.
    method : {"som", "gtm"}
        A self-organising map, or a generative topographic mapping.
    regions : int, optional
        Into how many the map is cut; by default that is chosen.

    Returns
    -------
    study : MapStudy
        The map, its regions, and each row's unit.
    """
    repeat = partial(
        map_study,
        method=method,
        settings=settings,
        scale=scale,
        label=label,
        regions=regions,
        group=group,
        seed=seed,
    )
    check_group_count("--regions", regions)
    settings = settings or {}
    is_learned = settings.get("distance") == AUTO
    distance = "euclidean" if is_learned else build(method, MAPS, settings).distance
    data, known_labels, sample = prepared(source, label, group, seed, distance)
    settings = {**settings, **data.inputs.distance_settings}
    given = {"random_state": seed, "distance": AUTO, "n_regions": regions}
    estimator = build(method, MAPS, settings, scale=scaling(data, scale, distance), **given)
    assigned, counts, tally = fit_and_assign(estimator, data, data.inputs.order())
    known = first_with_classes(known_labels)
    labels = majority(assigned[known.rows], known.labels, len(counts)) if known else None
    return MapStudy(
        repeat=repeat,
        data=data,
        model=TableModel(data.schema, estimator, tuple(data.source.options.missing), labels),
        assigned=assigned,
        counts=counts,
        tally=tally,
        known_labels=known_labels,
        group=sample,
        findings=estimator.findings_,
        is_chosen=estimator.n_regions is None,
        quantization_error=estimator.quantization_error(data.coded),
        topographic_error=estimator.topographic_error(data.coded),
    )
