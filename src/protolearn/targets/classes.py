"""A target of classes, with or without an order."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ..columns.cells.column import Column
from ..columns.cells.spelling import positions
from ..columns.coded import Coded
from ..columns.kinds.category import Category
from ..columns.load.target_column import check_classes
from ..columns.remarks import resting_on
from ..columns.table import Table
from ..engine import Array
from ..fitting.contracts import Probabilities, Sets, offers
from ..fitting.decisions import at_prevalence, positive_index
from ..fitting.table_model import Features
from ..io.options import MOST_CLASSES
from ..runtime.errors import InputError
from ..runtime.wording import counted_as, listed
from .answers import Answers
from .class_scores import ClassScores, ranking
from .risks import Risks
from .scores import Performance, Score, Scores
from .target import DECIMALS, Target, Truth, Verdict, latest_of

_ASSOCIATED = 20  # classes
_BALANCED = "Balanced accuracy, where each class counts the same"
_OTHERS = "(other classes)"


@dataclass(frozen=True)
class Classes(Target):
    """Its values are the indices of the classes."""

    task: ClassVar = "classes"
    shown_as: ClassVar = task
    default_model: ClassVar = "autolvq"

    # The share of one class, by its index, where the model will be used.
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
            classes = _in_order(classes, [str(label).strip() for label in order], is_asked)
        kind = OrderedClasses if order and len(classes) > 2 else Classes
        return kind(Category(column.name, tuple(classes)))

    @property
    def classes(self) -> Array:
        return np.array(self.feature.levels, str)

    @property
    def description(self) -> str:
        return counted_as(len(self.classes), "class", "classes")

    def within(self, table: Table, is_anonymous: bool = False) -> Self:
        """With any classes that only this table has; as one, if they may be too rare to name."""
        column, known = table[self.name], self.feature.levels
        new = sorted(set(column.labels.drop_nulls().unique()) & set(column.codes(known)[1]))
        if len(new) > min(max(len(known), len(table) / 2), MOST_CLASSES):
            raise InputError(f'Column "{self.name}" does not hold the classes {listed(known)}.')
        feature = Category(self.name, (*known, *([_OTHERS] if is_anonymous else new)))
        widened = Classes(feature, weight=self.weight, prevalence=self.prevalence)
        return widened if new else self  # type: ignore[return-value]

    def _read(self, table: Table) -> Truth:
        truth, levels = super()._read(table), self.feature.levels
        if levels[-1] != _OTHERS:
            return truth
        is_other = np.isnan(truth.y) & table[self.name].labels.is_not_null().to_numpy()
        return truth._replace(y=np.where(is_other, len(levels) - 1, truth.y))

    def known(self, table: Table) -> tuple[Array, Truth]:
        rows, truth = super().known(table)
        truth = truth._replace(y=truth.y.astype(np.int16))
        if self.prevalence is None or not len(rows):
            return rows, truth
        positive, share = self.prevalence
        weights = at_prevalence(truth.weight, truth.y == positive, share)
        return rows, truth._replace(weights=weights / weights.mean())

    def anonymous(self, table: Table, units: Array | None) -> Self:
        feature = self.feature.anonymous(self._read(table).y, units)[0]
        if not feature.levels:
            raise InputError(f'--anonymous needs two classes of "{self.name}" with five rows each.')
        return replace(self, feature=feature)

    def public(self, truth: Truth, units: Array | None) -> Truth:
        return truth

    def outcome_groups(self, truth: Truth) -> dict[str, Array]:
        classes = self.classes.tolist()
        return {
            label: truth.y == c for c, label in enumerate(classes) if len(classes) <= _ASSOCIATED
        }

    def events(self, truth: Truth) -> int:
        return int(np.unique(truth.y, return_counts=True)[1].min())

    def cells(self, table: Table) -> pl.Series:
        return table[self.name].labels

    def fit_arguments(self, truth: Truth) -> dict[str, object]:
        """Both types are small, and an Enum has an order."""
        names = list(self.feature.levels)
        dtype = pl.Enum(names) if self.is_ordered else pl.Categorical()
        return {"y": pl.Series(names, dtype=dtype).gather(truth.y)}

    def association(self, truth: Truth) -> Array:
        commonest = np.argsort(-np.bincount(truth.y), kind="stable")[:_ASSOCIATED]
        return (truth.y[:, None] == commonest).astype(float)

    def answers(
        self, model: BaseEstimator, X: Features, spans: Array | None, coverage: float | None
    ) -> Answers:
        """A model may know only some of the classes."""
        classes = self.classes.tolist()
        class_index = np.array(positions([str(label) for label in model.classes_], classes))
        labels, index = np.unique(model.predict(X), return_inverse=True)
        predicted = np.array(positions([str(label) for label in labels], classes))[index]
        if not offers(model, Probabilities):
            return Answers(predicted)
        probabilities, sets = np.zeros((len(predicted), len(classes))), None
        probabilities[:, class_index] = model.predict_proba(X)
        if coverage and offers(model, Sets) and model.has_held_out:
            sets = np.zeros(probabilities.shape, bool)  # as `predict` gives them
            sets[:, class_index] = model.predict_set(X, coverage)
        return Answers(predicted, probabilities, sets)

    def constant(self, value: float, rows: int) -> Answers:
        probabilities = np.tile(np.arange(len(self.classes)) == value, (rows, 1)).astype(float)
        return Answers(np.full(rows, value), probabilities, probabilities > 0)

    def last_level(self, earlier: Truth, later: Truth) -> Array:
        return np.full(len(later.y), np.bincount(earlier.y[-latest_of(len(earlier.y)) :]).argmax())

    def scores(self, truth: Truth, answers: Answers, groups: Array, positive: int | None) -> Scores:
        found = ClassScores.of(
            truth.y,
            answers.predicted,
            answers.probabilities,
            groups,
            positive,
            self.is_ordered,
            truth.weights,
        )
        if answers.level is None:
            return found
        return replace(found, last_class_rate=truth.mean(answers.level == truth.y))

    def performance(self, truth: Truth, answers: Answers) -> Performance:
        y, probabilities = truth.y, answers.probabilities
        if probabilities is not None and len(self.classes) == 2 and np.ptp(y):
            return ranking(y, probabilities, truth.weight)
        right = answers.predicted == y
        value, weight = truth.mean(right), truth.weight
        return Performance("accuracy", value, weight * (right - value) / weight.sum())

    def risks(self, truth: Truth, answers: Answers, positive: int | None) -> dict[str, Risks]:
        if (probabilities := answers.probabilities) is None:
            return {}
        commonest = np.argsort(-np.bincount(truth.y), kind="stable")[:_ASSOCIATED]
        return {
            f'"{self.classes[c]}"': Risks(truth.y == c, probabilities[:, c], truth.weight)
            for c in (np.sort(commonest) if positive is None else [positive])
            if 0 < (truth.y == c).mean() < 1
        }

    def verdict(self, scores: Scores, truth: Truth, positive: int | None, where: str) -> Verdict:
        assert isinstance(scores, ClassScores)
        chance = 1 / len(np.unique(truth.y))
        said = [
            f"Accuracy on {where}: {scores.accuracy}. Always naming the majority class gives "
            f"{scores.majority_rate:.1%}.",
        ]
        if positive is not None and scores.sensitivity:
            said.append(self._on_finding(scores, scores.sensitivity, truth, positive))
            said += self._on_ranking(scores, truth, positive)
        else:
            said.append(f"{_BALANCED}: {scores.balanced_accuracy}. Guessing gives {chance:.1%}.")
        ranks = scores.auc is not None and scores.auc.low > 0.5
        has_skill = chance == 1 or scores.balanced_accuracy.low > chance or ranks
        if (last := scores.last_class_rate) is not None:
            said[0] += f" Naming the last known class gives {last:.1%}."
            has_skill &= last <= scores.majority_rate or scores.accuracy.low > last
        return Verdict(said, has_skill)

    def _on_finding(self, scores: ClassScores, found: Score, truth: Truth, positive: int) -> str:
        y, label = truth.y, self.classes[positive]
        sought = int((y == positive).sum())
        alarms = (
            round((1 - scores.specificity.value) * (len(y) - sought)) if scores.specificity else 0
        )
        said = (
            f"It finds {round(found.value * sought):,} of {counted_as(sought, 'row')} with "
            f'"{label}" (sensitivity {found.alone}), with '
            f"{counted_as(alarms, 'false alarm')}."
        )
        if any(np.ptp(truth.weight[y == c]) for c in np.unique(y)):  # shares give no counts
            cleared = scores.specificity.alone if scores.specificity else "all"
            said = (
                f'Under the weights, it finds {found.alone} of the rows with "{label}" '
                f"(sensitivity), and clears {cleared} of the others."
            )
        said += f" {_BALANCED}: {scores.balanced_accuracy.alone}."
        right = round(found.value * sought)
        return resting_on(said, right, sought - right, alarms, len(y) - sought - alarms)

    def _on_ranking(self, scores: ClassScores, truth: Truth, positive: int) -> list[str]:
        if scores.top_tenth is None or scores.auc is None:
            return []
        is_positive = truth.y == positive
        at_best = min(0.1 / truth.mean(is_positive), 1)
        said = (
            f"The top tenth of its ranking holds {scores.top_tenth:.0%} of the rows with "
            f'"{self.classes[positive]}": chance gives 10%, and a perfect ranking {at_best:.0%}. '
            f"On a scale from 0.5 to 1, the ranking scores {scores.auc.alone} (AUC)."
        )
        sought = int(is_positive.sum())
        found = round(scores.top_tenth * sought)
        return [resting_on(said, found, sought - found, round(len(truth.y) / 10) - found)]

    def outcome(self, truth: Truth) -> str:
        counts = np.bincount(truth.y, truth.weights)
        order = np.argsort(-counts, kind="stable")[: min(3, np.count_nonzero(counts))]
        shares = ", ".join(f"{counts[c] / counts.sum():.0%} {self.classes[c]}" for c in order)
        return f"They turned out {shares}."

    def held_out_text(self, truth: Truth, answers: Answers) -> str:
        return (
            f"Held out, {truth.mean(answers.predicted == truth.y):.0%} of them were answered "
            "rightly."
        )

    def answer_text(self, model: BaseEstimator, case: Coded) -> str:
        answers = self.answers(model, case, None, None)
        label, probabilities = answers.predicted[0], answers.probabilities
        sure = "" if probabilities is None else f", at {probabilities[0, label]:.1%}"
        return f"{self.classes[label]}{sure}"

    def columns(self, answers: Answers) -> dict[str, Array]:
        classes, found = self.classes, {"prediction": self.classes[answers.predicted]}
        if (probabilities := answers.probabilities) is not None:
            confidence = probabilities[np.arange(len(probabilities)), answers.predicted]
            found["confidence"] = confidence.round(DECIMALS)
            names = (f"probability_{label}" for label in classes)
            found |= dict(zip(names, probabilities.round(DECIMALS).T))
        if answers.sets is not None:
            kinds, index = np.unique(answers.sets, axis=0, return_inverse=True)
            found["set"] = np.array([" | ".join(classes[kind]) for kind in kinds])[index]
        return found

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
    found = positions(order, classes)
    if all_must_occur and -1 in found:
        raise InputError(
            f'--order names "{order[found.index(-1)]}", but the classes are {listed(classes, 20)}.'
        )
    found = [index for index in found if index >= 0]
    if sorted(found) != list(range(len(classes))):
        raise InputError(f"--order must name each class once: {listed(classes, 20)}.")
    return [classes[index] for index in found] if len(classes) > 2 else classes


def positive_of(target: Target, y: Array, named: object) -> int | None:
    """Of two classes, the one that is looked for."""
    if named is None and len(target.classes) != 2:
        return None
    if not len(target.classes):
        raise InputError(f'"{target.name}" is {target.description}, so it has no positive class.')
    return positive_index(target.classes, np.bincount(y, minlength=2), named)  # type: ignore[arg-type]
