"""Other models on the same folds: rivals, smaller ones, and one without a suspect column."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from ...auto.base import DefaultModel
from ...auto.candidates import FORMS, NEAREST
from ...auto.search import MOST_CLASSES_BY_HAND
from ...classify.rbf import RBFNetworkRegressor
from ...columns.coded import Coded
from ...fitting.contracts import LabelledPrototypes, offers
from ...runtime.errors import InputError
from ...runtime.progress import track
from ...targets.scores import Scores
from ..common.assessment import Assessment
from .leaks import giveaways
from .plan import Plan
from .questions import Question
from .validation import Labelled, Recipe

FEW_PROTOTYPES = 3  # for each class
_MANY_PROTOTYPES = 50  # with landmarks; from here on, a reader wants to know what few would score
_MOST_CELLS_FOR_FORMS = 300_000  # beyond these, two more validations would take minutes
_OTHER_PERFORMANCE, _OTHER_ERROR = 0.02, 1.05  # a second score that is nearer says nothing new
_SURELY = 0.05  # a smaller difference must also lie beyond chance
_RUNGS = 5  # column counts that are tried below the wanted one

_REPEATS_OF_RIVALS = 3  # at most, of the first repeats; differences are taken on those


def is_small(plan: Plan) -> bool:
    """Whether its folds are searched again, for each form."""
    return bool(np.prod(plan.rows.X.shape) <= _MOST_CELLS_FOR_FORMS)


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
    times: list[str]  # those of the columns that behave like a follow-up time


@dataclass(frozen=True)
class Second:
    """The model's answers on folds that put another `question` than the leading one."""

    question: Question
    held: Assessment

    @property
    def scores(self) -> Scores:
        return self.held.scores


def is_of_use(held: Assessment, second: Second | None) -> bool:
    """Whether the model is clearly better than guessing, on either question."""
    return held.has_skill or bool(second and second.held.has_skill)


def _is_clearly_worse(held: Assessment, other: Assessment) -> bool:
    """In its performance, or in the main score: its accuracy, or its error."""
    behind = other.performance.value - held.performance.value
    ours, theirs = held.scores.main, other.scores.main
    if np.array_equal(held.rows, other.rows) and abs(behind) < _SURELY:
        paired = other.performance.less(held.performance).score(held.groups)
        if paired.low < 0 and not (ours.high < theirs.value or ours.low > theirs.value):
            return False
    if ours.style == "share":
        return max(behind, theirs.value - ours.value) > _OTHER_PERFORMANCE
    has_more_error = behind > 0 and ours.value > _OTHER_ERROR * theirs.value
    return behind > _OTHER_PERFORMANCE or has_more_error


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

        rows = self.plan.rows_for_others
        assert isinstance(rows.X, Coded)
        target, ours = self.plan.recipe.target, type(self.plan.recipe.estimator).__name__
        if self.plan.data.is_matrix:
            others = {
                kind.__name__: kind(kernel="precomputed", random_state=self.plan.options.seed)
                for kind in (RelationalGLVQ, MedianGLVQ)
            }
        else:
            others = RIVALS[target.task](target, rows.X.columns.edges[-1], self.plan.options.seed)
        found, repeats = {ours: self.held}, min(len(self.held.repeats), _REPEATS_OF_RIVALS)
        for name in track([name for name in others if name != ours], "Comparing"):
            found[name] = self.plan.validated(
                name, repeats, recipe=Recipe(others[name], target), rows=rows
            )
        return found

    def forms(self, final: BaseEstimator, folds: list[BaseEstimator]) -> dict[str, Assessment]:
        """Each form of a default model, unless the user is short of time."""
        plan, found = self.plan, {}
        is_open = isinstance(final, DefaultModel) and not final.time_limit
        if not is_open or not is_small(plan):
            return {}
        has_nearest = not final.monotone and len(plan.roles.target.classes) <= MOST_CLASSES_BY_HAND
        for form in FORMS:
            if all(model.form_ == form for model in (final, *folds)):
                found[form] = self.held
            elif form != NEAREST or has_nearest:
                recipe = plan.recipe.having(form=form)
                found[form] = plan.validated(f"Validating the {form} form", recipe=recipe)
        return found

    def second(self) -> Second | None:
        """The answer to the other question, if it differs from the first."""
        if (question := self.plan.roles.questions.second) is None:
            return None
        try:
            held = self.plan.asking(question).validated("Validating for the other question")
        except InputError:  # its folds may leave too few rows of a class, or none that are later
            return None
        first = self.plan.question
        differs = (question.holds_out_more(first) and _is_clearly_worse(held, self.held)) or (
            first.holds_out_more(question) and _is_clearly_worse(self.held, held)
        )
        return Second(question, held) if differs else None

    def leak(self) -> Leak | None:
        X = self.plan.rows.X
        if not isinstance(X, Coded):
            return None
        names = X.columns.names
        times = [name for name in self.plan.roles.suspect_times if name in names]
        found = giveaways(X, self.plan.rows.truth.y, self.plan.splits)
        leaking = list(dict.fromkeys([*times, *(names[j] for j in found)]))
        if not leaking:
            return None
        if not (kept := [j for j, name in enumerate(names) if name not in leaking]):
            return Leak(leaking, None, times)
        rows = self.plan.rows.with_columns(kept)
        without = self._scores(self.plan.recipe, "Validating without the giveaway", rows)
        return Leak(leaking, without, times)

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
