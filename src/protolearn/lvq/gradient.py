"""Classifiers that descend a cost. A subclass names its rule and its distance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..distances import Distance, DistanceLike, MatrixRelevance, Relevance, resolve
from ..distances.learnable import ready_for
from ..distances.linear import Fixed
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.lbfgs import lbfgs
from ..fitting.checks import Seed, check_choice, check_count, check_number, generator
from ..fitting.codebook import Codebook
from ..fitting.inputs import Tabular, columns_in
from ..runtime.errors import InputError
from .objective import Objective
from .relevance import MatrixReadout
from .rules import Cost
from .solvers import Adam, Path, descend, waypoint
from .sparsity import kept_columns
from .start import PerClass, prototype_counts, starting_prototypes
from .stream import Streaming


class Stage(NamedTuple):
    """A model at one step of its training."""

    codebook: Codebook
    rule: Cost

    def cost(self, rows: Rows) -> float:
        """Without any penalty."""
        book = self.codebook
        objective = Objective(
            rows.transformed(book.space.forward), book.space.distance, book.labels, self.rule
        )
        return objective(objective.join(book.W))[0]


def _noting(path: Path, objective: Objective, space: Space, stages: list[Stage]) -> Path:
    for x, cost in path:
        W, distance = objective.part(x.copy())
        stages.append(Stage(Codebook(space.using(distance), W, objective.labels), objective.rule))
        yield x, cost


class GradientLVQ(MatrixReadout, Streaming):
    """Parameters of the family; `docs/classifiers.md` has the formulas."""

    fits_in_chunks = True
    prototypes_per_class: PerClass
    distance: DistanceLike
    regularization = rank_penalty = sparsity = 0.0
    relevances: ArrayLike | None = None
    learn_relevances = True
    solver: str
    learning_rate: float
    batch_size: int
    max_iter: int
    tol: float
    init: str | ArrayLike
    random_state: Seed

    def _distance(self) -> Distance:
        return resolve(self.distance)

    def _rules(self, rows: Rows, distance: Distance, W: Array, labels: Array) -> list[Cost]:
        """The rule, or several that share the iterations one after the other."""
        raise NotImplementedError

    def _learn(self, rows: Rows) -> tuple[Codebook, list[float]]:
        check_choice("solver", self.solver, ("lbfgs", "waypoint", "sgd"))
        check_count("max_iter", self.max_iter, 0)
        check_count("batch_size", self.batch_size)
        for name in ("tol", "regularization", "rank_penalty", "sparsity", "learning_rate"):
            check_number(name, getattr(self, name))
        book, history, rule = self._train(rows)
        if self.sparsity and len(history) > 1:
            scaler = book.space.scaler.keeping(kept_columns(book, rows, rule, self.sparsity))
            book, history, rule = self._train(rows, scaler)
        self._rule = rule  # `partial_fit` goes on with it
        return book, history

    def _space(self, rows: Rows, scale: Scaler | None) -> tuple[Space, Rows]:
        """The distance at its start, and the rows as it takes them."""
        scale = scale or self._scaler(rows, self._distance())
        if self.relevances is None:
            if not self.learn_relevances:
                raise InputError("With learn_relevances=False, give the relevances to keep.")
            return Space.of(rows, self._distance(), scale)
        given, widths = np.asarray(self.relevances, float), np.diff(columns_in(self).edges)
        if given.shape == widths.shape:  # a category's is shared among its levels
            given = (given / widths).repeat(widths)
        if not self.learn_relevances:
            return Space.of(rows, Fixed(given), scale)
        space, rows = Space.of(rows, self._distance(), scale)
        assert isinstance(space.distance, Relevance | MatrixRelevance)
        return space.using(space.distance.starting_from(given)), rows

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
        model, found = clone(self), list[Stage]()
        model._train(model._training_rows(X, y, None), None, found)
        return found

    def _train(
        self, rows: Rows, scale: Scaler | None = None, stages: list[Stage] | None = None
    ) -> tuple[Codebook, list[float], Cost]:
        rng = generator(self.random_state)
        space, rows = self._space(rows, scale)
        counts = prototype_counts(self.prototypes_per_class, self.numbered_classes_)
        W, labels = starting_prototypes(self.init, space, rows, counts, rng)
        distance = ready_for(space.distance, labels)
        history: list[float] = []
        rules = self._rules(rows, distance, W, labels)
        if self.class_weight is not None and isinstance(self.init, str) and labels[0] != labels[-1]:
            W = _made_room(Objective(rows, distance, labels, rules[-1]), W)
        iterations = np.diff(np.linspace(0, self.max_iter, len(rules) + 1).astype(int))
        for rule, count in zip(rules, iterations if labels[0] != labels[-1] else []):
            objective = self._objective(rows, distance, labels, rule, rows.total_weight)
            x = objective.join(W)
            if self.solver == "sgd":
                settings = self.learning_rate, self.batch_size, rng
                path = Adam.at(objective, x).path(objective, x, *settings)
            else:
                solver = lbfgs if self.solver == "lbfgs" else waypoint
                path = solver(objective, x)
            x, costs = descend(
                path if stages is None else _noting(path, objective, space, stages), count, self.tol
            )
            W, distance = objective.part(x)
            history += costs[1:] if history else costs
        return Codebook(space.using(distance), W, labels), history or [0.0], rules[-1]

    def _objective(
        self, rows: Rows, distance: Distance, labels: Array, rule: Cost, seen: float
    ) -> Objective:
        return Objective(
            rows, distance, labels, rule, self.regularization / seen, self.rank_penalty
        )

    def _advance(self, rows: Rows) -> tuple[Codebook, float]:
        book, seen = self.codebook_, self.n_samples_seen_
        distance = book.space.distance
        objective = self._objective(rows, distance, book.labels, self._rule, seen)
        x = objective.join(book.W)
        self._state = self._state or Adam.at(objective, x)
        rate = self.learning_rate * min(1, len(rows) / self.batch_size) ** 0.5
        x, cost = self._state.epoch(
            objective, x, rate, self.batch_size, np.random.default_rng(seen)
        )
        W, distance = objective.part(x)
        return Codebook(book.space.using(distance), W, book.labels), cost


def _made_room(objective: Objective, W: Array) -> Array:
    """`W`, stretched about the heavy classes if that at least halves the cost.

    A light class's prototype amid a heavy class is pushed from all sides, and would stay there.
    """
    centre = np.average(W, axis=0, weights=objective.rows.class_weights[objective.labels])
    trials = [objective.distance.domain.project(centre + s * (W - centre)) for s in (1, 8, 64)]
    costs = np.array([objective(objective.join(trial))[0] for trial in trials])
    return trials[np.argmin(costs + abs(costs[0]) / 2 * np.array([0, 1, 1]))]
