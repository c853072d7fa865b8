"""The default classifier."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from ..columns.kinds.shared.anonymity import support
from ..columns.lowering import ProgramCells
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.base_classifier import Classifier
from ..fitting.checks import Label, Seed, check_number, fitting
from ..fitting.class_weights import ClassWeight
from ..fitting.contracts import positive_label
from ..fitting.decisions import HeldOut
from ..fitting.explanation import ClassExplanation
from ..fitting.inputs import Tabular, new_rows
from ..fitting.labels import class_index, positive_index
from ..fitting.lowering import Lowered, Request, class_outputs, decision, is_of_class
from ..fitting.named import Named
from ..program import formulas
from ..program.operations import Node, Output
from ..runtime.errors import InputError
from ..runtime.privacy import FEWEST_ROWS
from ..targets.objectives import LogLoss
from .default_model import DefaultModel
from .explain.points_table import Line
from .inputs.directions import directions_of
from .learning import as_repeats
from .model.lowering import LoweredPredictor
from .model.predictor import NearestPredictor, log_sum, softmax
from .model.terms import Design
from .search.job import Found

_CHECKED = 10_000  # rows, which give a coverage to half a percent
_NEVER = -1e300  # the nearness of a prototype that is not to serve a row


class AutoLVQ(DefaultModel, Classifier):
    """A soft nearest-prototype classifier that learns a scale for each column, and its own size.

    Prototype k takes the share softmax(b − d)_k of a row, and a class's probability is the sum of
    its prototypes' shares (Seo and Obermayer, 2003). Models with one, a few and many prototypes a
    class are compared on inner folds; a larger one must be clearly better to be taken.

    Parameters
    ----------
    form : {"auto", "nearest", "additive", "local"}, default="auto"
        The answer is that of the nearest prototype; or a sum of one effect for each column; or it
        comes from several local models. "auto" takes the simplest form that is as good.
    max_prototypes : int, default=48
        The most prototypes for a class. Below 16, there are no landmarks either.
    max_landmarks : int, default=290
        The most landmarks: finer cases, each the mean of five similar rows, that correct the
        answer near them. They are used only where that lowers the loss by much, and prototypes and
        landmarks together never pass 300.
    max_columns : int, optional
        Use at most this many columns.
    monotone : dict, optional
        For two classes, 1 or -1 by column: the positive class's probability never falls, or never
        rises, with that column.
    positive : label, optional
        The positive one of two classes; by default the rarer.
    anonymous : bool, default=False
        Whether all that the model stores must rest on at least five rows, or subjects.
    tolerance : float, default=0.5
        By how many standard errors a larger model must beat a smaller.
    time_limit : float, optional
        Seconds. The search tries no larger model that would pass them; the simplest is always
        fitted. The result then depends on the machine.
    class_weight : "balanced" or dict, optional
        A weight for the rows of each class.
    random_state : int or Generator, default=0
        Seeds the descent.
    n_jobs : int, optional
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    classes_, order_ : ndarray
        The classes, sorted; and from the lowest to the highest, or None if `y` has no order.
    prototypes_, prototype_labels_, prototype_shares_ : ndarray
        Each prototype in the user's units, its class, and the share of the rows that it serves.
    relevances_ : ndarray
        Each column's share of the log loss that shuffling it would add; they sum to 1.
    form_ : str
        The form that was taken.
    trials_, chosen_ : Trial
        The models that were tried, and the one taken.
    history_ : ndarray
        The training cost, as it fell.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = AutoLVQ().fit(X, y)
    >>> model.prototype_table()["class"].tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        *,
        form: str = "auto",
        max_prototypes: int = 48,
        max_landmarks: int = 290,
        max_columns: int | None = None,
        monotone: Mapping[str | int, int] | None = None,
        positive: Label | None = None,
        anonymous: bool = False,
        tolerance: float = 0.5,
        time_limit: float | None = None,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.form = form
        self.max_prototypes = max_prototypes
        self.max_landmarks = max_landmarks
        self.max_columns = max_columns
        self.monotone = monotone
        self.positive = positive
        self.anonymous = anonymous
        self.tolerance = tolerance
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Tabular,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> Self:
        """Learn from rows and their classes.

        Parameters
        ----------
        X : data frame or array
            It may have categories, dates, text and gaps.
        y : array-like
        sample_weight : array-like, optional
            A weight of 2 counts as the row twice.
        groups : array-like, optional
            Each row's subject. The inner folds keep a subject's rows together.
        time : array-like, optional
            Each row's date, or a number that rises with it. The inner folds then look forward only.
        """
        with fitting(self):
            self._forget_decisions()
            rows = self._training_rows(X, y, sample_weight, groups, time)
            self._fit(self._anonymised(X, rows))
        return self

    def _arranged(self, rows: Rows) -> Rows:
        return as_repeats(super()._arranged(rows))

    def _fit(self, rows: Rows) -> None:
        n_classes = len(self.classes_)
        directions = directions_of(self.monotone, self.columns_)
        if directions.any() and n_classes != 2:
            raise InputError(f"A direction needs two classes or a number; there are {n_classes}.")
        if n_classes == 2 or self.positive is not None:
            positive = positive_index(self.classes_, self.class_shares_, self.positive)
            self.positive_ = self.classes_[positive]
            if positive == 0:  # the search takes directions to be those of the last class
                directions = -directions
        if self.anonymous and support(rows.y, rows.groups, n_classes).min() < FEWEST_ROWS:
            raise InputError(
                f"An anonymous model needs {FEWEST_ROWS} rows or subjects of each class."
            )
        found = self._search(rows, directions, [LogLoss(n_classes)])
        self._note_held_out(found, rows)

    def _note_held_out(self, found: Found, rows: Rows) -> None:
        """The probabilities that sets and thresholds rest on."""
        # Sets and thresholds are for new subjects, if those were named as groups.
        best = found.new if found.new and rows.groups is not None else found.best
        self._hold(softmax(best.answers), best.held.y, best.held.weight)
        # The folds' probabilities are not the final model's. Where those come in steps, a floor
        # just above a step would lose all its rows, so the model's own rows must reach it too.
        own = rows.sample(_CHECKED)
        reached = HeldOut.of(self._probabilities(own), own.y, own.weight, self.anonymous)
        self.held_out_ = self.held_out_.held_below(reached)

    def _scores(self, rows: Rows) -> Array:
        return self._model.outputs(rows)

    def _adjust(self, gain: float, offsets: Array) -> None:
        self.predictor_ = self.predictor_.rescaled(gain, offsets)

    def with_prevalence(self, prevalence: float) -> Self:
        """The model for a population in which the positive class has this share.

        Returns
        -------
        model : AutoLVQ
            A new model, whose log odds differ from this one's by a constant.
        """
        check_number("prevalence", prevalence, 0, 1, strict=True)
        positive = positive_index(self.classes_, self.class_shares_, positive_label(self))
        shares = np.where(np.arange(2) == positive, prevalence, 1 - prevalence)
        offsets = np.log(shares / self.class_shares_)
        shifts = offsets - offsets[::-1]  # of each class's log odds
        held_out = tuple(
            expit(logit(probabilities) + shift)
            for probabilities, shift in zip(self.held_out_.probabilities, shifts)
        )
        model = copy(self)
        model.predictor_ = self.predictor_.rescaled(1.0, offsets)
        model.class_shares_ = shares
        model.held_out_ = HeldOut(held_out)
        model.prevalence_ = prevalence
        model._place_threshold()
        return model

    def _note_shares(self, rows: Rows) -> None:
        """Class weights change what is learned, but not how many rows there are."""
        factors = self._as_numbered(self.class_shares_)[rows.y] / rows.class_weights[rows.y]
        super()._note_shares(replace(rows, weight=rows.weight * factors))

    @property
    def prototype_labels_(self) -> Array:
        return self.numbered_classes_[self.predictor_.labels]

    def _outcomes(self) -> dict[str, Array]:
        return {"class": self.prototype_labels_}

    def _probabilities(self, rows: Rows) -> Array:
        return self._model.map(rows, lambda design: softmax(self.predictor_.outputs(design)))

    def _decide(self, rows: Rows) -> Array:
        return self._decisions(self._probabilities(rows))

    def _nearest(self, design: Design) -> Array:
        decided = self._decisions(softmax(self.predictor_.outputs(design)))
        return self.predictor_.serving(design, decided)

    def points_lines(self, at: Sequence[float] = ()) -> list[Line]:
        """The lines of `points_table`."""
        tabulation = self._tabulation()
        classes = [str(label) for label in self.numbered_classes_]
        if len(classes) > 2:
            return tabulation.of_many_classes(classes)
        return tabulation.of_two_classes(classes, class_index(self.classes_, self.positive_))

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered:
        """The model as a program, which `export` writes in other languages."""
        row = LoweredPredictor(self.predictor_, self.inputs_, cells)
        probabilities = formulas.softmax(row.outputs)
        decided = decision(self, probabilities).named("class")
        nearest = self._lowered_nearest(row, decided)
        outputs = class_outputs(self, probabilities, decided, nearest, request.coverage)
        return Lowered(outputs, [Output("scores", row.outputs), *self._lowered_notes(cells)])

    def _lowered_nearest(self, row: LoweredPredictor, decided: Node) -> Node:
        """`_nearest`, as part of a program."""
        labels = self.predictor_.labels
        if isinstance(self.predictor_, NearestPredictor):
            return row.nearest
        if len(labels) == len(self.classes_):
            return decided
        is_rival = 1 - is_of_class(decided, labels, len(self.classes_))
        return formulas.first_highest(formulas.select(is_rival, _NEVER, row.nearness))

    def explain(
        self, X: Tabular, against: str = "average", toward: Label | None = None
    ) -> ClassExplanation:
        """Split each row's log odds exactly over its columns.

        Parameters
        ----------
        X : data frame or array
        against : {"average", "prototype"}, default="average"
            What the answer starts from: typical rows, or the case of the row's prototype.
        toward : label, optional
            Explain the log odds of this class against all others, so that shares can be averaged
            over rows.

        Returns
        -------
        explanation : ClassExplanation
            `base` + `margin` is the log odds: by default, of the predicted class against the
            runner-up. `base` is that of the start. `shares`, (rows, columns of `X`), are Shapley
            values, and sum to `margin`.
        """
        rows = new_rows(self, X)
        predictor = self.predictor_
        shapley = self.shapley_
        asked = None if toward is None else class_index(self.numbered_classes_, toward)
        if asked is not None and len(self.classes_) > 2:
            shapley = replace(shapley, is_linear=False)
        split = self._splitting(against, shapley)

        def explained(design: Design) -> tuple[Array, ...]:
            outputs = predictor.outputs(design)
            first = self._decisions(softmax(outputs))
            is_first = first[:, None] == np.arange(len(self.classes_))
            second = np.where(is_first, -np.inf, outputs).argmax(axis=1)
            if asked is None:
                is_second = second[:, None] == np.arange(len(self.classes_))
                answer = partial(_contrasted, (is_first.astype(float) - is_second).T)
            else:
                answer = partial(_log_odds, asked)
            base, shares = split(design, answer)
            nearest = predictor.serving(design, first)
            runner_up = predictor.serving(design, second)
            return first, nearest, runner_up, shares, base

        first, nearest, runner_up, shares, base = self._model.map(rows, explained)
        names = Named.of(self.columns_.names, X)
        margin = shares.sum(axis=1)
        return ClassExplanation(
            self.numbered_classes_[first], nearest, base, shares, names, runner_up, margin
        )


def _contrasted(contrast: Array, scores: Array, rows: slice) -> Array:
    """`scores` are (classes, ..., rows), and each row has its own `contrast` of the classes."""
    return np.einsum("c...n,cn->...n", scores, contrast[:, rows])


def _log_odds(number: int, scores: Array, rows: slice) -> Array:
    """Of one class against all others."""
    return scores[number] - log_sum(np.delete(scores, number, axis=0))
