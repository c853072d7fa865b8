"""What the cluster and map studies share: labels that are never trained on, and scaling."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from ..distances import resolve
from ..engine import Array
from ..errors import InputError
from ..tables import TableModel
from ..tables.options import MOST_CLASSES
from ..tables.roles import named_like_labels
from ..validation import check_choice
from .dataset import Dataset, Source
from .models import noting
from .prediction import predictions, results, with_names
from .streaming import check_streams, fit_on_all


@dataclass(frozen=True)
class Unlabelled:
    """A model of `data`, the cluster or unit of each of its rows, and any known `labels`."""

    data: Dataset
    model: TableModel
    assigned: Array
    labels: pl.Series | None

    @property
    def known(self) -> tuple[Array, Array]:
        """The rows that have a label, and their labels."""
        labels = self.labels if self.labels is not None else pl.Series([], dtype=pl.String)
        return np.flatnonzero(
            labels.is_not_null().to_numpy()
        ), labels.drop_nulls().to_numpy().astype(str)

    def summary(self) -> dict[str, Any]:
        data = self.data
        method = type(self.model.estimator).__name__.lower()
        return {
            "rows": data.total,
            "features": data.features,
            "method": method,
            "left_out": data.schema.left_out,
            "remarks": data.remarks,
        }

    def rows(self) -> Iterator[pl.DataFrame]:
        if self.data.is_sample:
            yield from predictions(self.model, self.data.source, [])
            return
        label = {} if self.labels is None else {"label": self.labels}
        found = results(self.model, self.data.X) | {"prediction": self.assigned}
        yield with_names(self.data.table, self.data.schema, label | found)


def prepared(source: Any, label: str | None, seed: int) -> tuple[Dataset, pl.Series | None]:
    """The data without the `label` column. A column named like labels is taken as that."""
    source = Source.of(source).keeping_text(label)
    table, matrix, total = source.read(seed)
    if matrix is not None:
        raise InputError("This command takes tables; for svmlight data, use KMeans from Python.")
    spoken_for = {table[name].name for name in (*source.use, *source.ignore)}
    named = [
        c.name for c in table.columns if named_like_labels(c.name) and c.name not in spoken_for
    ]
    named = [
        name for name in named if table[name].labels.n_unique() <= min(MOST_CLASSES, len(table) / 2)
    ]
    name = table[label].name if label else next(reversed(named), None)
    data = Dataset.of(source, table, None, total, [name])
    if data.is_sample:
        data.remarks.append(
            f"The figures use a random {len(table):,} of the {total:,} rows; the model learns "
            "from all."
        )
    if name is None:
        return data, None
    if table[name].labels.n_unique() > MOST_CLASSES:
        raise InputError(
            f'Column "{name}" has more than {MOST_CLASSES:,} values, so they are no labels.'
        )
    data.remarks.insert(
        0, f'"{name}" was not trained on, only compared{"" if label else "; --use trains on it"}.'
    )
    return data, table[name].labels.alias(name)


def scaling(data: Dataset, scale: str, distance: Any) -> bool:
    """Whether to standardise; a remark says what was done."""
    check_choice("--scale", scale, ("standard", "none"))
    if not resolve(distance).scale_columns:
        data.remarks.append(
            f"Columns were not scaled, as the {distance} distance takes them to share a unit."
        )
        return False
    data.remarks.append(
        "Every column was standardised, so that its unit does not count. That can hide groups "
        "as well "
        "as reveal them: if the columns share a unit, try --scale none."
        if scale == "standard"
        else (
            "Columns were not scaled, so those with the widest spread count most; --scale "
            "standard evens them."
        )
    )
    return scale == "standard"


def fit_and_assign(estimator: Any, data: Dataset) -> Array:
    check_streams(estimator, data)
    with noting(data.remarks):
        if not data.source.streams:
            return estimator.fit(data.X).labels_
        fit_on_all(estimator, data)
    return estimator.predict(data.X)
