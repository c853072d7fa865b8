"""What the final model makes of a study's rows and of its own cases, for a report to show."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.base import BaseEstimator

from ...auto.base import DefaultModel
from ...columns.coded import Coded
from ...engine import Array
from ...fitting.contracts import LabelledPrototypes, Relevances, Undilutes, offers
from ...insight.effects import Effects
from ...insight.profiles import Profiles
from ...runtime.privacy import FEWEST_ROWS
from ...runtime.wording import short
from ...targets.answers import Answers
from ...targets.base import Truth
from .fitting import FitStudy

_CELLS = 2**23  # of the rows that are described
_CARDS = 16
_COMPARED = 1000  # of a prototype's rows, among which its examples are found
_APART = 0.25  # deviations, by which a trait's rows must differ from all
_WORTH_NAMING = 0.2  # of the leading column's contrast
_TYPICAL = 0.02  # a card needs this share of the rows that its class's busiest prototype serves


@dataclass(frozen=True)
class Served:
    """Some labelled `rows` of a study. No group of fewer than `fewest` is shown."""

    study: FitStudy
    rows: Array
    y: Array
    X: Coded
    fewest: int

    @classmethod
    def of(cls, study: FitStudy, fewest: int) -> "Served":
        data = study.data
        rows, truth = study.roles.target.known(data.table)
        step = len(rows) * data.coded.columns.width // _CELLS + 1
        X, model = data.public[rows[::step]], study.model.estimator
        X = model.undiluted(X) if offers(model, Undilutes) else X
        return cls(study, rows[::step], truth.y[::step], X, fewest)

    @property
    def model(self) -> BaseEstimator:
        return self.study.model.estimator

    @cached_property
    def cases(self) -> Coded:
        """The prototypes, as rows."""
        if isinstance(self.model, DefaultModel):
            return Coded(self.model.typical_cases_.array, self.X.columns)
        return Coded(self.X.columns.contract(self.model.prototypes_), self.X.columns)

    @cached_property
    def labels(self) -> Array:
        """The index of each prototype's class; all 0 where they have none."""
        if not offers(self.model, LabelledPrototypes):
            return np.zeros(len(self.cases), int)
        classes = self.study.held.target.classes.tolist()
        return np.array([classes.index(label) for label in self.model.prototype_labels_])

    @cached_property
    def _serving(self) -> Array:
        """The prototype of every row, as `rows.csv` has it."""
        return self.model.nearest_prototype(self.study.data.coded)

    @property
    def members(self) -> Array:
        return self._serving[self.rows]

    @property
    def held_members(self) -> Array:
        return self._serving[self.study.held.rows]

    @cached_property
    def _all_members(self) -> tuple[Array, Truth]:
        target, data = self.study.roles.target, self.study.data
        rows, truth = target.known(data.table)
        return self._serving[rows], target.public(truth, None) if self.fewest > 1 else truth

    def truth_of(self, k: int) -> Truth:
        """Of all labelled rows that a prototype serves."""
        members, truth = self._all_members
        return truth.take(members == k)

    def share_of(self, k: int) -> float:
        members, truth = self._all_members
        return truth.mean(members == k)

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles.of(self.X, self.members, len(self.cases))

    @cached_property
    def weights(self) -> Array:
        """Of each column: its relevance, or else how much it differs between the prototypes."""
        return self.model.relevances_ if offers(self.model, Relevances) else self.profiles.contrasts

    @cached_property
    def listed(self) -> Array:
        """The prototypes that get a card: the busiest, with one of each class first."""
        sizes, labels = self.profiles.sizes, self.labels
        busiest = np.argsort(-sizes, kind="stable")
        _, leaders, label_index = np.unique(labels[busiest], return_index=True, return_inverse=True)
        is_typical = sizes[busiest] > _TYPICAL * sizes[busiest[leaders]][label_index]
        busiest = busiest[is_typical & (sizes[busiest] >= self.fewest)]
        if not offers(self.model, LabelledPrototypes):
            return busiest[:_CARDS][np.argsort(self.model.prototype_values_[busiest[:_CARDS]])]
        firsts = np.unique(labels[busiest], return_index=True)[1]
        places = np.r_[np.sort(firsts), np.setdiff1d(np.arange(len(busiest)), firsts)][:_CARDS]
        return busiest[np.sort(places)]

    def nearest_members(self, k: int) -> Array:
        """Some of the rows that a prototype serves, the nearest first."""
        members = np.flatnonzero(self.members == k)
        some = members[:: len(members) // _COMPARED + 1]
        return some[np.argsort(self.model.prototype_distances(self.X[some])[:, k], kind="stable")]

    def rows_of_landmarks(self, most: int) -> Iterator[Array]:
        """For each of the `most` landmarks that move the answers most, the rows that it reaches."""
        if not (isinstance(self.model, DefaultModel) and self.model.predictor_.landmarks):
            return
        some = np.arange(0, len(self.y), len(self.y) // (5 * _COMPARED) + 1)
        reach, pull = self.model.landmark_reach(self.X[some])
        for mark in np.argsort(-pull * reach.sum(axis=0), kind="stable")[:most]:
            count = max(int(reach[:, mark].sum()), FEWEST_ROWS)
            yield some[np.argsort(-reach[:, mark], kind="stable")[:count]]

    @property
    def landmark_share(self) -> float:
        """Of the variation in the answers, for a model with landmarks."""
        return float(self.model.landmark_share(self.X[:: len(self.y) // _COMPARED + 1]))

    @cached_property
    def effects(self) -> Effects:
        folds = self.study.fold_models[: int(self.study.folds.max()) + 1]
        return Effects(self.model, self.X, folds)

    @property
    def average_answer(self) -> float:
        """The number from which an explanation against the average row starts."""
        return float(self.model.explain(self.X[:1]).base[0])

    def answers_for(self, prototypes: Array) -> Answers:
        return self.study.held.target.answers(self.model, self.cases[prototypes], None, None)

    def answers_own_class(self, k: int) -> bool:
        """Whether the model names a prototype's class for its case."""
        return bool(self.model.predict(self.cases[k : k + 1])[0] == self.model.prototype_labels_[k])

    def answer_text(self, k: int) -> str:
        return self.study.held.target.answer_text(self.model, self.cases[k : k + 1])

    def name(self, k: int) -> str:
        if offers(self.model, LabelledPrototypes):
            truth, label = self.truth_of(k), self.model.prototype_labels_[k]
            share = truth.mean(truth.y == self.labels[k]) if len(truth.y) >= self.fewest else 1
            return f"{label}{f' in {share:.0%}' * (share < 0.5)} (prototype {k})"
        value = short(float(f"{self.model.prototype_values_[k]:.3g}"))
        return f"{self.study.roles.target.answer_word} {value} (prototype {k})"

    def sets_apart(self, rows: Array, most: int) -> list[tuple[str, str]]:
        """The columns that matter most for some of the rows, each with what is usual among them."""
        columns, X = self.X.columns, self.X.array
        shifts = Profiles.of(self.X, np.isin(np.arange(len(X)), rows).astype(int), 2).shifts[1]
        apart = np.maximum.reduceat(np.abs(shifts), columns.edges[:-1])
        apart[apart < _APART] = 0
        # Dates and words can set rows apart in ways that their means do not show.
        apart = np.where(
            [f.is_typed and not f.levels for f in columns.features], apart.clip(1), apart
        )
        contrast, found = apart * np.sqrt(self.weights), list[tuple[str, str]]()
        for curve in self.study.data.curves:  # one channel speaks for each range
            for _, stretch in curve.ranges():
                contrast[stretch] *= stretch == stretch[contrast[stretch].argmax()]
        for j in np.argsort(-contrast, kind="stable")[: 2 * most]:
            cells, feature = columns.values_of(X, j), columns.features[j]
            is_worth = contrast[j] > _WORTH_NAMING * contrast.max() or (
                len(found) < 2 and contrast[j] > 0
            )
            if is_worth and (usual := feature.usual(cells[rows], cells)):
                found.append((feature.name, usual))
        return found[:most]


def nearest_items(study: FitStudy, count: int) -> Array:
    """(prototypes, count): the nearest items of a matrix of dissimilarities."""
    distances = study.model.estimator.prototype_distances(study.data.X)
    return np.argsort(distances, axis=0, kind="stable")[:count].T


def profiles_by_prototype(study: FitStudy, rows: Array) -> Profiles:
    """For a kernel model, whose prototypes are real rows."""
    model, X = study.model.estimator, study.data.coded[rows]
    return Profiles.of(X, model.nearest_prototype(X), len(model.prototype_rows_))
