"""What the cluster and map studies share: labels that are never trained on, and scaling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ...columns.coded import Coded
from ...columns.roles import named_like_labels
from ...distances.base import Distance
from ...distances.lookup import resolve
from ...distances.scaler import Scaler
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...fitting.checks import check_choice
from ...fitting.contracts import Geometry, offers
from ...fitting.table_model import TableModel
from ...insight.profiles import Profiles
from ...runtime.errors import InputError
from . import remarks
from .dataset import Dataset
from .known_labels import KnownLabel
from .models import noting
from .results import Results, group_columns, label_columns, with_names
from .source import Data, Source
from .streaming import check_streams, coded_blocks, on_disk
from .study import Study

SCALES: dict[str, bool | str] = {"even": "even", "standard": True, "none": False}
_TYPICAL = 3  # rows of each group
_SEARCHED_CELLS = 2**23  # for those


@dataclass(frozen=True, kw_only=True)
class Unlabelled(Study):
    """A model of `data`; the cluster or unit that each of its rows is `assigned` to; and how many
    of all rows, sampled or not, each has in `counts`."""

    data: Dataset
    model: TableModel
    assigned: Array
    counts: Array
    known_labels: list[KnownLabel]

    @property
    def groups(self) -> Array:
        """Each row's cluster or region."""
        return self.assigned

    @property
    def sizes(self) -> Array:
        """Of the clusters or regions, in all rows."""
        return self.counts

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles.of(self.data.coded, self.groups, len(self.sizes))

    @property
    def classes(self) -> KnownLabel | None:
        """The first of the known_labels that is classes."""
        return next((own for own in self.known_labels if own.has_classes), None)

    @cached_property
    def typical_rows(self) -> list[Array]:
        """For each group, the rows nearest to the mean of its rows, as the model scales them."""
        table, model = self.data.coded, self.model.estimator
        step = len(table) * int(table.columns.edges[-1]) // _SEARCHED_CELLS + 1
        rows = np.arange(0, len(table), step)
        X = table[rows].expanded()
        space = model.codebook_.space if offers(model, Geometry) else Scaler.of(Rows.of(X))
        Z, typical = space.forward(X), []
        for j in range(len(self.sizes)):
            own = np.ma.masked_invalid(Z[self.groups[rows] == j])
            # A gap counts as a usual difference, or the emptiest rows would be the most typical.
            squares = (own - own.mean(axis=0)) ** 2
            apart = np.where(own.mask, squares.mean(axis=0).filled(0) * 2, squares.data).sum(axis=1)
            typical.append(
                rows[self.groups[rows] == j][np.argsort(apart, kind="stable")[:_TYPICAL]]
            )
        return typical

    def summary(self) -> dict[str, object]:
        data, count = self.data, len(self.sizes)
        return {
            "rows": data.total,
            "features": data.features,
            "method": type(self.model.estimator).__name__.lower(),
            "sizes": self.sizes.tolist(),
            "labels": {
                own.target.name: own.summary(self.groups, count) for own in self.known_labels
            },
            "left_out": data.schema.left_out,
            "remarks": data.remarks,
        }

    def _results(self, X: Coded) -> Results:
        found = group_columns(self.model, X)
        return found if self.data.is_sample else found | {"prediction": self.assigned}

    def rows(self) -> Iterator[pl.DataFrame]:
        data, names = self.data, [own.target.name for own in self.known_labels]
        blocks = coded_blocks(data) if data.is_sample else [(data.table, data.coded.array)]
        for table, X in blocks:
            if len(table):
                found = self._results(Coded(X, data.schema.columns))
                yield with_names(table, data.schema, label_columns(table, names) | found)


def prepared(
    source: Data, label: str | Sequence[str] | None, seed: int
) -> tuple[Dataset, list[KnownLabel]]:
    """The data without the `label` columns. By default, one named like labels is taken as that."""
    given = [label] if isinstance(label, str) else list(label or ())
    source = Source.of(source).keeping_text(*given)
    reading = source.read(seed)
    if reading.matrix is not None or source.sequence:
        raise InputError("This command takes tables; for svmlight data, use KMeans from Python.")
    table = reading.table
    spoken_for = {table[name].name for name in (*source.use, *source.ignore)}
    named = [n for n in table.names if named_like_labels(n) and n not in spoken_for]
    named = [name for name in named if not table.kinds[name].reason][-1:]
    names = list(dict.fromkeys(table[name].name for name in given)) or named
    data = Dataset.of(source, reading, names, plain_only=True)
    if data.is_sample:
        data.remarks.append(remarks.on_drawn_sample(len(data.table), data.total))
    if names:
        data.remarks.insert(0, remarks.on_known_labels(names, bool(given)))
    return data, [KnownLabel.of(data.table, name) for name in names]


def scaling(data: Dataset, scale: str, distance: str | Distance) -> bool | str:
    """The estimators' `scale`; a remark says what it does."""
    check_choice("--scale", scale, SCALES)
    if not resolve(distance).scale_columns:
        data.remarks.append(remarks.on_shared_unit(distance))
        return False
    data.remarks.append(remarks.on_scaling(bool(SCALES[scale])))
    return SCALES[scale]


def fit_and_assign(estimator: BaseEstimator, data: Dataset) -> tuple[Array, Array]:
    """The cluster or unit of each row in memory, and the count of all rows in each."""
    check_streams(estimator, data)
    with noting(data.remarks):
        if not data.source.streams:
            assigned = everyone = estimator.fit(data.coded).labels_
        else:
            with on_disk(data, (X for _, X in coded_blocks(data)), data.schema.columns) as rows:
                everyone = estimator.fit(rows).pop_labels()
            assigned = estimator.predict(data.coded)
    return assigned, np.bincount(everyone, minlength=len(estimator.prototypes_))
