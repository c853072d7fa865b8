"""Classifiers that descend a cost. A subclass names its rule and its distance."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..distances import Distance, DistanceLike, MatrixRelevance, Relevance, resolve
from ..distances.learnable import ready_for
from ..distances.learned import Learned, Matrix
from ..distances.learned_angle import Angle
from ..distances.linear import Fixed, roots_of
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Chunk, Rows
from ..engine.lbfgs import lbfgs
from ..fitting.calibration import Calibration
from ..fitting.checks import Seed, check_choice, check_count, check_number, generator
from ..fitting.codebook import Codebook
from ..fitting.donor_choice import with_donors
from ..fitting.inputs import Tabular, columns_in
from ..runtime.errors import InputError
from .differences import Differences
from .first_focus import FirstFocus
from .focus import Focus
from .mean_cost import Objective
from .relevance import MatrixReadout
from .rules import Cost, NearestLikelihood
from .snapshots import Stage, Watcher, watched
from .solvers import Adam, descend, waypoint
from .sparsity import kept_columns
from .start import PerClass, prototype_counts, starting_prototypes
from .stream import Streaming
from .tether import Tether, followed, rows_to_tether
from .tethered import Learning, Tethered

_FOCUSED_REGULARIZATION = 10.0  # by default; focus.py says how the penalty's size was chosen
_ROUNDS = 4  # in which several prototypes a class are given their rows anew
_IN_USE = 0.01  # of the mean relevance; the penalty takes an idle column near 0, not to it
_CHOSEN = 2  # a column that was chosen by the rows flatters them as two others would
_TYPICAL_ROWS = 2048  # enough for a typical distance; more only cost time
_STRETCHES = (1, 8, 64)  # none, and two that take a light class's prototype well out of a heavy one


class GradientLVQ(MatrixReadout, Streaming):
    """Parameters of the family; `docs/classifiers.md` has the formulas."""

    fits_in_chunks = True
    prototypes_per_class: PerClass
    distance: DistanceLike
    tether: float | None
    regularization: float | None
    rank_penalty = 0.0
    sparsity = 0.0
    relevances: ArrayLike | None = None
    learn_relevances = True
    solver: str
    learning_rate: float
    batch_size: int
    max_iter: int
    tol: float
    init: str | ArrayLike
    random_state: Seed
    _published_regularization = 10.0
    _learning: Learning | None = None  # of a model on a tether; `partial_fit` goes on with it
    _watcher: Watcher | None = None

    def _distance(self) -> Distance:
        return resolve(self.distance)

    def _rules(self, distance: Distance, labels: Array, first: Chunk) -> list[Cost]:
        """The rule, or several that share the iterations one after the other. The `first` rows
        have their distances to the prototypes at the start."""
        raise NotImplementedError

    @property
    def _has_likelihood(self) -> bool:
        """Whether the cost is a likelihood, and no margin."""
        return True

    @property
    def _tether(self) -> float:
        if self.tether is not None:
            return float(self.tether)
        return 1.0 if self._has_likelihood else 0.0

    def _is_focused(self, distance: Distance) -> bool:
        """Whether the weights of `distance` are learned under the penalty on their columns. A
        margin would escape it, as it is the same for any size of Ω."""
        is_learned = isinstance(distance, Learned) and self.learn_relevances
        return bool(self._tether and self._has_likelihood and is_learned)

    def _regularization(self, distance: Distance) -> float:
        if self.regularization is not None:
            return self.regularization
        is_focused = self._is_focused(distance)
        return _FOCUSED_REGULARIZATION if is_focused else self._published_regularization

    @property
    def is_in_focus(self) -> bool:
        """Whether the fitted relevances were learned under the penalty on idle columns."""
        return bool(self._learning and self._learning.focus)

    @property
    def offsets_(self) -> Array:
        """What is added to the distances from each prototype; 0 without a tether."""
        offsets = self.codebook_.offsets
        return np.zeros(len(self.codebook_.W)) if offsets is None else offsets

    def _learn(self, rows: Rows) -> tuple[Codebook, list[float]]:
        check_choice("solver", self.solver, ("lbfgs", "waypoint", "sgd"))
        check_count("max_iter", self.max_iter, 0)
        check_count("batch_size", self.batch_size)
        for name in ("tol", "rank_penalty", "sparsity", "learning_rate"):
            check_number(name, getattr(self, name))
        for name in ("tether", "regularization"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name))
        book, history = self._train(rows)
        if self.sparsity and len(history) > 1:
            book, history = self._train(rows, kept_columns(book, rows, self._rule, self.sparsity))
        return book, history

    def _calibration(self, D: Array, y: Array, weight: Array) -> Calibration:
        floor = self._rule.floor if isinstance(self._rule, NearestLikelihood) else 0.0
        return Calibration.of(D, y, weight, floor)

    def _coordinates_in_use(self) -> int:
        if not self.is_in_focus:
            return super()._coordinates_in_use()
        relevances = self.relevance_diagonal()
        used = int((relevances > _IN_USE * relevances.mean()).sum())
        return min(_CHOSEN * used, len(relevances))

    def _fold_model(self) -> Self:
        model = super()._fold_model()
        model._watcher = None
        return model

    @contextmanager
    def watched_by(self, watcher: Watcher) -> Iterator[None]:
        """A `fit` inside hands each stage of its training to the `watcher`."""
        self._watcher = watcher
        try:
            yield
        finally:
            del self._watcher

    def stages(self, X: Tabular, y: ArrayLike) -> list[Stage]:
        """Train a copy of the model, and keep what it was at each step.

        Parameters
        ----------
        X, y
            As in `fit`.

        Returns
        -------
        stages : list of Stage
            Each has a `codebook`, and gives the `cost` of any rows.
        """
        model = clone(self)
        stages: list[Stage] = []
        with model.watched_by(stages):
            model.fit(X, y)
        return stages

    def _filling_scaler(self, rows: Rows, distance: Distance, kept: Array | None) -> Scaler:
        scaler = self._scaler(rows, distance)
        return with_donors(scaler if kept is None else scaler.keeping(kept), rows)

    def _given_relevances(self, scaler: Scaler, is_diagonal: bool) -> Array | None:
        """For the columns as they are scaled."""
        if self.relevances is None:
            if not self.learn_relevances:
                raise InputError("With learn_relevances=False, give the relevances to keep.")
            return None
        given = np.asarray(self.relevances, float)
        widths = np.diff(columns_in(self).edges)
        if given.shape == widths.shape:  # a category's is shared among its levels
            given = (given / widths).repeat(widths)
        roots_of(given, len(scaler.gain))  # refuses what is no relevance matrix of these columns
        per_unit = scaler.standardising(is_diagonal)
        return given * (np.outer(per_unit, per_unit) if given.ndim == 2 else per_unit**2)

    def _space(self, rows: Rows, kept: Array | None) -> tuple[Space, Rows]:
        """The distance at its start, and the rows as it takes them."""
        distance = self._distance()
        scaler = self._filling_scaler(rows, distance, kept)
        is_fixed_matrix = not (self.learn_relevances or self._tether)
        is_diagonal = isinstance(distance, Relevance) and not is_fixed_matrix
        given = self._given_relevances(scaler, is_diagonal)
        is_kept_on_tether = self._tether and not self.learn_relevances
        is_on_columns = self._is_focused(distance) or is_kept_on_tether
        if is_on_columns and isinstance(distance, MatrixRelevance):
            distance = distance.on_columns()
        elif given is not None and is_fixed_matrix:
            distance = Fixed(given)
        space, rows = Space.of(rows, distance, scaler)
        if given is not None and isinstance(distance, Relevance | Matrix):
            space = space.using(distance.starting_from(given))
        return space, rows

    def _start(
        self, space: Space, rows: Rows, W: Array, labels: Array
    ) -> tuple[Distance, Focus | None]:
        """The distance with the weights that it starts from, and any penalty on their columns."""
        distance = space.distance
        if not (self._is_focused(distance) or isinstance(distance, Angle)):
            return ready_for(distance, labels), None
        assert isinstance(distance, Learned)
        counts = self._as_numbered(self.class_shares_)[: labels[-1] + 1] * rows.total_weight
        differences = Differences(rows, np.maximum(counts, 1e-300))
        first = FirstFocus(
            differences,
            space.scaler,
            distance,
            W,
            labels,
            is_level=columns_in(self).expanded_levels > 0,
            is_full=bool(self.rank_penalty),
        )
        distance, focus = first.start(None if self.relevances is None else distance.weights_)
        return distance, focus if self._is_focused(distance) else None

    def _train(self, rows: Rows, kept: Array | None = None) -> tuple[Codebook, list[float]]:
        """With the `kept` columns alone, if they are given."""
        rng = generator(self.random_state)
        counts = prototype_counts(self.prototypes_per_class, self.numbered_classes_)
        space, inside = self._space(rows, kept)
        W, labels = starting_prototypes(self.init, space, inside, counts, rng)
        distance, focus = self._start(space, inside, W, labels)
        typical = inside.sample(_TYPICAL_ROWS).chunk()
        first = typical._replace(X=distance.pairwise(typical.X, W))
        rules = self._rules(distance, labels, first)
        # `partial_fit` goes on with these two.
        self._rule = rules[-1]
        self._learning = None
        if self._watcher is not None:
            self._watcher.clear()
        book = Codebook(space.using(distance), W, labels)
        if self._tether:
            unit = 1.0 if focus else self._rule.unit(typical_distance(first.X))
            self._learning = Learning(unit, focus, is_fixed=not self.learn_relevances)
            sample = rows_to_tether(rows, counts, rng)
            return self._train_tethered(inside, sample, book, rules, rng)
        return self._train_free(inside, book, rules, rng)

    def _train_free(
        self, rows: Rows, book: Codebook, rules: list[Cost], rng: np.random.Generator
    ) -> tuple[Codebook, list[float]]:
        labels = book.labels
        history: list[float] = []
        if labels[0] == labels[-1]:
            return book, [0.0]
        if self.class_weight is not None and isinstance(self.init, str):
            objective = Objective(rows, book.space.distance, labels, rules[-1])
            book = replace(book, W=_made_room(objective, book.W))
        iterations = np.diff(np.linspace(0, self.max_iter, len(rules) + 1).astype(int))
        for rule, count in zip(rules, iterations):
            objective = self._free(rows, book, rule, rows.total_weight)
            x, costs = self._descend(objective, objective.join(book.W), book.space, count, rng)
            book = objective.codebook(x, book.space)
            history += costs[1:] if history else costs
        return book, history

    def _train_tethered(
        self, rows: Rows, sample: Rows, book: Codebook, rules: list[Cost], rng: np.random.Generator
    ) -> tuple[Codebook, list[float]]:
        """In rounds, each of which first ties the prototypes to the rows that they serve by then.
        The last has half of the iterations."""
        learning = self._learning
        labels = book.labels
        history: list[float] = []
        assert learning is not None
        offsets = -learning.unit * np.log(rows.class_weights[labels])
        book = replace(book, offsets=offsets - offsets.min())
        if labels[0] == labels[-1]:
            return book, [0.0]
        if len(rules) == 1 and np.bincount(labels).max() > 1:
            rules = rules * _ROUNDS
        ends = np.linspace(0, self.max_iter // 2, len(rules))[1:].astype(int)
        weights = learning.parameters(book.space.distance, evenly=self.relevances is None)
        for rule, count in zip(rules, np.diff([0, *ends, self.max_iter])):
            tether = Tether.around(book, sample, self._tether)
            objective = self._tethered(rows, book, rule, tether, rows.total_weight)
            start = objective.join(weights, book)
            x, costs = self._descend(objective, start, book.space, count, rng)
            book = objective.codebook(x, book.space)
            _, weights, _ = objective.parts(x)
            self._rule = objective.rule_at(x)
            history += costs[1:] if history else costs
        return book, history

    def _descend(
        self,
        objective: Objective | Tethered,
        x: Array,
        space: Space,
        count: int,
        rng: np.random.Generator,
    ) -> tuple[Array, list[float]]:
        if self.solver == "sgd":
            path = Adam.at(objective, x).path(
                objective, x, self.learning_rate, self.batch_size, rng
            )
        elif self.solver == "lbfgs":
            path = lbfgs(objective, x)
        else:
            path = waypoint(objective, x)
        if self._watcher is not None:
            path = watched(path, objective, space, self._watcher)
        return descend(path, count, self.tol)

    def _free(self, rows: Rows, book: Codebook, rule: Cost, seen: float) -> Objective:
        distance = book.space.distance
        regularization = self._regularization(distance) / seen
        return Objective(rows, distance, book.labels, rule, regularization, self.rank_penalty)

    def _tethered(
        self, rows: Rows, book: Codebook, rule: Cost, tether: Tether, seen: float
    ) -> Tethered:
        assert self._learning is not None
        distance = book.space.distance
        regularization = self._regularization(distance)
        if isinstance(rule, NearestLikelihood) and rule.reach:
            regularization = 0.0  # it would close columns before the prototypes have spread out
        return Tethered(
            rows,
            distance,
            book.labels,
            rule,
            tether,
            self._learning,
            seen=seen,
            regularization=regularization,
            rank_penalty=self.rank_penalty,
        )

    def _follow(self, batch: Rows, own: Array, served: Array) -> Array:
        book = self.codebook_
        return followed(book, batch, own, served) if self._learning else book.W

    def _advance(self, rows: Rows) -> tuple[Codebook, float]:
        book = self.codebook_
        seen = self.n_samples_seen_
        objective: Objective | Tethered
        if self._learning:
            tether = Tether.holding(book.W)
            objective = self._tethered(rows, book, self._rule, tether, seen)
            x = objective.join(self._learning.parameters(book.space.distance), book)
        else:
            objective = self._free(rows, book, self._rule, seen)
            x = objective.join(book.W)
        if self._state is None:
            self._state = Adam.at(objective, x)
        rate = self.learning_rate * min(1, len(rows) / self.batch_size) ** 0.5
        x, cost = self._state.epoch(
            objective, x, rate, self.batch_size, np.random.default_rng(seen)
        )
        return objective.codebook(x, book.space), cost


def typical_distance(D: Array) -> float:
    """From a row to its nearest prototype. With a prototype on nearly every row, that would say
    nothing of the scale, so it is at least a fiftieth of the mean distance."""
    return float(max(D.min(axis=1).mean(), D.mean() / 50)) or 1.0


def _made_room(objective: Objective, W: Array) -> Array:
    """`W`, stretched about the heavy classes if that at least halves the cost.

    A light class's prototype amid a heavy class is pushed from all sides, and would stay there.
    """
    centre = np.average(W, axis=0, weights=objective.rows.class_weights[objective.labels])
    project = objective.distance.domain.project
    trials = [project(centre + stretch * (W - centre)) for stretch in _STRETCHES]
    costs = np.array([objective(objective.join(trial))[0] for trial in trials])
    costs[1:] += abs(costs[0]) / 2
    return trials[np.argmin(costs)]
