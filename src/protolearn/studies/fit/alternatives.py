"""Other models on the same folds: rivals, smaller ones, and one without a suspect column."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator

from ...auto.base import DefaultModel
from ...auto.candidates import FORMS, NEAREST
from ...auto.search import MOST_CLASSES_BY_HAND
from ...classify.rbf import RBFNetworkRegressor
from ...columns.coded import Coded
from ...columns.schema import Schema
from ...fitting.contracts import LabelledPrototypes, offers
from ...fitting.splits import copies, linked
from ...runtime.progress import track
from ...targets.scores import Scores
from ..common.assessment import Assessment
from .leaks import giveaways
from .plan import Plan
from .validation import Labelled, Recipe

FEW_PROTOTYPES = 3  # for each class
_MANY_PROTOTYPES = 50  # with landmarks; from here on, a reader wants to know what few would score
_MOST_CELLS_FOR_FORMS = 300_000  # beyond these, two more validations would take minutes
_RUNGS = 5  # column counts that are tried below the wanted one

_REPEATS_OF_RIVALS = 3  # at most, of the first repeats; differences are taken on those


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
    is_time: bool = False  # whether the column behaves like a follow-up time


@dataclass(frozen=True)
class FewColumns:
    scores: dict[int, Scores]  # by the most columns allowed; the last allows all
    chosen: dict[str, int]  # in how many folds each column was


@dataclass(frozen=True)
class Alternatives:
    """Scores other recipes on the folds on which the `plan`'s own got its answers, `held`."""

    plan: Plan
    held: Assessment

    @property
    def scores(self) -> Scores:
        return self.held.scores

    def _scores(self, recipe: Recipe, task: str, rows: Labelled | None = None) -> Scores:
        return self.plan.validated(task, recipe=recipe, rows=rows or self.plan.rows).scores

    def rivals(self) -> dict[str, Assessment]:
        from ...kernels.prototypes import MedianGLVQ, RelationalGLVQ
        from .rivals import RIVALS  # slow to import

        assert isinstance(self.plan.rows.X, Coded)
        target, ours = self.plan.recipe.target, type(self.plan.recipe.estimator).__name__
        if self.plan.data.is_matrix:
            others = {
                kind.__name__: kind(kernel="precomputed", random_state=self.plan.options.seed)
                for kind in (RelationalGLVQ, MedianGLVQ)
            }
        else:
            others = RIVALS[target.task](
                target, self.plan.rows.X.columns.edges[-1], self.plan.options.seed
            )
        found, repeats = {ours: self.held}, min(len(self.held.repeats), _REPEATS_OF_RIVALS)
        for name in track([name for name in others if name != ours], "Comparing"):
            found[name] = self.plan.validated(name, repeats, recipe=Recipe(others[name], target))
        return found

    def forms(self, final: BaseEstimator, folds: list[BaseEstimator]) -> dict[str, Assessment]:
        """Each form of a default model, unless the user is short of time."""
        plan, found = self.plan, {}
        is_open = isinstance(final, DefaultModel) and not final.time_limit
        if not is_open or np.prod(plan.rows.X.shape) > _MOST_CELLS_FOR_FORMS:
            return {}
        has_nearest = not final.monotone and len(plan.roles.target.classes) <= MOST_CLASSES_BY_HAND
        for form in FORMS:
            if all(model.form_ == form for model in (final, *folds)):
                found[form] = self.held
            elif form != NEAREST or has_nearest:
                recipe = plan.recipe.having(form=form)
                found[form] = plan.validated(f"Validating the {form} form", recipe=recipe)
        return found

    def as_feature(self) -> Scores | None:
        """If it is in doubt whether a column is the subjects: the scores with it as a feature."""
        plan, guess = self.plan, self.plan.roles.guessed_group
        if not (guess and guess.is_doubtful and isinstance(plan.rows.X, Coded)):
            return None
        table, roles = plan.data.table, replace(plan.roles, group=None, guessed_group=None)
        X = Schema.of(table, [*roles.target.names, *plan.data.source.ignore]).encode(table)[0]
        rows = replace(plan.rows, X=X[plan.labelled], subjects=None)
        groups = linked(copies(X[plan.labelled].array, rows.truth.y))
        other = replace(plan, roles=roles, rows=rows, groups=groups)
        return other.validated("Validating without subjects").scores

    def same_period(self) -> Scores | None:
        """If the rows drift: the scores on shuffled folds."""
        roles = self.plan.roles
        return (
            self.plan.shuffled().validated("Shuffled").scores
            if roles.time and roles.drift
            else None
        )

    def later_rows(self) -> Scores | None:
        """If the order of the file may or may not be that of time: the scores on forward folds."""
        if not (self.plan.roles.drift and self.plan.roles.drift.is_doubtful):
            return None
        return self.plan.forward().validated("Validating in the file's order").scores

    def leak(self) -> Leak | None:
        X, follow_up = self.plan.rows.X, self.plan.roles.follow_up
        if not isinstance(X, Coded):
            return None
        found = giveaways(X, self.plan.rows.truth.y, self.plan.splits)
        is_time = not found and follow_up is not None and follow_up.span.name in X.columns.names
        if follow_up and is_time:
            found = [X.columns.names.index(follow_up.span.name)]
        if not found:
            return None
        names = [X.columns.names[j] for j in found]
        if len(found) == len(X.columns):
            return Leak(names, None, is_time)
        rows = self.plan.rows.with_columns([j for j in range(len(X.columns)) if j not in found])
        without = self._scores(self.plan.recipe, "Validating without the giveaway", rows)
        return Leak(names, without, is_time)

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

    def few_columns(self, models: list[BaseEstimator]) -> FewColumns | None:
        if not (most_columns := self.plan.recipe.estimator.get_params().get("max_columns")):
            return None
        width = self.plan.rows.X.shape[1]
        counts = {
            *np.geomspace(1, min(most_columns, width), _RUNGS).round().astype(int).tolist(),
            width,
        }
        scores = {
            count: self.scores
            if count == min(most_columns, width)
            else self._scores(self.plan.recipe.having(max_columns=count), f"Trying {count} columns")
            for count in sorted(counts)
        }
        chosen = Counter(name for model in models for name in model.used_columns_)
        return FewColumns(scores, dict(chosen.most_common()))
