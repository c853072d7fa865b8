"""Known labels beside groups that were found without them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit
from sklearn.metrics import adjusted_rand_score

from ...columns.category import Category
from ...columns.number import Number
from ...columns.roles import holds_classes
from ...columns.table import Table
from ...engine import Array
from ...io.options import MOST_CLASSES
from ...runtime.errors import InputError
from ...targets.base import Target
from ...targets.classes import Classes
from ...targets.quantity import Quantity
from ...targets.scores import Score


@dataclass(frozen=True)
class KnownLabel:
    """A column's values `y`, as `Target` has them, in the `rows` that have one."""

    target: Target
    rows: Array
    y: Array

    @classmethod
    def of(cls, table: Table, name: str) -> "KnownLabel":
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
        rows, truth = target.known(table)
        return cls(target, rows, truth.y)

    @property
    def has_classes(self) -> bool:
        return bool(len(self.target.classes))

    @property
    def labels(self) -> Array:
        return self.target.classes[self.y]

    def agreement(self, groups: Array) -> float | None:
        """For classes, the adjusted Rand index: 1 for the same groups, and 0 by chance."""
        return (
            None if not self.has_classes else float(adjusted_rand_score(self.y, groups[self.rows]))
        )

    def within(self, is_member: Array) -> dict[str, Score]:
        """Among some rows: the "mean", or the share of each class that occurs, commonest first."""
        y = self.y[is_member[self.rows]]
        if not len(y):
            return {}
        if not self.has_classes:
            mean = float(y.mean())
            half = stdtrit(len(y) - 1, 0.975) * y.std(ddof=1) / len(y) ** 0.5 if len(y) > 1 else 0
            return {"mean": Score(mean, mean - float(half), mean + float(half), "amount")}
        counts, each = np.bincount(y), np.arange(len(y))
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return {
            str(self.target.classes[c]): Score.of_share(y == c, np.ones(len(y)), each)
            for c in order
        }

    def summary(self, groups: Array, count: int) -> list[dict[str, dict[str, float]]]:
        parts = (self.within(groups == j) for j in range(count))
        return [
            {key: {"value": s.value, "low": s.low, "high": s.high} for key, s in own.items()}
            for own in parts
        ]
