"""A classical model's cost, error and AUC at each step of its training."""

from dataclasses import dataclass

import numpy as np

from ...columns.coded import Coded
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.chunks.threads import in_order
from ...fitting.splits import Split
from ...lvq.gradient import GradientLVQ, Stage
from ...targets.class_scores import ranking
from .plan import Plan

_MOST_ROWS, _MOST_CELLS = (
    1000,
    300_000,
)  # that are scored at each step; and of a table that is trained again


def _scores(stage: Stage, rows: Rows, classes: int) -> list[float]:
    distances = stage.codebook.class_distances(rows, classes)
    nearest, second = np.sort(distances, axis=1)[:, :2].T[:, :, None]
    rivals = np.where(distances == nearest, second, nearest)
    margins = (rivals - distances) / (rivals + distances + 1e-300)
    auc = ranking(rows.y, margins, np.ones(len(rows))).value if np.ptp(rows.y) else np.nan
    return [stage.cost(rows), float((distances.argmin(axis=1) != rows.y).mean()), auc]


@dataclass(frozen=True)
class Course:
    """For each of the `measures`, (steps, 2): its mean over the folds for their training rows, and
    for their held-out rows. A run that has stopped keeps its last values."""

    measures: dict[str, Array]

    @classmethod
    def of(cls, plan: Plan) -> "Course | None":
        model, X, y = plan.recipe.estimator, plan.rows.X, plan.rows.truth.y
        if (
            not (isinstance(model, GradientLVQ) and isinstance(X, Coded))
            or X.array.size > _MOST_CELLS
        ):
            return None
        classes, expanded = len(plan.roles.target.classes), X.expanded()

        def run(split: Split) -> Array:
            some = (rows[:: len(rows) // _MOST_ROWS + 1] for rows in split)
            parts = [Rows.of(expanded[rows], y[rows].astype(np.intp)) for rows in some]
            stages = model.stages(X[split.training], y[split.training])
            return np.array([[_scores(stage, rows, classes) for rows in parts] for stage in stages])

        splits = [split for split in plan.splits if len(np.unique(y[split.training])) == classes]
        if not (runs := [found for found in in_order(run, splits, None) if len(found)]):
            return None
        steps = np.arange(max(map(len, runs)))
        means = np.nanmean([found[steps.clip(max=len(found) - 1)] for found in runs], axis=0)
        return cls(dict(zip(("cost", "error", "AUC"), means.transpose(2, 0, 1))))
