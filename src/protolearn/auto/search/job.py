"""A search from its start to its end: the winner, fitted on all rows, and the record of all."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ...engine import Array
from ...engine.chunks.rows import Rows
from ...runtime.privacy import FEWEST_ROWS
from ..inputs.held_rows import representative
from ..model.predictor import Predictor
from ..train.problem import Problem
from .briefs import Precedent
from .candidates import LOCAL, MOST_IN_ALL, NEAREST, Candidate, CandidateFitter
from .groundwork import Groundwork
from .race import Race, Result
from .stages import Search
from .standings import Limits


class Found(NamedTuple):
    """The final `predictor` on its `ground`; how it did when held out, and how all that were
    `tried` did. A model with offsets was also held out from `new` subjects."""

    predictor: Predictor
    ground: Groundwork
    best: Result
    tried: list[Result]
    new: Result | None = None


@dataclass(frozen=True)
class Job:
    """The inputs of some `rows`, with each input's count of `levels`. If those are a sample, the
    last fit goes on over `everyone`."""

    problem: Problem
    rows: Rows
    levels: Array
    limits: Limits
    seed: int
    everyone: Rows | None
    most_searched: int  # rows
    precedent: Precedent | None = None  # in place of a search

    @property
    def searched_rows(self) -> Rows:
        return representative(self.rows, self.levels, self.most_searched)

    @property
    def _given(self) -> Candidate | None:
        """The candidate of the `precedent`, if these rows allow it."""
        if self.precedent is None:
            return None
        given = self.precedent.candidate if isinstance(self.precedent, Result) else self.precedent
        return given.among(self.problem.objectives)

    def race(self) -> Race:
        return Race(
            self.problem,
            self.searched_rows,
            self.limits.columns,
            self.seed,
            only_calibrates=self._given is not None,
        )

    def winner(self, race: Race) -> Result:
        if given := self._given:
            return race.run([given], [])[0]
        return Search(self.problem, race, self.limits).best()

    def fitter(self) -> CandidateFitter:
        ground = Groundwork(
            self.problem,
            self.rows,
            self.seed,
            most_columns=self.limits.columns,
            everyone=self.everyone,
        )
        return CandidateFitter(ground)

    def run(self) -> Found:
        if isinstance(self.precedent, Result):
            best = self.precedent
            tried = [self.precedent]
        else:
            race = self.race()
            best = self.winner(race)
            tried = race.results
            best = replace(best, answers=race.chosen_by_other_folds(best))
        fitter = self.fitter()
        predictor = fitter.model_of(best.candidate).rescaled(*best.objective.rescaling)
        return Found(predictor, fitter.ground, best, tried)


@dataclass(frozen=True)
class Trial:
    """One model that was tried, and how it did on rows held out from it."""

    scales: str  # "learned", "straight" or "blended"; in front, any link, such as "log "
    prototypes_per_class: int  # for a number, all of them
    n_prototypes: int
    n_landmarks: int
    loss: float  # the log loss, or the root of the mean squared error
    loss_error: float  # its standard error
    accuracy: float | None  # None for a number
    error: float | None  # its standard error
    matrices: str | None = None  # "global" or "local", if the distance mixes columns
    form: str = ""  # "nearest", "additive" or "local"

    @classmethod
    def of(cls, result: Result, n_rows: int) -> "Trial":
        """The record of a `result` in a search on so many rows."""
        candidate = result.candidate
        outline = candidate.outline
        loss = float(result.shares @ result.true_losses)
        quoted = result.objective.quoted(loss, result.answers, result.held)
        is_right = quoted.is_right
        return cls(
            scales=f"{result.objective.name} {outline.scales}".strip(),
            prototypes_per_class=max(
                candidate.n_prototypes // max(result.objective.n_classes, 1), 1
            ),
            n_prototypes=candidate.n_prototypes,
            n_landmarks=min(outline.landmarks, MOST_IN_ALL, n_rows // FEWEST_ROWS),
            loss=quoted.loss,
            loss_error=quoted.slope * result.standard_error(result.true_losses),
            accuracy=None if is_right is None else float(result.shares @ is_right),
            error=None if is_right is None else result.standard_error(is_right),
            matrices=outline.matrices,
            form=outline.form,
        )

    @property
    def kind(self) -> str:
        """What sort of model it is, whatever its size."""
        if self.form == NEAREST:
            return "the nearest form"
        extras = []
        if self.n_landmarks:
            extras.append("landmarks")
        if self.matrices:
            extras.append("a matrix")
        if self.form == LOCAL and not extras:
            extras.append("local prototypes")
        if not extras:
            return f"{self.scales} scales"
        return f"{self.scales} scales with {' and '.join(extras)}"
