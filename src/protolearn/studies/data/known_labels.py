"""Known labels beside groups that were found without them."""

from dataclasses import dataclass

import numpy as np
import sklearn

from ...columns.kinds.category import Category
from ...columns.kinds.number import Number
from ...columns.load.target_column import holds_classes
from ...columns.table import Table
from ...engine import Array
from ...io.options import MOST_CLASSES
from ...runtime.errors import InputError
from ...targets.classes import Classes
from ...targets.quantity import Quantity
from ...targets.scores import Score, half_width
from ...targets.target import Target


@dataclass(frozen=True)
class KnownLabel:
    """A column's values `y`, as `Target` has them, in the `rows` that have one."""

    target: Target
    rows: Array
    y: Array

    @classmethod
    def of(cls, table: Table, name: str, is_anonymous: bool = False) -> "KnownLabel":
        column = table[name]
        if table.kinds[column.name].name == "number" and not holds_classes(table, column):
            target: Target = Quantity(Number(column.name))
        else:
            classes = column.labels.drop_nulls().unique().sort()
            if not 0 < len(classes) <= MOST_CLASSES:
                raise InputError(
                    f'Column "{name}" has {len(classes):,} values; labels have 1 to '
                    f"{MOST_CLASSES:,}."
                )
            target = Classes(Category(column.name, tuple(classes)))
        if is_anonymous:
            target = target.anonymous(table, None)
        rows, truth = target.reader.known(table)
        if is_anonymous:
            truth = target.reader.public(truth, None)
        return cls(target, rows, truth.y)

    @property
    def has_classes(self) -> bool:
        return bool(len(self.target.classes))

    @property
    def labels(self) -> Array:
        return self.target.classes[self.y]

    def agreement(self, groups: Array) -> float | None:
        """For classes, the adjusted Rand index: 1 for the same groups, and 0 by chance."""
        if not self.has_classes:
            return None
        return float(sklearn.metrics.adjusted_rand_score(self.y, groups[self.rows]))

    def within(self, is_member: Array, units: Array | None = None) -> dict[str, Score]:
        """The mean, or each class's share, among some rows. Rows of one of the `units` count as
        dependent."""
        rows = is_member[self.rows]
        y = self.y[rows]
        if not len(y):
            return {}
        subjects = np.arange(len(y)) if units is None else units[self.rows][rows]
        subjects = np.unique(subjects, return_inverse=True)[1]
        if not self.has_classes:
            mean = float(y.mean())
            half = half_width((y - mean) / len(y), subjects)
            return {"mean": Score(mean, mean - half, mean + half, "amount")}
        counts = np.bincount(y)
        commonest_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return {
            str(self.target.classes[label]): Score.of_share(y == label, np.ones(len(y)), subjects)
            for label in commonest_first
        }

    def summary(
        self, groups: Array, count: int, units: Array | None
    ) -> list[dict[str, dict[str, float]]]:
        parts = (self.within(groups == j, units) for j in range(count))
        return [{key: score.summary() for key, score in part.items()} for part in parts]


def first_with_classes(labels: list[KnownLabel]) -> KnownLabel | None:
    return next((label for label in labels if label.has_classes), None)
