"""A classical model's cost, error and AUC at each step of its training."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from ...columns.coded import Coded
from ...engine import Array
from ...engine.chunks.rows import Chunk
from ...engine.ranks import ranks_of
from ...engine.thinning import thinned
from ...fitting.codebook import by_class
from ...lvq.gradient import GradientLVQ
from ...lvq.snapshots import Stage

# Each part of the rows is scored at every step, so only some of it is.
_MOST_SCORES = 6000  # rows times classes, whose distances are kept for each step
_MOST_ROWS = 1000  # enough for a smooth curve; more only cost time
_FEWEST_ROWS = 300  # however many the classes, as fewer would give a ragged curve


@dataclass
class Recorder:
    """Scores each stage of one run as its `model` trains. `parts` are its training rows and its
    held-out ones, each with their labels."""

    model: GradientLVQ
    parts: Sequence[tuple[Coded, Array]]
    _chunks: list[Chunk] = field(default_factory=list)
    _costs: list[list[float]] = field(default_factory=list)
    _distances: list[list[Array]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self._costs)

    def clear(self) -> None:
        self._chunks = []
        self._costs = []
        self._distances = []

    def _embedded(self, stage: Stage, X: Coded, labels: Array) -> Chunk:
        """Some of the rows, of the classes that this run knows."""
        classes = self.model.numbered_classes_
        most = np.clip(_MOST_SCORES // len(classes), _FEWEST_ROWS, _MOST_ROWS)
        known = np.flatnonzero(np.isin(labels, classes[stage.codebook.labels]))
        rows = thinned(known, most)
        y = (labels[rows, None] == classes).argmax(axis=1)
        Z = stage.codebook.space.forward(np.ascontiguousarray(X[rows].expanded(), float))
        return Chunk(Z, y, np.ones(len(y)))

    def append(self, stage: Stage) -> None:
        if not self._chunks:
            self._chunks = [self._embedded(stage, *part) for part in self.parts]
        if not all(len(chunk.y) for chunk in self._chunks):
            return
        book = stage.codebook
        costs = []
        distances = []
        for chunk in self._chunks:
            D = book.from_embedded(chunk.X)
            distances.append(by_class(D, book.labels, len(self.model.classes_)))
            costs.append(stage.rule.pull(D, chunk, book.labels)[0] / len(chunk.y))
        self._costs.append(costs)
        self._distances.append(distances)

    def run(self) -> Array:
        """(steps, parts, measures)."""
        if not len(self):
            return np.empty((0, len(self.parts), len(Course.NAMES)))
        measures = []
        for part, chunk in enumerate(self._chunks):
            D = np.array([distances[part] for distances in self._distances])
            errors = (D.argmin(axis=2) != chunk.y).mean(axis=1)
            measures.append([np.array(self._costs)[:, part], errors, _areas(D, chunk.y)])
        return np.transpose(measures, (2, 0, 1))


def _areas(D: Array, y: Array) -> Array:
    """For each step of `D` (steps, rows, classes), the mean AUC of each class against the rest."""
    if not np.ptp(y):
        return np.full(len(D), np.nan)
    ascending = np.sort(D, axis=2)
    nearest, second = ascending[:, :, :1], ascending[:, :, 1:2]
    rivals = np.where(nearest == D, second, nearest)
    areas = []
    for label in np.unique(y):
        is_member = y == label
        own, rival = D[..., label], rivals[..., label]
        margins = (rival - own) / (rival + own + 1e-300)
        mean_rank = ranks_of(margins, axis=1)[:, is_member].mean(axis=1)
        areas.append((mean_rank - (is_member.sum() + 1) / 2) / (~is_member).sum())
    return np.mean(areas, axis=0)


@dataclass(frozen=True)
class Course:
    """For each of the `measures`, (steps, 2): its mean over all `runs` for their training rows, and
    for their held-out rows. A run that has stopped keeps its last values."""

    NAMES: ClassVar = "cost", "error", "AUC"

    measures: dict[str, Array]
    runs: int

    @classmethod
    def of(cls, runs: Sequence[Array]) -> "Course | None":
        runs = [run for run in runs if len(run)]
        if not runs:
            return None
        steps = np.arange(max(map(len, runs)))
        # Held-out rows of one class have no AUC.
        each = np.ma.masked_invalid([run[steps.clip(max=len(run) - 1)] for run in runs])
        means = each.mean(axis=0).filled(np.nan)
        return cls(dict(zip(cls.NAMES, means.transpose(2, 0, 1))), len(runs))
