"""The typical cases of a study's model, each with the rows that it stands for."""

from dataclasses import dataclass

import numpy as np

from ...engine import Array
from ...runtime.privacy import FEWEST_ROWS, hidden_lines
from ...targets.target import Target
from ...targets.truth import Truth
from .case_traits import CaseTrait, traits_of
from .served import Served

_CARDS = 16  # more cases than these are too many to read, unless each is a class's only one
_MOST_CLASSES = 60  # that each get a case; the page must end somewhere
_TYPICAL = 0.02  # a case needs this share of the rows that its class's busiest prototype serves


@dataclass(frozen=True, eq=False)
class Case:
    """Prototype `k`, with its `rows` among those of `Served`, and the `truth` of all its rows.

    A class that no prototype stands for has a case without `k`: its `vector`, an expanded row, is
    the mean of the class's own rows. A case `is_hidden` if its counts would tell of fewer than five
    rows, here or by subtraction.
    """

    k: int | None
    label: int
    vector: Array
    coded: Array  # the same, as a row that the model takes
    rows: Array
    truth: Truth
    share: float
    traits: list[CaseTrait]
    is_hidden: bool


def in_turns(labels: Array, count: int) -> Array:
    """The places of `count` items, taken from each label in turn, and of at least one of each."""
    turns = [int((labels[:at] == label).sum()) for at, label in enumerate(labels)]
    return np.sort(np.argsort(turns, kind="stable")[: max(count, turns.count(0))])


def _of_numbers(served: Served, sizes: Array) -> list[tuple[int | None, int]]:
    busiest = np.argsort(-sizes, kind="stable")[:_CARDS]
    busiest = busiest[sizes[busiest] >= max(_TYPICAL * sizes.max(), served.fewest)]
    return [(k, 0) for k in busiest[np.argsort(served.model.prototype_values_[busiest])].tolist()]


def _of_classes(served: Served, members: Array, truth: Truth) -> list[tuple[int | None, int]]:
    """Prototypes with their classes: the rarest class first, or in their order."""
    sizes = np.bincount(members, minlength=len(served.cases))
    totals = np.bincount(truth.y)
    order = np.argsort(totals, kind="stable")
    if served.study.roles.target.is_ordered:
        order = np.sort(order)
    listed: list[tuple[int | None, int]] = []
    for label in order.tolist():
        if not totals[label]:
            continue
        is_of_class = truth.y == label
        own = np.flatnonzero(served.labels == label)
        own = own[np.argsort(-sizes[own], kind="stable")[:_CARDS]]
        least = max(_TYPICAL * sizes[own].max(initial=0), min(FEWEST_ROWS, totals[label]), 1)
        # A case is typical if its class is as common among its rows as among all, or has half.
        usual = min(truth.mean(is_of_class), 0.5)
        typical = [
            k
            for k in own[sizes[own] >= least].tolist()
            if truth.take(members == k).mean(is_of_class[members == k]) >= usual
        ]
        if typical:
            listed += [(k, label) for k in typical]
        else:
            listed.append((None, label))
    kept = in_turns(np.array([label for _, label in listed]), _CARDS)[:_MOST_CLASSES]
    return [listed[at] for at in kept]


def _told_outcomes(target: Target, truth: Truth) -> Array:
    """What a card gives shares of: the classes, or the events by the middle one of the times."""
    if not target.answer_times or truth.spans is None:
        return truth.y if len(target.classes) else np.zeros(len(truth.y), int)
    time = target.answer_times[len(target.answer_times) // 2]
    return ((truth.y == 1) & (truth.spans <= time)).astype(int)


def cases_of(served: Served) -> list[Case]:
    target = served.study.roles.target
    rows, truth = target.reader.known(served.study.data.table)
    if served.fewest > 1:
        truth = target.reader.public(truth, None)
    members = served.serving[rows]
    outcomes = _told_outcomes(target, truth)
    counts = np.zeros((len(served.cases), outcomes.max() + 1), int)
    np.add.at(counts, (members, outcomes), 1)
    if len(target.classes):
        listed = _of_classes(served, members, truth)
    else:
        listed = _of_numbers(served, counts.sum(axis=1))
    is_unlisted = ~np.isin(np.arange(len(counts)), [k for k, _ in listed if k is not None])
    is_hidden = hidden_lines(counts, served.fewest, is_unlisted)
    cases = []
    for k, label in listed:
        if k is None:
            is_own = truth.y == label
            own = np.flatnonzero(served.y == label)
            vector = served.profiles.means[label]
            coded = served.X.columns.contract(vector[None])[0]
        else:
            is_own = members == k
            own = np.flatnonzero(served.members == k)
            vector = served.model.prototypes_[k]
            coded = served.cases.array[k]
        if len(own):
            case = Case(
                k=k,
                label=label,
                vector=vector,
                coded=coded,
                rows=own,
                truth=truth.take(is_own),
                share=truth.mean(is_own),
                traits=traits_of(served, own, (coded, label)),
                is_hidden=k is not None and bool(is_hidden[k]),
            )
            cases.append(case)
    return cases
