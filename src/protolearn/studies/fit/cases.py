"""The typical cases of a study's model, each with the rows that it stands for."""

from dataclasses import dataclass

import numpy as np

from ...engine import Array
from ...runtime.privacy import FEWEST_ROWS, hidden_lines
from ...runtime.wording import short
from ...targets.base import Truth
from .served import Served
from .traits import CaseTrait, traits_of

_CARDS = 16
_MOST_CLASSES = 60  # that each get a case
_TYPICAL = 0.02  # a case needs this share of the rows that its class's busiest prototype serves
_TRAITS = 3


@dataclass(frozen=True, eq=False)
class Case:
    """Prototype `k`, with its `rows` among those of `Served`, and the `truth` of all its rows.

    A class that the model hardly ever names is not `is_served`; its case has the class's own rows.
    A case `is_hidden` if its counts would tell of fewer than five rows, here or by subtraction.
    """

    k: int
    name: str
    rows: Array
    truth: Truth
    share: float
    traits: list[CaseTrait]
    is_served: bool
    is_hidden: bool


def in_turns(labels: Array, count: int) -> Array:
    """The places of `count` items, taken from each label in turn, and of at least one of each."""
    turns = [int((labels[:at] == label).sum()) for at, label in enumerate(labels)]
    return np.sort(np.argsort(turns, kind="stable")[: max(count, turns.count(0))])


def name_of(served: Served, k: int, share: float = 1) -> str:
    """`share` of its rows have the prototype's class."""
    if not len(served.study.roles.target.classes):
        value = short(float(f"{served.model.prototype_values_[k]:.3g}"))
        return f"{served.study.roles.target.answer_word} {value} (prototype {k})"
    label = served.model.prototype_labels_[k]
    return f"{label if share >= 0.5 else f'raised chance of {label}'} (prototype {k})"


def _of_numbers(served: Served, sizes: Array) -> list[int]:
    busiest = np.argsort(-sizes, kind="stable")[:_CARDS]
    busiest = busiest[sizes[busiest] >= max(_TYPICAL * sizes.max(), served.fewest)]
    return busiest[np.argsort(served.model.prototype_values_[busiest], kind="stable")].tolist()


def _of_classes(served: Served, counts: Array, weights: Array) -> dict[int, bool]:
    """Whether each listed prototype is served; by class, the rarest first, or in their order."""
    sizes, totals, listed = counts.sum(axis=1), counts.sum(axis=0), dict[int, bool]()
    shares = weights / weights.sum(axis=1, keepdims=True).clip(1e-300)
    usual = weights.sum(axis=0) / weights.sum()
    order = np.argsort(totals, kind="stable")
    for label in np.sort(order) if served.study.roles.target.is_ordered else order:
        own = np.flatnonzero(served.labels == label)
        own = own[np.argsort(-sizes[own], kind="stable")]
        if len(own) and totals[label]:
            least = max(_TYPICAL * sizes[own[0]], min(FEWEST_ROWS, totals[label]))
            typical = own[(sizes[own] >= least) & (shares[own, label] >= min(usual[label], 0.5))]
            listed |= dict.fromkeys(typical[:_CARDS].tolist(), True) or {int(own[0]): False}
    prototypes = np.array(list(listed), int)
    kept = prototypes[in_turns(served.labels[prototypes], _CARDS)][:_MOST_CLASSES]
    return {k: listed[k] for k in kept.tolist()}


def cases_of(served: Served) -> list[Case]:
    target = served.study.roles.target
    rows, truth = target.known(served.study.data.table)
    truth = target.public(truth, None) if served.fewest > 1 else truth
    members, has_classes = served.serving[rows], bool(len(target.classes))
    outcomes = truth.y if has_classes else np.zeros(len(rows), int)
    counts, weights = np.zeros((2, len(served.cases), len(target.classes) or 1))
    np.add.at(counts, (members, outcomes), 1)
    np.add.at(weights, (members, outcomes), truth.weight)
    if has_classes:
        listed = _of_classes(served, counts, weights)
    else:
        listed = dict.fromkeys(_of_numbers(served, counts[:, 0]), True)
    is_unlisted = np.array([not listed.get(k) for k in range(len(counts))])
    is_hidden, found = hidden_lines(counts, served.fewest, is_unlisted), []
    for k, is_served in listed.items():
        label = served.labels[k]
        is_own = members == k if is_served else truth.y == label
        own = np.flatnonzero(served.members == k if is_served else served.y == label)
        if len(own):
            own_truth = truth.take(is_own)
            name = name_of(served, k, own_truth.mean(own_truth.y == label))
            traits = traits_of(served, own, _TRAITS, k)
            share, hides = truth.mean(is_own), bool(is_hidden[k]) and is_served
            found.append(Case(k, name, own, own_truth, share, traits, is_served, hides))
    return found
