"""What a model answers for some rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ..engine import Array


@dataclass(frozen=True)
class Answers:
    """`predicted` is numbers, or indices among the target's classes."""

    predicted: Array
    probabilities: Array | None = None
    sets: Array | None = None  # (rows, classes)
    ends: Array | None = None  # (rows, 2)
    survival: Array | None = None  # (rows, the target's times)
    incidence: Array | None = None  # the same: the chance of having had the event
    level: Array | None = None  # the last known level of the target, where rows come in time

    def _parts(self) -> list[Array | None]:
        return [getattr(self, field.name) for field in fields(self)]

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        predicted, *others = zip(*(part._parts() for part in parts))
        complete = (
            None if any(a is None for a in parts) else np.concatenate(parts) for parts in others
        )
        return cls(np.concatenate(predicted), *complete)

    @classmethod
    def averaged(cls, repeats: Sequence["Answers"]) -> "Answers":
        """Of several answers for the same rows: their means, and what most of them say."""
        predicted, *others = zip(*(part._parts() for part in repeats))
        means = [
            None if any(a is None for a in parts) else np.mean(parts, axis=0) for parts in others
        ]
        found = cls(np.mean(predicted, axis=0), *means)
        if predicted[0].dtype.kind == "f":
            return found
        votes = np.mean(
            [labels[:, None] == np.arange(np.max(predicted) + 1) for labels in predicted], 0
        )
        if found.probabilities is not None:  # which break a tie
            votes += 1e-6 * found.probabilities[:, : votes.shape[1]]
        sets = None if found.sets is None else found.sets >= 0.5
        return replace(found, predicted=votes.argmax(axis=1), sets=sets)

    def take(self, rows: Array | slice) -> "Answers":
        others = (None if part is None else part[rows] for part in self._parts()[1:])
        return Answers(self.predicted[rows], *others)

    def overruled(self, rows: Array, others: "Answers") -> "Answers":
        """With `others` in place of those for `rows`."""
        index = np.arange(len(self.predicted))
        index[rows] = len(index) + np.arange(len(rows))
        return Answers.joined([self, others]).take(index)
