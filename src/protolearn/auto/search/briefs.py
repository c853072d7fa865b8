"""What a study asks of a default model that it only scores, and what it learns from its search.

A study fits a model in each fold, and then variants of it. Only the first needs a search. A variant
on the same rows takes one of that search's results, and one on other rows takes its candidate.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum

from .candidates import FORMS, Candidate
from .race import Result, winner_of

SMALL = "small"  # a kind of model, beside the forms

# A result holds for the very rows that it was found on. A candidate is calibrated anew.
Precedent = Result | Candidate


class Detail(IntEnum):
    """How much a model works out about itself."""

    ANSWERS = 0  # without intervals
    RELEVANCES = 1
    ALL = 2  # with its cases, and what it takes to explain or doubt an answer


@dataclass(frozen=True)
class Brief:
    """The `precedents` stand in for the searches of a fit, which has one for each cause."""

    detail: Detail = Detail.ALL
    precedents: Sequence[Precedent] = ()


@dataclass(frozen=True)
class Finish:
    """How a search ended: the candidate that was `taken`, and the winner of each kind that ran."""

    taken: Candidate
    winners: dict[str, Precedent]  # of the kinds that `taken` has, it is that itself

    @classmethod
    def of(cls, taken: Candidate, tried: Sequence[Result], tolerance: float) -> "Finish":
        winners: dict[str, Precedent] = {}
        for kind in (*FORMS, SMALL):
            if _is_of(kind, taken):
                winners[kind] = taken
            elif field := [result for result in tried if _is_of(kind, result.candidate)]:
                winners[kind] = winner_of(field, tolerance)
        return cls(taken, winners)


def _is_of(kind: str, candidate: Candidate) -> bool:
    return candidate.is_small if kind == SMALL else candidate.form == kind


_current: ContextVar[tuple[Brief, list[Finish]]] = ContextVar("brief")


@contextmanager
def briefed(brief: Brief) -> Iterator[list[Finish]]:
    """A `fit` inside follows the `brief`, and lists how each of its searches ended."""
    finishes: list[Finish] = []
    token = _current.set((brief, finishes))
    try:
        yield finishes
    finally:
        _current.reset(token)


def current_brief() -> tuple[Brief, list[Finish]]:
    """The brief of the fit that is under way, and how its searches so far have ended."""
    return _current.get((Brief(), []))


def wanted_detail() -> Detail:
    return current_brief()[0].detail
