"""The record of what a search has tried."""

from dataclasses import dataclass

from ...runtime.privacy import FEWEST_ROWS
from .candidates import LOCAL, MOST_IN_ALL, NEAREST
from .race import Result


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
    def of(cls, result: Result, n_classes: int, rows: int) -> "Trial":
        candidate, held = result.candidate, result.held
        scales = "straight" if candidate.blend == 1 else "blended"
        scales = scales if candidate.penalty else "learned"
        each = 1 if candidate.teacher else n_classes or 1
        sizes = (
            max(candidate.size * each // (n_classes or 1), 1),
            candidate.size * each,
            min(candidate.landmarks, MOST_IN_ALL, rows // FEWEST_ROWS),
        )
        loss = float(result.shares @ result.true_losses)
        quoted = result.objective.quoted(loss, result.answers, held)
        error, right = quoted.slope * result.standard_error(result.true_losses), quoted.is_right
        return cls(
            f"{result.objective.name} {scales}".strip(),
            *sizes,
            quoted.loss,
            error,
            None if right is None else float(result.shares @ right),
            None if right is None else result.standard_error(right),
            candidate.matrices,
            candidate.form,
        )

    @property
    def kind(self) -> str:
        """What sort of model it is, whatever its size."""
        more = ["landmarks"] * bool(self.n_landmarks) + ["a matrix"] * bool(self.matrices)
        if self.form == LOCAL and not more:
            more = ["local prototypes"]
        if self.form == NEAREST:
            return "the nearest form"
        return f"{self.scales} scales" + (f" with {' and '.join(more)}" if more else "")
