"""The rows of a study, by the prototype that serves them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator

from ..auto.base import DefaultModel
from ..columns.coded import Coded
from ..engine import Array
from ..fitting.contracts import LabelledPrototypes, Relevances, offers
from ..insight.profiles import Profiles
from ..runtime.wording import short
from ..studies.fit.fitting import FitStudy

_CELLS = 2**23  # of the rows that are described
_CARDS = 16
_MOST_COMPARED = 300  # prototypes, whose distances from all rows are held at once
_WORTH_NAMING = 0.2  # of the leading column's merit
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
        return cls(study, rows[::step], truth.y[::step], data.coded[rows[::step]], fewest)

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

    def _nearness(self, X: Coded) -> Array:
        return getattr(self.model, "biases_", 0) - self.model.prototype_distances(X)

    @cached_property
    def members(self) -> Array:
        """The prototype that each row belongs to: the nearest of the row's own class, if any."""
        if not offers(self.model, LabelledPrototypes) or len(self.cases) > _MOST_COMPARED:
            return self.model.nearest_prototype(self.X)
        nearness = self._nearness(self.X)
        return np.where(self.labels == self.y[:, None], nearness, -np.inf).argmax(axis=1)

    @cached_property
    def held_nearest(self) -> Array:
        """For each held-out row, our prototype that matches the one which served it in its fold.

        So no row's own outcome decides which prototype it is counted with.
        """
        study, model = self.study, self.model
        X = study.data.coded[study.held.rows]
        nearest = model.nearest_prototype(X)
        if len(study.fold_models) % (int(study.folds.max()) + 1):  # a fold had nothing to learn
            return nearest
        for fold, theirs in zip(np.unique(study.folds), study.fold_models):
            own = np.flatnonzero(study.folds == fold)
            nearest[own] = self._matching(theirs, X[own], nearest[own])
        return nearest

    def _matching(self, theirs: BaseEstimator, X: Coded, ours: Array) -> Array:
        """Our prototypes for rows that a fold's model, `theirs`, had not seen."""
        model = self.model
        if not offers(model, LabelledPrototypes):
            # The fold's model says which of our prototypes each row is most like.
            places, cases = theirs.transform(X), theirs.transform(self.cases)
            return cdist(places, cases).argmin(axis=1)
        if len(self.cases) > _MOST_COMPARED:
            return ours
        is_own = model.prototype_labels_ == theirs.predict(X)[:, None]
        nearness = self._nearness(X)
        return np.where(is_own, nearness, -np.inf).argmax(axis=1)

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
        _, leaders, own = np.unique(labels[busiest], return_index=True, return_inverse=True)
        is_typical = sizes[busiest] > _TYPICAL * sizes[busiest[leaders]][own]
        busiest = busiest[is_typical & (sizes[busiest] >= self.fewest)]
        if not offers(self.model, LabelledPrototypes):
            return busiest[:_CARDS][np.argsort(self.model.prototype_values_[busiest[:_CARDS]])]
        firsts = np.unique(labels[busiest], return_index=True)[1]
        places = np.r_[np.sort(firsts), np.setdiff1d(np.arange(len(busiest)), firsts)][:_CARDS]
        return busiest[np.sort(places)]

    def name(self, k: int) -> str:
        if offers(self.model, LabelledPrototypes):
            return f"{self.model.prototype_labels_[k]} (prototype {k})"
        value = short(float(f"{self.model.prototype_values_[k]:.3g}"))
        return f"{self.study.roles.target.answer_word} {value} (prototype {k})"

    def sets_apart(self, rows: Array, most: int) -> list[tuple[str, str]]:
        """The columns that matter most for some of the rows, each with what is usual among them."""
        columns, X = self.X.columns, self.X.array
        shifts = Profiles.of(self.X, np.isin(np.arange(len(X)), rows).astype(int), 2).shifts[1]
        apart = np.maximum.reduceat(np.abs(shifts), columns.edges[:-1])
        # Dates and words can set rows apart in ways that their means do not show.
        apart = np.where(
            [f.is_typed and not f.levels for f in columns.features], apart.clip(1), apart
        )
        merit, found = apart * np.sqrt(self.weights), list[tuple[str, str]]()
        for curve in self.study.data.curves:  # one channel speaks for each range
            for _, own in curve.ranges():
                merit[own] *= own == own[merit[own].argmax()]
        for j in np.argsort(-merit, kind="stable")[: 2 * most]:
            cells, feature = columns.own(X, j), columns.features[j]
            is_worth = merit[j] > _WORTH_NAMING * merit.max() or (len(found) < 2 and merit[j] > 0)
            if is_worth and (usual := feature.usual(cells[rows], cells)):
                found.append((feature.name, usual))
        return found[:most]
