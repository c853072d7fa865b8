"""Classifiers that decide by the nearest prototype."""

import copy
import warnings
from typing import Self

import numpy as np

from ..columns.lowering import ProgramCells
from ..distances.learnable import weights_of
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..program.formulas import first_highest, highest, softmax
from ..program.operations import Output, joined
from .base_classifier import Classifier
from .calibration import Calibration
from .checks import Label
from .codebook import Codebook, nearest_among
from .explanation import ClassExplanation
from .inputs import Tabular, columns_in, new_rows
from .labels import class_index
from .lowering import Lowered, Request, class_outputs, decision
from .named import Named
from .scant_rows import lowered_lack
from .splits import inner_folds

_CALIBRATION_ROWS = 3000  # of each fold; plenty for the two parameters of a calibration
_LEAST_SCORE = -1e4  # of a class without a prototype; finite, so that it can be recalibrated
_ROWS_FOR_A_PARAMETER = 20  # with as many, the training rows hardly flatter the model
_LOCAL_FREEDOM = 3  # local matrices fit more noise, so their parameters count this many times
_MOST_REFITTED = 20_000  # rows, which bounds the time of the further fits
_FOLDS = 3  # few, as each is one more fit


class NearestPrototype(Classifier):
    """Gives a row the class of its nearest prototype. Subclasses say how to `_learn` those."""

    history_: Array

    def _learn(self, rows: Rows) -> tuple[Codebook, list[float]]:
        """Prototypes for `rows`, and the cost before and after each iteration."""
        raise NotImplementedError

    def _fit(self, rows: Rows) -> None:
        self._adopt(*self._learn(rows))
        self._calibrate(*self._unseen_distances(rows))
        if message := self._short_class(rows):
            warnings.warn(message, stacklevel=3)

    def _short_class(self, rows: Rows) -> str | None:
        """Words on the first class that has more prototypes than rows."""
        placed = np.bincount(self.codebook_.labels)
        have = np.bincount(rows.y)
        for label, prototypes, distinct in zip(self.numbered_classes_, placed, have):
            if prototypes > distinct:
                return (
                    f'Class "{label}" has {prototypes} prototypes for only {distinct} distinct '
                    "rows."
                )
        return None

    def _adopt(self, codebook: Codebook, history: list[float]) -> None:
        self.codebook_ = codebook
        self.history_ = np.array(history)
        self.n_iter_ = max(len(history) - 1, 1)

    def _calibration(self, D: Array, y: Array, weight: Array) -> Calibration:
        return Calibration.of(D, y, weight)

    def _calibrate(self, D: Array, y: Array, weight: Array) -> None:
        self.calibration_ = self._calibration(D, y, weight)
        self.reach_ = self.calibration_.reach
        self._hold(self.calibration_.probabilities(D), y, weight)

    def _coordinates_in_use(self) -> int:
        return self.codebook_.W.shape[1]

    def _fold_model(self) -> Self:
        """A copy that may learn from other rows."""
        return copy.copy(self)

    def _is_flattered_by(self, rows: Rows) -> bool:
        """Whether the training `rows` are few for the parameters, or not independent."""
        book = self.codebook_
        parameters = self._coordinates_in_use() * np.bincount(book.labels).max()
        if weights_of(book.space.distance).ndim == 3:
            parameters *= _LOCAL_FREEDOM
        enough = min(_ROWS_FOR_A_PARAMETER * parameters, _MOST_REFITTED)
        return len(rows) < enough or rows.groups is not None

    def _unseen_distances(self, rows: Rows) -> tuple[Array, Array, Array]:
        """Class distances, classes and weights of rows, as new rows would have them.

        Where there are few rows for the parameters, the training rows flatter the model, and
        three more fits supply held-out ones.
        """
        trials: list[tuple[Codebook, Rows]] = []
        if self._is_flattered_by(rows):
            rows = rows.sample(_MOST_REFITTED)
            for training, held in inner_folds(rows.X, rows.y, rows.groups, _FOLDS):
                book, _ = self._fold_model()._learn(rows.take(training))
                trials.append((book, rows.take(held)))
        if not trials:
            trials = [(self.codebook_, rows)]
        parts = []
        for book, tried in trials:
            sample = tried.sample(_CALIBRATION_ROWS)
            distances = book.class_distances(sample, len(self.classes_))
            parts.append((distances, sample.y, sample.weight))
        D, y, weight = map(np.concatenate, zip(*parts))
        # A sample's weights stand for all rows, but it is only as much evidence as it has rows.
        return D, y, weight * min(1, len(y) / min(len(rows), weight.sum()))

    def _decide(self, rows: Rows) -> Array:
        return self.codebook_.labels[self.codebook_.nearest(rows)]

    def _probabilities(self, rows: Rows) -> Array:
        return self.calibration_.probabilities(
            self.codebook_.class_distances(rows, len(self.classes_))
        )

    def _scores(self, rows: Rows) -> Array:
        scores = self.calibration_.scores(self.codebook_.class_distances(rows, len(self.classes_)))
        return np.maximum(scores, _LEAST_SCORE)

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        """The model as a program, which `export` writes in other languages."""
        labels = self.codebook_.labels
        distances = self.codebook_.lowered(cells)
        of_classes = joined(-highest(-distances[labels == c]) for c in range(len(self.classes_)))
        scores = self.calibration_.lowered(of_classes)
        if self.adjustment_:
            scores = self.adjustment_(scores)
        probabilities = softmax(scores)
        nearest = first_highest(-distances)
        outputs = class_outputs(
            self, probabilities, decision(self, probabilities), nearest, request.coverage
        )
        return Lowered(outputs, [Output("scores", scores), lowered_lack(self, cells)])

    def explain(self, X: Tabular, toward: Label | None = None) -> ClassExplanation:
        """Each row's nearest prototype, its runner-up, and each feature's share of the margin.

        Parameters
        ----------
        X : data frame or array
        toward : label, optional
            The class whose margin is split, so that shares can be averaged over rows. By default,
            it is each row's predicted class.

        Returns
        -------
        explanation : ClassExplanation
            `base` + `margin` compares the distances to the nearest prototype of that class and of
            any other, from −1 to 1. `base` is the part of their offsets, and the `shares` of the
            columns sum to `margin`.
        """
        rows = new_rows(self, X)
        book = self.codebook_
        classes = self.numbered_classes_
        asked = None if toward is None else class_index(classes, toward)
        offsets = np.zeros(len(book.W)) if book.offsets is None else book.offsets

        def explain_chunk(X: Array) -> tuple[Array, ...]:
            D = book.pairwise(X.astype(np.float64))
            nearest = D.argmin(axis=1)
            decided = self._named(Rows.of(X, n_jobs=1))
            runner_up = nearest_among(D, book.labels != book.labels[nearest, None])
            is_own = book.labels == (decided[:, None] if asked is None else asked)
            own, other = nearest_among(D, is_own), nearest_among(D, ~is_own)
            to_own, to_other = (book.space.terms(X, book.W, index) for index in (own, other))
            total = (to_own + to_other).sum(axis=1) + offsets[own] + offsets[other]
            total = np.where(total > 0, total, 1)
            base = (offsets[other] - offsets[own]) / total
            return decided, nearest, runner_up, (to_other - to_own) / total[:, None], base

        width = book.space.distance.search.row_cells(book.W) + rows.n_features
        decided, nearest, runner_up, shares, base = rows.map(explain_chunk, width=width)
        shares = columns_in(self).summed(shares)
        names = Named.of(columns_in(self).names, X)
        margin = shares.sum(axis=1)
        return ClassExplanation(classes[decided], nearest, base, shares, names, runner_up, margin)
