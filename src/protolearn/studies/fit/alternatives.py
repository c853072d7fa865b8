"""Other models on the same folds: rivals, smaller ones, and one without a suspect column."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator

from ...auto.base import DefaultModel
from ...classify.rbf import RBFNetworkRegressor
from ...columns.coded import Coded
from ...fitting.contracts import LabelledPrototypes, offers
from ...runtime.progress import track
from ..common.scores import Scores
from .leaks import giveaways
from .plan import Plan
from .validation import Labelled, Recipe, Validation, validate

FEW_PROTOTYPES = 3  # for each class
_MANY_PROTOTYPES = 50  # with landmarks; from here on, a reader wants to know what few would score
_RUNGS = 5  # column counts that are tried below the wanted one


def size_of(model: BaseEstimator) -> tuple[int, int]:
    """The model's count of prototypes, and of landmarks."""
    if isinstance(model, DefaultModel):
        return len(model.prototypes_), model.chosen_.n_landmarks
    if offers(model, LabelledPrototypes):
        return len(model.prototype_labels_), 0
    return len(model.prototypes_) if isinstance(model, RBFNetworkRegressor) else 0, 0


@dataclass(frozen=True)
class Leak:
    columns: list[str]
    without: Scores | None  # None if no other column is left


@dataclass(frozen=True)
class FewColumns:
    scores: dict[int, Scores]  # by the most columns allowed; the last allows all
    chosen: dict[str, int]  # in how many folds each column was


@dataclass(frozen=True)
class Alternatives:
    """Scores other recipes as the `plan`'s own got its `scores`."""

    plan: Plan
    scores: Scores

    def _scores(self, recipe: Recipe, task: str, rows: Labelled | None = None) -> Scores:
        answers = validate(recipe, rows or self.plan.rows, self.plan.splits, task=task).answers
        return self.plan.assessed(answers).scores

    def rivals(self, seed: int) -> dict[str, Scores]:
        from .rivals import rivals  # slow to import

        assert isinstance(self.plan.rows.X, Coded)
        target, ours = self.plan.recipe.target, type(self.plan.recipe.estimator).__name__
        others = rivals(target.is_number, self.plan.rows.X.columns.edges[-1], seed)
        scores = {ours: self.scores}
        for name in track([name for name in others if name != ours], "Comparing"):
            scores[name] = self._scores(Recipe(others[name], target), name)
        return scores

    def leak(self) -> Leak | None:
        X = self.plan.rows.X
        if not isinstance(X, Coded) or not (
            found := giveaways(X, self.plan.rows.y, self.plan.splits)
        ):
            return None
        names = [X.columns.names[j] for j in found]
        if len(found) == len(X.columns):
            return Leak(names, None)
        blanked = X.array.copy()
        blanked[:, found] = 0
        rows = replace(self.plan.rows, X=Coded(blanked, X.columns))
        return Leak(names, self._scores(self.plan.recipe, "Validating without the giveaway", rows))

    def few_prototypes(self, model: BaseEstimator) -> Scores | None:
        """The scores with few prototypes, if the model has many, landmarks included."""
        size = sum(size_of(model))
        classes = len(self.plan.recipe.target.classes)
        few = FEW_PROTOTYPES if classes else 2 * FEW_PROTOTYPES
        settings = self.plan.recipe.estimator.get_params()
        names = [name for name in ("max_prototypes", "prototypes_per_class") if name in settings]
        if not names or size <= max(_MANY_PROTOTYPES, 2 * few * classes):
            return None
        return self._scores(self.plan.recipe.having(**{names[0]: few}), "Validating a small model")

    def few_columns(self, validation: Validation) -> FewColumns | None:
        if not (wanted := self.plan.recipe.estimator.get_params().get("max_columns")):
            return None
        width = self.plan.rows.X.shape[1]
        counts = {*np.geomspace(1, min(wanted, width), _RUNGS).round().astype(int).tolist(), width}
        scores = {
            count: self.scores
            if count == min(wanted, width)
            else self._scores(self.plan.recipe.having(max_columns=count), f"Trying {count} columns")
            for count in sorted(counts)
        }
        chosen = Counter(name for model in validation.models for name in model.used_columns_)
        return FewColumns(scores, dict(chosen.most_common()))
