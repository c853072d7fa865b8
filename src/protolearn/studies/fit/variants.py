"""Other models on a study's folds, each of which is validated when its score is first read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

import numpy as np
from sklearn.base import BaseEstimator

from ...auto.default_model import DefaultModel
from ...auto.search.briefs import SMALL, Brief, Detail
from ...auto.search.candidates import FORMS, NEAREST, Candidate, small_size
from ...auto.search.stages import MOST_CLASSES_BY_HAND
from ...classify.rbf import RBFNetworkRegressor
from ...fitting.contracts import LabelledPrototypes, offers
from ...fitting.input_kinds import PRECOMPUTED
from ...fitting.inputs import column_index
from ...runtime.errors import InputError
from ...runtime.notebook import showing_progress
from ..estimators import noting
from ..validation.assessment import Assessment
from ..validation.cross_validation import Run, Validation
from ..validation.recipe import FOR_A_SCORE, Fitted, Recipe
from .plan import Plan, Start

_MANY_PROTOTYPES = 50  # with landmarks; from here on, a reader wants to know what few would score
_RUNGS = 5  # column counts that are tried below the wanted one
_REPEATS_OF_RIVALS = 3  # at most, of the first repeats; differences are taken on those
_SHARES_OF_ROWS = (0.25, 0.5)  # of the training rows, for the learning curve
_FEWEST_FOR_A_CURVE = 12  # training rows; fewer give no point worth drawing
_IDLE = 0.05  # of the relevance; without columns that have less, a search would choose as it did


class Purpose(Enum):
    """Why a variant is validated, in the words of the progress bar."""

    RIVAL = "Comparing with {}"
    FORM = "Validating the {} form"
    SMALL = "Validating a small model"
    FEW_COLUMNS = "Trying {} columns"
    NAMED_COLUMNS = "Validating the named columns"
    WITHOUT_LEAK = "Validating without the giveaway"
    OTHER_QUESTION = "Validating for the other question"
    FEWER_ROWS = "Validating on {} rows"


@dataclass(frozen=True)
class Variant:
    """A `plan` with another recipe, other rows or another question than the study's own.

    Each fold follows the `brief`, unless its repeat and its number are among the `starts`.
    """

    purpose: Purpose
    name: str
    plan: Plan
    repeats: int = 1
    brief: Brief = FOR_A_SCORE
    starts: Mapping[tuple[int, int], Start] = field(default_factory=dict)

    @cached_property
    def held(self) -> Assessment | None:
        """None if its own folds leave too few rows of a class, or none that are later."""
        task = self.purpose.value.format(self.name)
        try:
            with noting([]), showing_progress():
                return self.plan.validated(task, self.repeats, self.brief, self.starts)
        except InputError:
            if self.purpose in (Purpose.OTHER_QUESTION, Purpose.FEWER_ROWS):
                return None
            raise


def scored(variants: Sequence[Variant], purpose: Purpose) -> dict[str, Assessment]:
    """The answers of the variants that have this purpose, by their names."""
    chosen = (variant for variant in variants if variant.purpose is purpose)
    return {variant.name: variant.held for variant in chosen if variant.held}


def scored_once(variants: Sequence[Variant], purpose: Purpose) -> Assessment | None:
    """The answers for a purpose that has one variant at most."""
    return next(iter(scored(variants, purpose).values()), None)


def size_of(model: BaseEstimator) -> tuple[int, int]:
    """The model's count of prototypes, and of landmarks."""
    if isinstance(model, DefaultModel):
        return len(model.prototypes_), model.chosen_.n_landmarks
    if offers(model, LabelledPrototypes):
        return len(model.prototype_labels_), 0
    if isinstance(model, RBFNetworkRegressor):
        return len(model.prototypes_), 0
    return 0, 0


@dataclass(frozen=True)
class Outcome:
    """The `final` model of a `plan`, and the `validations` that its variants build on."""

    plan: Plan
    final: Fitted
    validations: Sequence[Validation]

    @property
    def fits(self) -> list[Fitted]:
        """Those of the folds, repeat by repeat."""
        return [run.fitted for run in self._runs.values() if run.fitted]

    def variants(self, leaks: Sequence[str]) -> list[Variant]:
        """All that the plan's options call for. `leaks` are columns that give the target away."""
        variants = [*self._forms(), *self._small(), *self._few_columns(), *self._other_question()]
        options = self.plan.options
        if options.compare:
            variants += [*self._rivals(), *self._fewer_rows()]
        columns = self.plan.rows.columns
        others = [j for j, name in enumerate(columns.names) if name not in leaks]
        if leaks and others:
            variants.append(self._on_columns(Purpose.WITHOUT_LEAK, others, repeats=1))
        if named := sorted({column_index(columns, name) for name in options.beyond}):
            variants.append(self._on_columns(Purpose.NAMED_COLUMNS, named, len(self.validations)))
        return variants

    @property
    def _runs(self) -> dict[tuple[int, int], Run]:
        """By their repeat and their fold."""
        return {
            (repeat, fold): run
            for repeat, validation in enumerate(self.validations)
            for fold, run in enumerate(validation.runs)
        }

    def _having(self, **settings: object) -> Plan:
        return replace(self.plan, recipe=self.plan.recipe.having(**settings))

    def _winners(self, kind: str) -> dict[tuple[int, int], Start]:
        """Each fold's best model of this kind, where one entered its race."""
        starts: dict[tuple[int, int], Start] = {}
        for place, run in self._runs.items():
            finishes = run.fitted.finishes if run.fitted else ()
            winners = [finish.winners[kind] for finish in finishes if kind in finish.winners]
            if len(winners) == len(finishes):
                are_taken = all(isinstance(winner, Candidate) for winner in winners)
                starts[place] = run if are_taken else Brief(Detail.ANSWERS, winners)
        return starts

    def _forms(self) -> Iterator[Variant]:
        """Those that entered every race, unless time is short. `compare` searches for the rest."""
        model = self.final.model
        options = self.plan.options
        if not isinstance(model, DefaultModel) or (model.time_limit and not options.compare):
            return
        classes = len(self.plan.roles.target.classes)
        has_nearest = not model.monotone and classes <= MOST_CLASSES_BY_HAND
        for form in FORMS:
            starts = self._winners(form)
            is_possible = form != NEAREST or has_nearest
            if len(starts) == len(self._runs) or (options.compare and is_possible):
                plan = self._having(form=form)
                yield Variant(Purpose.FORM, form, plan, len(self.validations), starts=starts)

    def _small(self) -> Iterator[Variant]:
        """If the model has many prototypes, landmarks included."""
        model = self.final.model
        classes = len(self.plan.roles.target.classes)
        few = small_size(classes)
        if sum(size_of(model)) <= max(_MANY_PROTOTYPES, 2 * few * classes):
            return
        name = str(few)  # the most prototypes, for each class if there are classes
        if isinstance(model, DefaultModel):
            plan = self._having(max_prototypes=few)
            repeats = len(self.validations)
            yield Variant(Purpose.SMALL, name, plan, repeats, starts=self._winners(SMALL))
        elif "prototypes_per_class" in model.get_params():
            yield Variant(Purpose.SMALL, name, self._having(prototypes_per_class=few))

    def _few_columns(self) -> Iterator[Variant]:
        """By the most columns allowed; the last allows all."""
        wanted = self.final.model.get_params().get("max_columns")
        if not wanted:
            return
        width = self.plan.rows.X.shape[1]
        wanted = min(wanted, width)
        rungs = np.geomspace(1, wanted, _RUNGS).round().astype(int).tolist()
        for count in sorted({*rungs, width}):
            name = f"{count:,}"
            if count == wanted:
                repeats = len(self.validations)
                yield Variant(Purpose.FEW_COLUMNS, name, self.plan, repeats, starts=self._runs)
            else:
                yield Variant(Purpose.FEW_COLUMNS, name, self._having(max_columns=count))

    def _other_question(self) -> Iterator[Variant]:
        if (question := self.plan.roles.questions.second) is None:
            return
        plan = self.plan.asking(question)
        # A search for later rows would choose otherwise than one among shuffled rows.
        is_same_search = plan.rows.times is self.plan.rows.times
        brief = _following(self.final) if is_same_search else FOR_A_SCORE
        yield Variant(Purpose.OTHER_QUESTION, "", plan, brief=brief)

    def _on_columns(self, purpose: Purpose, kept: Sequence[int], repeats: int) -> Variant:
        """A fold searches again only if its model leaned on the other columns."""
        plan = self.plan
        columns = plan.rows.columns
        if monotone := getattr(plan.recipe.estimator, "monotone", None):
            places = {name: column_index(columns, name) for name in monotone}
            left = {columns.names[j]: monotone[name] for name, j in places.items() if j in kept}
            plan = self._having(monotone=left)
        starts = {
            place: _following(run.fitted)
            for place, run in self._runs.items()
            if run.fitted and _rests_on(run.fitted, kept)
        }
        plan = replace(plan, rows=plan.rows.with_columns(kept))
        return Variant(purpose, "", plan, repeats, starts=starts)

    def _rivals(self) -> Iterator[Variant]:
        from ...kernels.relational import MedianGLVQ, RelationalGLVQ
        from ..validation.rivals import RIVALS  # slow to import

        plan = self.plan
        rows = plan.rows_for_others
        target = plan.recipe.target
        seed = plan.options.seed
        if plan.data.is_matrix:
            others = {
                kind.__name__: kind(kernel=PRECOMPUTED, random_state=seed)
                for kind in (RelationalGLVQ, MedianGLVQ)
            }
        else:
            others = RIVALS[target.task](target, rows.columns.edges[-1], seed)
        repeats = min(len(self.validations), _REPEATS_OF_RIVALS)
        for name, rival in others.items():
            if name != type(self.final.model).__name__:
                theirs = replace(plan, recipe=Recipe(rival, target), rows=rows)
                yield Variant(Purpose.RIVAL, name, theirs, repeats)

    def _fewer_rows(self) -> Iterator[Variant]:
        """The learning curve. Rows in time have one by their folds already."""
        if not self.plan.is_random:
            return
        for share in _SHARES_OF_ROWS:
            plan = replace(self.plan, share_to_learn_from=share)
            sizes = [len(split.training) for split in plan.splits]
            if min(sizes) >= _FEWEST_FOR_A_CURVE:
                yield Variant(Purpose.FEWER_ROWS, str(sizes[0]), plan)


def _rests_on(fitted: Fitted, columns: Sequence[int]) -> bool:
    """Whether a default model has all but a little of its relevance in these columns."""
    has_one_search = len(fitted.finishes) == 1  # the relevances are those of one cause
    return has_one_search and fitted.model.relevances_[columns].sum() > 1 - _IDLE


def _following(fitted: Fitted) -> Brief:
    return Brief(Detail.ANSWERS, [finish.taken for finish in fitted.finishes])
