"""The models that the search tries, and fitting each on a given set of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Rows
from ...targets.objective import Objective
from ..model.influence import influence_of
from ..model.predictor import Predictor
from ..model.terms import Scales
from ..train.deciding_levels import with_rare_levels
from ..train.descent import Placed, Problem, Training
from ..train.landmark_fit import fitted_landmarks
from ..train.linear_models import blended, linear_predictors, linear_scales
from ..train.matrix_models import matrix_predictor
from ..train.nearest_form import nearest_predictor
from ..train.pruning import pruned
from ..train.screening import Screening, best_columns

FORMS = NEAREST, ADDITIVE, LOCAL = "nearest", "additive", "local"  # from the simplest up
_KEPT_GAIN = 0.85  # of the prototypes' scores under landmarks, which then have some left to learn
# A date has many parts, and each idle one would part rows that are alike. So a part needs this
# share of the influence to count in the landmarks' distance.
_LEAST_OF_A_PART = 0.01
_MOST_CELLS = 2**24  # of the rows x landmarks kernel

_MOST_FOR_MATRICES = 20_000  # rows
_FEW_INPUTS = 16  # among so few, prototypes find a pair by themselves
MOST_IN_ALL = 290  # prototypes and landmarks, which leaves room under 300 for a few to be split


def small_size(n_classes: int) -> int:
    """The most prototypes of a small model: for each class, or in all for a number."""
    return 4 if n_classes else 6


@dataclass(frozen=True)
class Candidate:
    """One way to fit."""

    objective: Objective
    size: int = 1  # prototypes for each class; for a number, and in the nearest form, all of them
    penalty: float | None = None  # if given, the scales are straight
    blend: float = 1.0  # their share, beside that of learned ones
    is_screened: bool = False  # whether columns that tell nothing are left out
    matrices: str | None = None  # "global" or "local"
    landmarks: int = 0
    patience: int = 1  # a factor on the steps of their descent
    independence: float = 1.0  # the share of the rows that counts as independent evidence
    teacher: "Candidate | None" = None  # of a model of the nearest form

    @property
    def form(self) -> str:
        if self.teacher:
            return NEAREST
        return LOCAL if self.size > 1 or self.matrices or self.landmarks else ADDITIVE

    @property
    def family(self) -> tuple[Objective, bool]:
        """What those have in common that leave a race together, as they may yet be blended."""
        return self.objective, self.is_screened

    @property
    def blended(self) -> list["Candidate"]:
        """The learned and the straight candidate, if this is their blend."""
        if self.blend == 1:
            return []
        return [
            replace(self, penalty=None, blend=1.0),
            Candidate(self.objective, penalty=self.penalty),
        ]

    @property
    def is_small(self) -> bool:
        """Whether it has no landmarks, and so few prototypes that a reader can go through them."""
        classes = self.objective.n_classes
        each = self.size / classes if classes and self.teacher else self.size
        return not self.landmarks and each <= small_size(classes)

    @property
    def for_one_column(self) -> "Candidate":
        """The same, without what only several columns need."""
        smooth = self.teacher or self
        size = min(smooth.size, small_size(self.objective.n_classes))
        return replace(smooth, size=size, is_screened=False, matrices=None, patience=1)

    def among(self, objectives: Sequence[Objective]) -> "Candidate | None":
        """The same for other rows, which have these `objectives`; None if they lack its own."""
        own = self.objective
        alike = [o for o in objectives if type(o) is type(own) and o.name == own.name]
        teacher = self.teacher and self.teacher.among(objectives)
        return replace(self, objective=alike[0], teacher=teacher) if alike else None

    @property
    def complexity(self) -> tuple[int, ...]:
        """The lower, the simpler. Straight scales come after learned ones, as they enter with so
        many penalties that one of those would often lead by luck."""
        is_linear = bool(self.penalty) and self.blend == 1
        parts = bool(self.landmarks), bool(self.matrices), self.size, is_linear
        return FORMS.index(self.form), *parts


class CandidateFitter:
    """Fits candidates on one set of rows, and keeps the fits that later ones build on.

    `rows` are in memory. If they are a sample of `everyone`, each fit goes on over those. A fit
    that `is_trial` hastens when it has settled, which costs too much accuracy for one that is kept.
    """

    def __init__(
        self,
        problem: Problem,
        rows: Rows,
        seed: int,
        most_columns: int | None,
        everyone: Rows | None = None,
        is_trial: bool = False,
    ) -> None:
        self.whole, self.rows, self.seed = problem, rows, seed
        self.most_columns, self.everyone, self.is_trial = most_columns, everyone, is_trial
        self.fitted = dict[Candidate, Predictor]()
        self.history: list[float] = []
        self._screened: Screening | None = None
        # By whether their columns are screened, what all candidates share.
        self._placed: dict[bool, Placed] = {}
        self._straight: dict[bool, Scales] = {}

    @property
    def problem(self) -> Problem:
        """The problem on as many columns as the user allows."""
        return self._screening.problem

    @property
    def _screening(self) -> Screening:
        if self._screened is None:  # on first use, so that the fold's own thread does it
            problem, rows = self.whole, self.rows
            if self.most_columns is not None:
                problem = best_columns(problem, rows, self.most_columns, self.seed)
            self._screened = Screening(problem, rows)
        return self._screened

    def fit(self, candidates: Sequence[Candidate]) -> list[Predictor]:
        """A model for each. Straight scales that differ only in their penalty share their sums."""
        waiting: dict[tuple[Objective, bool], list[float]] = {}
        for candidate in candidates:
            if candidate.penalty and candidate.blend == 1 and candidate not in self.fitted:
                key = candidate.objective, candidate.is_screened
                waiting.setdefault(key, []).append(candidate.penalty)
        for (objective, is_screened), penalties in waiting.items():
            scales = self._linear_scales(is_screened)
            models = linear_predictors(scales, self.everyone or self.rows, penalties, objective)
            for penalty, model in zip(penalties, models):
                candidate = Candidate(objective, penalty=penalty, is_screened=is_screened)
                self.fitted[candidate] = self._mended(model)
        return list(map(self._fitted, candidates))

    def _linear_scales(self, is_screened: bool) -> Scales:
        if is_screened not in self._straight:
            problem = self._screening.associated() if is_screened else self.problem
            self._straight[is_screened] = linear_scales(problem, self.everyone or self.rows)
        return self._straight[is_screened]

    def _placed_rows(self, is_screened: bool) -> Placed:
        if is_screened not in self._placed:
            problem = self._screening.paired() if is_screened else self._screening.narrow()
            self._placed[is_screened] = Placed(problem, self.rows)
        return self._placed[is_screened]

    def _mended(self, predictor: Predictor) -> Predictor:
        if self.whole.subject is not None:
            predictor = predictor.blind_to_gaps(self.whole.subject)
        return with_rare_levels(predictor, self.rows) if self.whole.n_classes else predictor

    def _fitted(self, candidate: Candidate) -> Predictor:
        if candidate in self.fitted:
            return self.fitted[candidate]
        rng = np.random.default_rng(self.seed)
        if candidate.teacher:
            (teacher,) = self.fit([candidate.teacher])
            found = nearest_predictor(
                teacher, self.problem, self.rows, candidate.size, candidate.objective
            )
        elif candidate.penalty:
            first, second = self.fit(candidate.blended)
            found = blended(first, second, candidate.blend)
        else:
            found = (self._corrected if candidate.landmarks else self._trained)(candidate, rng)
        return self.fitted.setdefault(candidate, found)

    @property
    def can_blend(self) -> bool:
        """Whether learned and straight scales have the same inputs."""
        return self._screening.narrow() is self.problem

    def _trained(self, candidate: Candidate, rng: np.random.Generator) -> Predictor:
        rows = self.rows
        if candidate.matrices:
            additive = self._fitted(
                Candidate(candidate.objective, independence=candidate.independence)
            )
            # The earlier rows of a fold in time may lack a class, which then has no spread.
            if not len(additive.scales.values) or len(np.unique(rows.y)) < self.whole.n_classes:
                return additive
            is_local, some = candidate.matrices == "local", rows.sample(_MOST_FOR_MATRICES)
            return self._mended(
                pruned(matrix_predictor(additive, some, candidate.size, is_local, rng), rows)
            )
        placed = self._placed_rows(candidate.is_screened)
        training = Training(
            placed, candidate.size, rng, candidate.objective, candidate.independence
        )
        training.descend(may_hasten=self.is_trial)
        if self.everyone is not None:
            self._placed.clear()  # the polish gives up their places
            training.polish(self.everyone)
        self.history = training.history
        return self._mended(pruned(training.predictor(), rows))

    @property
    def has_pairs(self) -> bool:
        """Whether some of many columns tell only two by two."""
        return len(self.problem.grid.sources) > _FEW_INPUTS and self._screening.pairs.size > 0

    def _corrected(self, candidate: Candidate, rng: np.random.Generator) -> Predictor:
        plain = self._fitted(replace(candidate, landmarks=0, patience=1))
        objective = candidate.objective
        influence = influence_of(plain, self.rows)
        # If the plain model has found nothing, what it follows is chance, and all inputs count
        # alike.
        influence += 1 / (len(self.rows) * max(len(influence), 1))
        sources = plain.scales.grid.sources
        influence *= self.whole.directions[sources] == 0
        # A level's score differs a little by fold, from which landmarks would read the targets.
        influence[np.isin(sources, self.whole.scores)] = 0
        is_part = self.whole.owners[sources] != sources
        influence[is_part & (influence < _LEAST_OF_A_PART * influence.sum())] = 0
        count = min(candidate.landmarks, MOST_IN_ALL - len(plain.labels))
        if not influence.any() or count < 1:
            return plain
        rows = self.rows.sample(_MOST_CELLS // count, rng)
        design = plain.scales.design(rows.chunk().X)
        outputs = plain.outputs(design)
        losses = objective.training_losses(outputs, rows)
        start = _KEPT_GAIN * outputs
        marks = fitted_landmarks(
            design, rows, objective, influence, start, losses, count, candidate.patience, rng
        )
        return self._mended(replace(plain, landmarks=marks, gain=_KEPT_GAIN)) if marks else plain


def outputs_of(predictor: Predictor, rows: Rows) -> Array:
    """`Predictor.outputs` for any number of coded rows."""
    width = 2 * (sum(predictor.sizes) + len(predictor.scales.grid.sources))
    return rows.map(lambda X: predictor.outputs(predictor.scales.design(X)), width=width)
