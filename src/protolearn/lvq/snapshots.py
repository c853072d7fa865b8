"""What a model was at each step of its training."""

from typing import NamedTuple, Protocol

from ..distances.space import Space
from ..engine.chunks.rows import Chunk, Rows
from ..fitting.codebook import Codebook
from .rules import Cost
from .solvers import Objective, Path


class Stage(NamedTuple):
    """A model at one step of its training."""

    codebook: Codebook
    rule: Cost

    def cost(self, rows: Rows) -> float:
        """Without any penalty."""
        book = self.codebook

        def summed(chunk: Chunk) -> tuple[float]:
            return (self.rule.pull(book.pairwise(chunk.X), chunk, book.labels)[0],)

        return float(rows.sum(summed, width=len(book.W))[0]) / rows.total_weight


class Watcher(Protocol):
    """Is handed each stage; a list will do. It is cleared whenever training starts anew."""

    def __len__(self) -> int: ...

    def append(self, stage: Stage, /) -> None: ...

    def clear(self) -> None: ...


def watched(path: Path, objective: Objective, space: Space, watcher: Watcher) -> Path:
    """The same `path`. The start of a later round is no step, and so no stage."""
    is_later_round = len(watcher) > 0
    for step, (x, cost) in enumerate(path):
        if step or not is_later_round:
            watcher.append(Stage(objective.codebook(x.copy(), space), objective.rule_at(x)))
        yield x, cost
