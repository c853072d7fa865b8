"""What a model answers for some rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ..engine import Array

_TIE_BREAK = 1e-6  # the weight of a probability beside a vote, so small that it only breaks a tie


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

    @classmethod
    def _combined(
        cls, several: Sequence["Answers"], combine: Callable[[list[Array]], Array]
    ) -> "Answers":
        """Field by field. One that any of them lacks is left out."""
        combined = {}
        for field in fields(cls):
            arrays = [getattr(answers, field.name) for answers in several]
            if all(array is not None for array in arrays):
                combined[field.name] = combine(arrays)
        return cls(**combined)

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        """The answers for the rows of all `parts`, in their order."""
        return cls._combined(parts, np.concatenate)

    @classmethod
    def averaged(cls, repeats: Sequence["Answers"]) -> "Answers":
        """Of several answers for the same rows: their means, and what most of them say."""
        means = cls._combined(repeats, lambda arrays: np.mean(arrays, axis=0))
        predicted = [repeat.predicted for repeat in repeats]
        are_numbers = predicted[0].dtype.kind == "f"
        if are_numbers:
            return means
        classes = np.arange(np.max(predicted) + 1)
        votes = np.mean([labels[:, None] == classes for labels in predicted], axis=0)
        if means.probabilities is not None:
            votes += _TIE_BREAK * means.probabilities[:, : len(classes)]
        sets = None if means.sets is None else means.sets >= 0.5
        return replace(means, predicted=votes.argmax(axis=1), sets=sets)

    def take(self, rows: Array | slice) -> "Answers":
        taken = {name: array[rows] for name, array in vars(self).items() if array is not None}
        return Answers(**taken)

    def overruled(self, rows: Array, others: "Answers") -> "Answers":
        """With `others` in place of those for `rows`."""
        index = np.arange(len(self.predicted))
        index[rows] = len(index) + np.arange(len(rows))
        return Answers.joined([self, others]).take(index)
