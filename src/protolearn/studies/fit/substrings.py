"""The substrings that best tell the sequences that a model gave a class from the others."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from .study import FitStudy

_LETTERS = 2_000_000  # that are searched
_FOR_A_CLASS = 5


class Substring(NamedTuple):
    """The shares of the sequences that have the `text`, `inside` the class and `outside` it."""

    label: str
    text: str
    inside: float
    outside: float


def telling_substrings(study: FitStudy, length: int) -> list[Substring]:
    held, found = study.held, list[Substring]()
    strings = np.asarray(study.data.X)[held.rows]
    step = sum(map(len, strings)) // _LETTERS + 1
    strings, named = strings[::step], held.answers.predicted[::step]
    counts = {c: Counter[str]() for c in np.unique(named).tolist()}
    for string, c in zip(strings, named):
        counts[c].update({string[i : i + length] for i in range(len(string) - length + 1)})
    everywhere = sum(counts.values(), Counter[str]())
    for c, of_class in counts.items():
        size, others = (named == c).sum(), max((named != c).sum(), 1)
        own = [
            Substring(held.target.classes[c], text, n / size, (everywhere[text] - n) / others)
            for text, n in sorted(of_class.items())
        ]
        found += sorted(own, key=lambda one: one.outside - one.inside)[:_FOR_A_CLASS]
    return found
