"""The substrings that best tell the sequences that a model gave a class from the others."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ...engine.thinning import thinning
from .study import FitStudy

_LETTERS = 2_000_000  # that are searched; they are counted in Python, so more would be slow
_FOR_A_CLASS = 5  # substrings; a few give the idea


class Substring(NamedTuple):
    """The shares of the sequences that have the `text`, `inside` the class and `outside` it."""

    label: str
    text: str
    inside: float
    outside: float


def telling_substrings(study: FitStudy, length: int) -> list[Substring]:
    """Those of this `length` that are commonest in each class, against the other classes."""
    held = study.held
    strings = np.asarray(study.data.X)[held.rows]
    sample = thinning(sum(map(len, strings)), _LETTERS)
    predicted = held.answers.predicted[sample]
    counts = {label: Counter[str]() for label in np.unique(predicted).tolist()}
    for string, label in zip(strings[sample], predicted):
        counts[label].update({string[i : i + length] for i in range(len(string) - length + 1)})
    everywhere = sum(counts.values(), Counter[str]())
    telling = []
    for label, of_class in counts.items():
        name = held.target.classes[label]
        n_inside = (predicted == label).sum()
        n_outside = max((predicted != label).sum(), 1)
        own = [
            Substring(name, text, count / n_inside, (everywhere[text] - count) / n_outside)
            for text, count in sorted(of_class.items())
        ]
        telling += sorted(own, key=lambda one: one.outside - one.inside)[:_FOR_A_CLASS]
    return telling
