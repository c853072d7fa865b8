"""A search from its start to its end: the winner, fitted on all rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ..engine import Array
from ..engine.chunks.rows import Rows
from .candidates import CandidateFitter
from .predictor import Predictor
from .race import Result
from .sampling import representative
from .search import Limits, Search
from .training import Problem


class Found(NamedTuple):
    """The final `predictor` with its `fitter`; how it did when held out, and how all that were
    `tried` did. A model with offsets was also held out from `new` subjects."""

    predictor: Predictor
    fitter: CandidateFitter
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

    @property
    def searched_rows(self) -> Rows:
        return representative(self.rows, self.levels, self.most_searched)

    def search(self) -> Search:
        return Search(self.problem, self.searched_rows, self.limits, self.seed)

    def fitter(self) -> CandidateFitter:
        columns = self.limits.columns
        return CandidateFitter(self.problem, self.rows, self.seed, columns, self.everyone)

    def run(self) -> Found:
        search, fitter = self.search(), self.fitter()
        best = search.best()
        predictor = fitter.fit([best.candidate])[0].rescaled(*best.objective.rescaling)
        best = replace(best, answers=search.race.chosen_by_other_folds(best))
        return Found(predictor, fitter, best, search.race.results)
