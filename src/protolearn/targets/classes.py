"""A target of classes, with or without an order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ..columns.cells.column import Column
from ..columns.cells.spelling import positions
from ..columns.kinds.category import Category
from ..columns.load.target_column import check_classes
from ..columns.table import Table
from ..engine import Array
from ..fitting.class_weights import at_prevalence
from ..fitting.contracts import Probabilities, Sets, offers
from ..fitting.input_kinds import Features
from ..fitting.labels import positive_index
from ..io.options import MOST_CLASSES
from ..names import MODELS
from ..runtime.errors import InputError
from ..runtime.wording import counted_as, listed
from .answers import Answers
from .class_scores import ClassScores, ranking
from .modeller import DECIMALS, Modeller, latest_of
from .risks import Risks
from .scorer import Scorer
from .scores import Performance, Scores
from .target import Target
from .truth import Truth, TruthReader

_MOST_SINGLED_OUT = 20  # classes that each get a column, or a line; a wider table helps nobody
_OTHERS = "(other classes)"  # the one class of all new labels, where those may not be named


def _commonest(y: Array) -> Array:
    return np.argsort(-np.bincount(y), kind="stable")[:_MOST_SINGLED_OUT]


@dataclass(frozen=True)
class ClassReader(TruthReader):
    """Its values are the indices of the classes."""

    prevalence: tuple[int, float] | None

    def unweighted(self, table: Table) -> Truth:
        truth = super().unweighted(table)
        levels = self.feature.levels
        if levels[-1] != _OTHERS:
            return truth
        is_other = np.isnan(truth.y) & self.cells(table).is_not_null().to_numpy()
        return truth._replace(y=np.where(is_other, len(levels) - 1, truth.y))

    def known(self, table: Table) -> tuple[Array, Truth]:
        rows, truth = super().known(table)
        truth = truth._replace(y=truth.y.astype(np.int16))
        if self.prevalence is None or not len(rows):
            return rows, truth
        positive, share = self.prevalence
        weights = at_prevalence(truth.weight, truth.y == positive, share)
        return rows, truth._replace(weights=weights / weights.mean())

    def cells(self, table: Table) -> pl.Series:
        return table[self.feature.name].labels

    def public(self, truth: Truth, units: Array | None) -> Truth:
        return truth

    def outcome_groups(self, truth: Truth) -> dict[str, Array]:
        if len(self.feature.levels) > _MOST_SINGLED_OUT:
            return {}
        return {label: truth.y == index for index, label in enumerate(self.feature.levels)}

    def events(self, truth: Truth) -> int:
        _, counts = np.unique(truth.y, return_counts=True)
        return int(counts.min())


@dataclass(frozen=True)
class ClassModeller(Modeller):
    classes: tuple[str, ...]
    is_ordered: bool

    def association(self, truth: Truth) -> Array:
        return (truth.y[:, None] == _commonest(truth.y)).astype(float)

    def fit_arguments(self, truth: Truth) -> dict[str, object]:
        """Both types are small, and an Enum has an order."""
        names = list(self.classes)
        dtype = pl.Enum(names) if self.is_ordered else pl.Categorical()
        return {"y": pl.Series(names, dtype=dtype).gather(truth.y)}

    def _indices_of(self, labels: Array) -> Array:
        return np.array(positions([str(label) for label in labels], list(self.classes)))

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        """A model may know only some of the classes."""
        known = self._indices_of(model.classes_)
        labels, label_of_row = np.unique(model.predict(X), return_inverse=True)
        predicted = self._indices_of(labels)[label_of_row]
        if not offers(model, Probabilities):
            return Answers(predicted)
        probabilities = np.zeros((len(predicted), len(self.classes)))
        probabilities[:, known] = model.predict_proba(X)
        sets = None
        if coverage and offers(model, Sets) and model.has_held_out:
            sets = np.zeros(probabilities.shape, bool)
            sets[:, known] = model.predict_set(X, coverage)
        return Answers(predicted, probabilities, sets)

    def constant(self, value: float, rows: int) -> Answers:
        sets = np.tile(np.arange(len(self.classes)) == value, (rows, 1))
        return Answers(np.full(rows, value), sets.astype(float), sets)

    def last_level(self, earlier: Truth, later: Truth) -> Array:
        latest = earlier.y[-latest_of(len(earlier.y)) :]
        return np.full(len(later.y), np.bincount(latest).argmax())

    def columns(self, answers: Answers) -> dict[str, Array]:
        classes = np.array(self.classes, str)
        columns = {"prediction": classes[answers.predicted]}
        if answers.probabilities is not None:
            probabilities = answers.probabilities.round(DECIMALS)
            columns["confidence"] = probabilities[np.arange(len(probabilities)), answers.predicted]
            for label, of_class in zip(classes, probabilities.T):
                columns[f"probability_{label}"] = of_class
        if answers.sets is not None:
            sets, set_of_row = np.unique(answers.sets, axis=0, return_inverse=True)
            written = np.array([" | ".join(classes[members]) for members in sets])
            columns["set"] = written[set_of_row]
        return columns


@dataclass(frozen=True)
class ClassScorer(Scorer):
    classes: tuple[str, ...]
    is_ordered: bool

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        scores = ClassScores.of(
            truth.y,
            answers.predicted,
            answers.probabilities,
            groups,
            positive=positive,
            is_ordered=self.is_ordered,
            weight=truth.weights,
        )
        if answers.level is None:
            return scores
        return replace(scores, last_class_rate=truth.mean(answers.level == truth.y))

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        weight = truth.weight
        if answers.probabilities is not None and len(self.classes) == 2 and np.ptp(truth.y):
            return ranking(truth.y, answers.probabilities, weight)
        right = answers.predicted == truth.y
        accuracy = truth.mean(right)
        return Performance("accuracy", accuracy, weight * (right - accuracy) / weight.sum())

    def has_skill(self, scores: Scores, truth: Truth) -> bool:
        """Where rows come in time, it must also beat naming the last known class."""
        assert isinstance(scores, ClassScores)
        last = scores.last_class_rate
        if last is not None and not (last <= scores.majority_rate or scores.accuracy.low > last):
            return False
        present = len(np.unique(truth.y))
        ranks_well = scores.auc is not None and scores.auc.low > 0.5
        return present == 1 or scores.balanced_accuracy.low > 1 / present or ranks_well

    def risks(self, truth: Truth, answers: Answers, positive: int | None) -> dict[str, Risks]:
        if answers.probabilities is None:
            return {}
        indices = np.sort(_commonest(truth.y)).tolist() if positive is None else [positive]
        risks = {}
        for index in indices:
            happened = truth.y == index
            if happened.any() and not happened.all():
                probability = answers.probabilities[:, index]
                risks[f'"{self.classes[index]}"'] = Risks(happened, probability, truth.weight)
        return risks


@dataclass(frozen=True)
class Classes(Target):
    """The levels of its feature are the classes."""

    task: ClassVar = "classes"
    models: ClassVar = MODELS[task]
    default_model: ClassVar = "autolvq"

    # The index of one class, and its share where the model will be used.
    prevalence: tuple[int, float] | None = field(default=None, kw_only=True)

    @classmethod
    def of(
        cls, column: Column, order: Sequence[str] | None = None, is_asked: bool = False
    ) -> "Classes":
        """An `order` that `is_asked` for must name no class that does not occur."""
        labels = column.labels.drop_nulls()
        classes = labels.unique().sort().to_list()
        check_classes(column.name, classes, len(labels))
        if order:
            order = [str(label).strip() for label in order]
            classes = _in_order(classes, order, all_must_occur=is_asked)
        kind = OrderedClasses if order and len(classes) > 2 else Classes
        return kind(Category(column.name, tuple(classes)))

    @property
    def reader(self) -> TruthReader:
        return ClassReader(self.feature, self.span, self.weight, self.prevalence)

    @property
    def modeller(self) -> Modeller:
        return ClassModeller(self.feature.levels, self.is_ordered)

    @property
    def scorer(self) -> Scorer:
        return ClassScorer(self.feature.levels, self.is_ordered)

    @property
    def classes(self) -> Array:
        return np.array(self.feature.levels, str)

    @property
    def description(self) -> str:
        return counted_as(len(self.classes), "class", "classes")

    def within(self, table: Table, is_anonymous: bool = False) -> "Classes":
        """With any classes that only this table has; as one, if they may be too rare to name."""
        column = table[self.name]
        known = self.feature.levels
        _, unknown = column.codes(known)
        new = sorted(set(column.labels.drop_nulls().unique()) & set(unknown))
        if not new:
            return self
        if len(new) > min(max(len(known), len(table) / 2), MOST_CLASSES):
            raise InputError(f'Column "{self.name}" does not hold the classes {listed(known)}.')
        added = [_OTHERS] if is_anonymous else new
        feature = Category(self.name, (*known, *added))
        return Classes(feature, weight=self.weight, prevalence=self.prevalence)

    def anonymous(self, table: Table, units: Array | None) -> Self:
        feature, _ = self.feature.anonymous(self.reader.unweighted(table).y, units)
        if not feature.levels:
            raise InputError(f'--anonymous needs two classes of "{self.name}" with five rows each.')
        return replace(self, feature=feature)

    def summary(self) -> dict[str, object]:
        return super().summary() | {"classes": self.classes.tolist()}


@dataclass(frozen=True)
class OrderedClasses(Classes):
    """Classes that keep their order in every table and figure, and whose far misses count more."""

    is_ordered: ClassVar = True

    @property
    def description(self) -> str:
        return f"{super().description} in the order {listed(self.classes.tolist(), 12)}"


def _in_order(classes: list[str], order: list[str], all_must_occur: bool) -> list[str]:
    """Two classes have no order to speak of, and stay sorted."""
    indices = positions(order, classes)
    if all_must_occur and -1 in indices:
        absent = order[indices.index(-1)]
        raise InputError(f'--order names "{absent}", but the classes are {listed(classes, 20)}.')
    indices = [index for index in indices if index >= 0]
    if sorted(indices) != list(range(len(classes))):
        raise InputError(f"--order must name each class once: {listed(classes, 20)}.")
    return [classes[index] for index in indices] if len(classes) > 2 else classes


def positive_of(target: Target, y: Array, named: object) -> int | None:
    """Of two classes, the one that is looked for."""
    if named is None and len(target.classes) != 2:
        return None
    if not len(target.classes):
        raise InputError(f'"{target.name}" is {target.description}, so it has no positive class.')
    return positive_index(target.classes, np.bincount(y, minlength=2), named)  # type: ignore[arg-type]
