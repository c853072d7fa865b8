"""What the final model makes of a study's rows and of its own cases, for a report to show."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from ...auto.default_model import DefaultModel
from ...auto.search.candidates import NEAREST
from ...columns.channels import Channels
from ...columns.coded import Coded
from ...columns.kinds.shared.derivations import Filter
from ...engine import Array
from ...engine.thinning import thinned, thinning
from ...fitting.contracts import LabelledPrototypes, Relevances, Undilutes, classes_of, offers
from ...insight.effects import Effect, Effects
from ...insight.profiles import Profiles
from ...runtime.privacy import FEWEST_ROWS
from ...targets.answers import Answers
from .study import FitStudy

_CELLS = 2**23  # bounds the memory of the rows that are described
_COMPARED = 1000  # rows; enough to find examples among, and more only cost time
_REACHED = 5 * _COMPARED  # rows; a landmark reaches only a few of them, so it takes more
_EFFECTS = 6  # columns, which fill two lines of a page
_RELEVANT = 0.01  # the share from which a column is worth showing
_OF_THE_LARGEST = 0.25  # where all shares are small, so much of the largest is enough
_PART = 0.15  # of the effect of a column's strongest part, from which another is shown


class Stretch(NamedTuple):
    """A range of a curve. Rows that are high in it, as prepared, lean to the class `label`; or
    where there are no classes, to a number that `is_higher` or lower."""

    name: str
    share: float
    preparation: str
    label: str | None
    is_higher: bool


@dataclass(frozen=True)
class Served:
    """Some labelled `rows` of a study. No group of fewer than `fewest` is shown."""

    study: FitStudy
    rows: Array
    y: Array
    X: Coded
    fewest: int

    @classmethod
    def of(cls, study: FitStudy) -> "Served":
        data = study.data
        rows, truth = study.roles.target.reader.known(data.table)
        sample = thinning(len(rows) * data.coded.columns.width, _CELLS)
        kept = np.arange(len(rows))[sample]
        if sample.step > 1:  # a rare class keeps some rows
            labels = range(len(study.roles.target.classes))
            firsts = [np.flatnonzero(truth.y == label)[:FEWEST_ROWS] for label in labels]
            kept = np.unique(np.concatenate([kept, *firsts]))
        X = data.public[rows[kept]]
        model = study.model.estimator
        if offers(model, Undilutes):
            X = model.undiluted(X)
        return cls(study, rows[kept], truth.y[kept], X, study.fewest)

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
        """The index of each prototype's class; all 0 where they have none. Where the nearest one
        alone decides, that is the class that its rows get, under any threshold."""
        if not offers(self.model, LabelledPrototypes):
            return np.zeros(len(self.cases), int)
        labels = np.array(self.model.prototype_labels_, object)
        if self.study.form == NEAREST:
            labels[self.members] = self.study.model.estimator.predict(self.X)
        classes = self.study.held.target.classes.tolist()
        return np.array([classes.index(label) for label in labels])

    @cached_property
    def serving(self) -> Array:
        """The prototype of every row, as `rows.csv` has it."""
        return self.model.nearest_prototype(self.study.data.coded)

    @property
    def members(self) -> Array:
        return self.serving[self.rows]

    @property
    def held_members(self) -> Array:
        return self.serving[self.study.held.rows]

    @cached_property
    def profiles(self) -> Profiles:
        """By class, or else by prototype."""
        if count := len(self.study.roles.target.classes):
            return Profiles.of(self.X, self.y, count)
        return Profiles.of(self.X, self.members, len(self.cases))

    @cached_property
    def weights(self) -> Array:
        """Of each column: its relevance, or else how much it differs between the `profiles`."""
        return self.model.relevances_ if offers(self.model, Relevances) else self.profiles.contrasts

    @cached_property
    def leading(self) -> list[int]:
        """The columns that matter, most first; one for all that stand in for one another."""
        shares = {each.columns[0]: each.share.value for each in self.study.relevances}
        if not shares:
            shares = dict(enumerate(self.weights.tolist()))
        least = min(_RELEVANT, _OF_THE_LARGEST * max(shares.values()))
        # One pixel, or one channel of a curve, tells nothing by itself.
        if self.study.data.canvas:
            return []
        channels = {j for curve in self.study.data.curves for j in curve.cells.tolist()}
        ranked = sorted(shares, key=lambda j: -shares[j])
        return [j for j in ranked if shares[j] > least and j not in channels]

    @cached_property
    def leading_effects(self) -> dict[int, list[Effect]]:
        """For each of the first `leading` columns: its parts that matter, the strongest first."""
        of_first_repeat = self.study.fold_models[: self.study.n_folds]
        effects = Effects(self.model, self.X, of_first_repeat)
        by_column = {}
        for column in self.leading[:_EFFECTS]:
            if parts := sorted(effects.of(column), key=lambda part: -part.size):
                by_column[column] = [part for part in parts if part.size >= _PART * parts[0].size]
        return by_column

    @cached_property
    def stretches(self) -> list[Stretch]:
        """The ranges of the study's curves, the most relevant first."""
        curves = self.study.data.curves
        stretches = [stretch for curve in curves for stretch in self._stretches_of(curve)]
        return sorted(stretches, key=lambda stretch: -stretch.share)

    def _stretches_of(self, curve: Channels) -> Iterator[Stretch]:
        model = self.model
        steps = model.inputs_.steps if isinstance(model, DefaultModel) else ()
        filters = {int(step.cells[0]): step for step in steps if isinstance(step, Filter)}
        preparation = filters.get(int(curve.cells[0]))
        X = thinned(self.X, _COMPARED)
        prepared = X.array.astype(float)
        if preparation:
            prepared[:, preparation.cells] = preparation(prepared)
        has_classes = bool(classes_of(model))
        answers = model.predict_proba(X) if has_classes else model.predict(X)[:, None]
        for name, cells in curve.ranges():
            channel = prepared[:, cells[self.weights[cells].argmax()]]
            together = np.nan_to_num(channel - np.nanmean(channel)) @ answers
            yield Stretch(
                name=name,
                share=float(self.weights[cells].sum()),
                preparation=preparation.name if preparation else "",
                label=str(model.classes_[together.argmax()]) if has_classes else None,
                is_higher=bool(together[0] > 0),
            )

    def nearest_of(self, rows: Array, k: int | None) -> Array:
        """Some of the `rows`, the nearest to any prototype k first."""
        sample = thinned(rows, _COMPARED)
        if k is None:
            return sample
        distances = self.model.prototype_distances(self.X[sample])[:, k]
        return sample[np.argsort(distances, kind="stable")]

    def rows_of_landmarks(self, most: int) -> Iterator[Array]:
        """For each of the `most` landmarks that move the answers most, the rows that it reaches."""
        if not (isinstance(self.model, DefaultModel) and self.model.predictor_.landmarks):
            return
        sample = thinned(np.arange(len(self.y)), _REACHED)
        reach, pull = self.model.landmark_reach(self.X[sample])
        for mark in np.argsort(-pull * reach.sum(axis=0), kind="stable")[:most]:
            count = max(int(reach[:, mark].sum()), FEWEST_ROWS)
            yield sample[np.argsort(-reach[:, mark], kind="stable")[:count]]

    @property
    def landmark_share(self) -> float:
        """Of the variation in the answers, for a model with landmarks."""
        return float(self.model.landmark_share(thinned(self.X, _COMPARED)))

    @property
    def average_answer(self) -> float:
        """The number from which an explanation against the average row starts."""
        return float(self.model.explain(self.X[:1]).base[0])

    def answers_for(self, prototypes: Array) -> Answers:
        return self.study.held.target.modeller.answers(
            self.model, self.cases[prototypes], None, None
        )

    def answers_own_class(self, k: int) -> bool:
        """Whether the model names a prototype's class for its case."""
        return bool(self.model.predict(self.cases[k : k + 1])[0] == self.model.prototype_labels_[k])


def nearest_items(study: FitStudy, count: int) -> Array:
    """(prototypes, count): the nearest items of a matrix of dissimilarities."""
    distances = study.model.estimator.prototype_distances(study.data.X)
    return np.argsort(distances, axis=0, kind="stable")[:count].T


def profiles_by_prototype(study: FitStudy, rows: Array) -> Profiles:
    """For a kernel model, whose prototypes are real rows."""
    model = study.model.estimator
    X = study.data.coded[rows]
    return Profiles.of(X, model.nearest_prototype(X), len(model.prototype_rows_))
