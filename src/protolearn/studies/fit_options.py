"""What a user can ask of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sklearn.base import BaseEstimator

from ..engine.chunks.threads import thread_count
from ..fitting.checks import check_choice, check_count, check_number
from ..io.reading import Readable
from ..names import SCALES
from ..targets.tasks import TargetOptions
from .data.source import Data

Costs = tuple[float, float] | Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class FitOptions(TargetOptions):
    """The parameters of `fit_study`, which describes each."""

    target: str | None = None
    at: Sequence[float] = ()
    model: str | BaseEstimator | None = None
    form: str | None = None
    scale: str | None = None
    weight: str | None = None
    prevalence: float | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    monotone: Mapping[str, int] | None = None
    max_columns: int | None = None
    sensitivity: float | None = None
    costs: Costs | None = None
    coverage: float | None = None
    folds: int = 5
    group: str | bool | None = None
    time: str | bool | None = None
    site: str | None = None
    repeats: int | None = None
    permutations: int = 0
    beyond: Sequence[str] | str = ()
    by: Sequence[str] | str = ()
    test: "Data | None" = None
    matrix: "Readable | None" = None
    force: bool = False
    compare: bool = False
    paper: bool = False
    time_limit: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_count("--folds", self.folds, 2)
        if self.repeats is not None:
            check_count("--repeats", self.repeats)
        if self.prevalence is not None:
            check_number("--prevalence", self.prevalence, 0, 1, strict=True)
        if self.scale is not None:
            check_choice("--scale", self.scale, SCALES)
        check_count("--permutations", self.permutations, 0)

    @property
    def seconds_for_each_fit(self) -> float | None:
        """The folds and the final fit share the `time_limit`, as far as there are no threads."""
        if not self.time_limit:
            return self.time_limit
        return self.time_limit * min(thread_count(None) / (self.folds + 1), 1)
