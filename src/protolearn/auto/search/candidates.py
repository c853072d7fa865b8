"""The models that the search tries: a small class for each family.

A new family is one more class here. A row of `STAGES`, in stages.py, lets it enter the race.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ...targets.objective import Objective
from ..model.predictor import Predictor
from ..train.descent import Training
from ..train.landmark_fit import with_landmarks
from ..train.linear_models import blended, linear_predictors
from ..train.matrix_models import matrix_predictor
from ..train.nearest_form import nearest_predictor
from ..train.pruning import pruned
from .groundwork import Groundwork

FORMS = NEAREST, ADDITIVE, LOCAL = "nearest", "additive", "local"  # from the simplest up
MOST_IN_ALL = 290  # prototypes and landmarks, which leaves room under 300 for a few to be split
_MOST_FOR_MATRICES = 20_000  # rows; each step of their descent takes all, so more cost time


def small_size(n_classes: int) -> int:
    """The most prototypes of a small model: for each class, or in all for a number."""
    return 4 if n_classes else 6


class Outline(NamedTuple):
    """What a candidate's model is like, for the rule of the race and for its record."""

    form: str
    size: int = 1  # prototypes for each class; for a number, and in the nearest form, all of them
    scales: str = "learned"  # or "straight" or "blended"
    matrices: str | None = None  # "global" or "local"
    landmarks: int = 0
    is_screened: bool = False  # whether columns that tell nothing are left out


@dataclass(frozen=True)
class Candidate:
    """One way to fit. A family supplies its `outline` and `fit`, and any `parts`."""

    objective: Objective

    @property
    def outline(self) -> Outline:
        raise NotImplementedError

    @property
    def parts(self) -> "list[Candidate]":
        """The candidates whose models it builds on."""
        return []

    def fit(self, ground: Groundwork, parts: Sequence[Predictor]) -> Predictor:
        """Its model, given those of its `parts`."""
        raise NotImplementedError

    @property
    def for_one_column(self) -> "Candidate":
        """The same, without what only several columns need."""
        return self

    @property
    def form(self) -> str:
        return self.outline.form

    @property
    def n_prototypes(self) -> int:
        """At most, in all."""
        return self.outline.size * max(self.objective.n_classes, 1)

    @property
    def team(self) -> tuple[Objective, bool]:
        """What those have in common that leave a race together, as they may yet be blended."""
        return self.objective, self.outline.is_screened

    @property
    def is_small(self) -> bool:
        """Whether it has no landmarks, and so few prototypes that a reader can go through them."""
        n_classes = self.objective.n_classes
        most = small_size(n_classes) * max(n_classes, 1)
        return not self.outline.landmarks and self.n_prototypes <= most

    @property
    def complexity(self) -> tuple[int, ...]:
        """The lower, the simpler. Straight scales come after learned ones, as they enter with so
        many penalties that one of those would often lead by luck."""
        outline = self.outline
        return (
            FORMS.index(outline.form),
            outline.landmarks > 0,
            outline.matrices is not None,
            outline.size,
            outline.scales == "straight",
        )

    def among(self, objectives: Sequence[Objective]) -> Self | None:
        """The same for other rows, which have these `objectives`; None if they lack its own."""
        for objective in objectives:
            if type(objective) is type(self.objective) and objective.name == self.objective.name:
                return self._under(objective)
        return None

    def _under(self, objective: Objective) -> Self:
        """With this objective, also in the candidates among its fields."""
        inner: dict[str, Any] = {
            name: value._under(objective)
            for name, value in vars(self).items()
            if isinstance(value, Candidate)
        }
        return replace(self, objective=objective, **inner)


@dataclass(frozen=True)
class Learned(Candidate):
    """Scales and prototypes that descend together. With one of each class, it is additive."""

    size: int = 1
    is_screened: bool = False
    independence: float = 1.0  # the share of the rows that counts as independent evidence

    @property
    def outline(self) -> Outline:
        form = LOCAL if self.size > 1 else ADDITIVE
        return Outline(form, self.size, is_screened=self.is_screened)

    def fit(self, ground: Groundwork, parts: Sequence[Predictor]) -> Predictor:
        placed = ground.placed(self.is_screened)
        rng = ground.generator()
        training = Training(placed, self.size, rng, self.objective, self.independence)
        return ground.mended(pruned(ground.trained(training), ground.rows))

    @property
    def for_one_column(self) -> Candidate:
        size = min(self.size, small_size(self.objective.n_classes))
        return replace(self, size=size, is_screened=False)


@dataclass(frozen=True)
class Straight(Candidate):
    """Straight scales under a ridge `penalty`."""

    penalty: float
    is_screened: bool = False

    @property
    def outline(self) -> Outline:
        return Outline(ADDITIVE, scales="straight", is_screened=self.is_screened)

    def fit(self, ground: Groundwork, parts: Sequence[Predictor]) -> Predictor:
        return self.fit_under(ground, [self.penalty])[0]

    def fit_under(self, ground: Groundwork, penalties: Sequence[float]) -> list[Predictor]:
        """A model for each of these `penalties` in place of its own. They share their sums."""
        scales = ground.straight_scales(self.is_screened)
        models = linear_predictors(scales, ground.all_rows, penalties, self.objective)
        return [ground.mended(model) for model in models]

    @property
    def for_one_column(self) -> Candidate:
        return replace(self, is_screened=False)


@dataclass(frozen=True)
class Blend(Candidate):
    """The mean of two additive models, with this `share` of the `straight` one."""

    learned: Learned
    straight: Straight
    share: float

    @property
    def outline(self) -> Outline:
        return Outline(ADDITIVE, scales="blended")

    @property
    def parts(self) -> list[Candidate]:
        return [self.learned, self.straight]

    def fit(self, ground: Groundwork, parts: Sequence[Predictor]) -> Predictor:
        learned, straight = parts
        return blended(learned, straight, self.share)


@dataclass(frozen=True)
class WithMatrices(Candidate):
    """Classes under a distance that mixes the scales of the `additive` model."""

    additive: Learned
    size: int
    is_local: bool = True  # whether each class has a matrix of its own

    @property
    def outline(self) -> Outline:
        return Outline(LOCAL, self.size, matrices="local" if self.is_local else "global")

    @property
    def parts(self) -> list[Candidate]:
        return [self.additive]

    def fit(self, ground: Groundwork, parts: Sequence[Predictor]) -> Predictor:
        (additive,) = parts
        # The earlier rows of a fold in time may lack a class, which then has no spread.
        lacks_a_class = len(np.unique(ground.rows.y)) < ground.whole.n_classes
        if lacks_a_class or not len(additive.scales.values):
            return additive
        sample = ground.rows.sample(_MOST_FOR_MATRICES)
        rng = ground.generator()
        model = matrix_predictor(additive, sample, self.size, rng, is_local=self.is_local)
        return ground.mended(pruned(model, ground.rows))

    @property
    def for_one_column(self) -> Candidate:
        return replace(self.additive, size=self.size).for_one_column


@dataclass(frozen=True)
class WithLandmarks(Candidate):
    """A `plain` model, corrected around up to `count` small groups of rows."""

    plain: Candidate
    count: int
    patience: int = 1  # a factor on the steps of their descent

    @property
    def outline(self) -> Outline:
        return self.plain.outline._replace(form=LOCAL, landmarks=self.count)

    @property
    def parts(self) -> list[Candidate]:
        return [self.plain]

    def fit(self, ground: Groundwork, parts: Sequence[Predictor]) -> Predictor:
        (plain,) = parts
        model = with_landmarks(
            plain,
            ground.whole,
            ground.rows,
            self.objective,
            count=min(self.count, MOST_IN_ALL - len(plain.labels)),
            patience=self.patience,
            rng=ground.generator(),
        )
        return plain if model is None else ground.mended(model)

    @property
    def for_one_column(self) -> Candidate:
        return replace(self, plain=self.plain.for_one_column, patience=1)


@dataclass(frozen=True)
class Taught(Candidate):
    """The nearest form: `size` prototypes in all, which learn the answers of the `teacher`."""

    teacher: Candidate
    size: int

    @property
    def outline(self) -> Outline:
        return Outline(NEAREST, self.size)

    @property
    def parts(self) -> list[Candidate]:
        return [self.teacher]

    def fit(self, ground: Groundwork, parts: Sequence[Predictor]) -> Predictor:
        (teacher,) = parts
        return nearest_predictor(teacher, ground.problem, ground.rows, self.size, self.objective)

    @property
    def n_prototypes(self) -> int:
        return self.size

    @property
    def for_one_column(self) -> Candidate:
        return self.teacher.for_one_column


class CandidateFitter:
    """Fits candidates on one `ground`, and keeps the models that later ones build on."""

    def __init__(self, ground: Groundwork) -> None:
        self.ground = ground
        self._models: dict[Candidate, Predictor] = {}

    def model_of(self, candidate: Candidate) -> Predictor:
        if candidate not in self._models:
            parts = self.models_of(candidate.parts)
            self._models[candidate] = candidate.fit(self.ground, parts)
        return self._models[candidate]

    def models_of(self, candidates: Sequence[Candidate]) -> list[Predictor]:
        """Straight scales that differ only in their penalty are fitted together."""
        teams: dict[tuple[Objective, bool], list[Straight]] = {}
        for candidate in candidates:
            if isinstance(candidate, Straight) and candidate not in self._models:
                teams.setdefault(candidate.team, []).append(candidate)
        for team in teams.values():
            penalties = [candidate.penalty for candidate in team]
            self._models.update(zip(team, team[0].fit_under(self.ground, penalties)))
        return [self.model_of(candidate) for candidate in candidates]
