"""Component families for `Mixture`: the interface, and the families for counts.

Parameters are a dict of arrays, each with one entry for each component, among them "means".
"""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np
from scipy.special import gammaln
from sklearn.base import BaseEstimator

from ..engine import Array
from ..engine.chunks.rows import Rows, Sums, added
from ..engine.loops.soft import softmax
from ..runtime.errors import InputError

Parameters = dict[str, Array]
Statistics = Callable[[Array], tuple[Array, ...]]
# From rows and their weights to the log-likelihood, each component's share, and the statistics.
Expectation = Callable[[Array, Array], Sums]
_PSEUDO = 1e-3  # rows' worth of the overall mean in each component, so that no rate is exactly 0
_MARGIN = 1e-3  # keeps that overall mean itself off the ends of the range
_BLOCK_CELLS = 2**18  # of temporary values in the E step, so that they stay in cache
_SHORTEST_BLOCK = 64  # rows; in shorter blocks, the calls would cost more than the arithmetic


class Family(BaseEstimator):
    """A new family defines `log_density`, `statistics` and `update`. `X` is a chunk of rows in
    float64, and `shares` (rows, components) are their weighted responsibilities."""

    def log_density(self, X: Array, parameters: Parameters) -> Array:
        """ln p(row | component), (rows, components)."""
        raise NotImplementedError

    def statistics(self, X: Array, shares: Array, parameters: Parameters) -> tuple[Array, ...]:
        """Sufficient statistics, which are summed over the chunks. At first there are no
        `parameters`, and `X` has no gaps."""
        raise NotImplementedError

    def update(self, statistics: list[Array], mass: Array, parameters: Parameters) -> Parameters:
        """The M step. `mass` is each component's summed share."""
        raise NotImplementedError

    def sample(self, parameters: Parameters, which: Array, rng: np.random.Generator) -> Array:
        """A row from each of the components `which`."""
        raise InputError(f"The {type(self).__name__} family does not define `sample`.")

    def n_parameters(self, parameters: Parameters) -> int:
        return sum(values.size for values in parameters.values())

    def fit(self, start: Rows) -> Self:
        """Take note of the scale of some rows without gaps, whose `y` is a first partition."""
        return self

    def start(self, X: Array, shares: Array) -> Parameters:
        statistics = self.statistics(X, shares, {})
        return self.update(list(statistics), shares.sum(axis=0), {})

    def evaluate(self, X: Array, parameters: Parameters) -> tuple[Array, Statistics]:
        """`log_density`, and `statistics` awaiting the shares; override to share work between
        them."""

        def statistics(shares: Array) -> tuple[Array, ...]:
            return self.statistics(X, shares, parameters)

        return self.log_density(X, parameters), statistics

    def expectation(self, log_prior: Array, parameters: Parameters) -> Expectation:
        """The E step for these parameters; override to prepare once what all chunks need."""
        return partial(self._expected, log_prior, parameters)

    def _expected(self, log_prior: Array, parameters: Parameters, X: Array, weight: Array) -> Sums:
        step = max(_BLOCK_CELLS // self.row_cells(X.shape[1], len(log_prior)), _SHORTEST_BLOCK)

        def of_block(start: int) -> Sums:
            block = slice(start, start + step)
            log_densities, statistics = self.evaluate(X[block], parameters)
            shares, log_likelihoods = softmax(log_densities + log_prior)
            shares *= weight[block, None]
            return weight[block] @ log_likelihoods, shares.sum(axis=0), *statistics(shares)

        return added(map(of_block, range(0, len(X), step)))

    def row_cells(self, columns: int, components: int) -> int:
        """How many temporary values `evaluate` needs for each row."""
        return 2 * (columns + components)

    def spread_evenly(self, X: Array) -> Array:
        """Coordinates in which k-means makes a good first partition."""
        return X


class Counts(Family):
    """Independent columns, each with a mean. A gap says nothing, and counts for nothing."""

    highest = np.inf

    def fit(self, start: Rows) -> Self:
        self._present(start.X)
        overall = np.average(start.X, axis=0, weights=start.weight)
        self.overall_ = overall.clip(_MARGIN, self.highest - _MARGIN)
        return self

    def _present(self, X: Array) -> tuple[Array, Array]:
        """The checked rows with 0 in their gaps, and 1 for each cell that is no gap."""
        present = ~np.isnan(X)
        X = np.nan_to_num(X)
        bad = (X < 0) | (self.highest < X)
        if bad.any():
            raise InputError(
                f"The {type(self).__name__} family takes values from 0 to {self.highest:g}, but "
                f"column {bad.any(axis=0).argmax() + 1} holds {X.T[bad.T][0]:g}."
            )
        return X, present.astype(float)

    def statistics(self, X: Array, shares: Array, parameters: Parameters) -> tuple[Array, ...]:
        X, present = self._present(X)
        return shares.T @ X, shares.T @ present

    def update(self, statistics: list[Array], mass: Array, parameters: Parameters) -> Parameters:
        sums, present = statistics
        return {"means": (sums + _PSEUDO * self.overall_) / (present + _PSEUDO)}


class Bernoulli(Counts):
    """Columns of 0 and 1."""

    highest = 1.0

    def log_density(self, X: Array, parameters: Parameters) -> Array:
        X, present = self._present(X)
        means = parameters["means"].clip(max=1 - 1e-15)
        return X @ np.log(means).T + (present - X) @ np.log1p(-means).T

    def sample(self, parameters: Parameters, which: Array, rng: np.random.Generator) -> Array:
        return rng.binomial(1, parameters["means"][which]).astype(float)


class Poisson(Counts):
    """Columns of counts."""

    def log_density(self, X: Array, parameters: Parameters) -> Array:
        X, present = self._present(X)
        rates = parameters["means"]
        return X @ np.log(rates).T - present @ rates.T - gammaln(X + 1).sum(axis=1)[:, None]

    def sample(self, parameters: Parameters, which: Array, rng: np.random.Generator) -> Array:
        return rng.poisson(parameters["means"][which]).astype(float)

    def spread_evenly(self, X: Array) -> Array:
        return np.sqrt(self._present(X)[0])


class Multinomial(Counts):
    """Counts that share out each row's total. A row with gaps is a draw among its other columns."""

    def log_density(self, X: Array, parameters: Parameters) -> Array:
        X, present = self._present(X)
        chances = parameters["chances"]
        total = X.sum(axis=1, keepdims=True)
        orders = gammaln(total + 1) - gammaln(X + 1).sum(axis=1, keepdims=True)
        return orders + X @ np.log(chances).T - total * np.log(present @ chances.T + 1e-300)

    def statistics(self, X: Array, shares: Array, parameters: Parameters) -> tuple[Array, ...]:
        X, present = self._present(X)
        if present.all():
            return (shares.T @ X,)
        chances = parameters["chances"]
        # A gap counts as what each component expects of it, given the row's other counts.
        draws = shares * X.sum(axis=1, keepdims=True) / (present @ chances.T + 1e-300)
        return (shares.T @ X + chances * (draws.T @ (1 - present)),)

    def update(self, statistics: list[Array], mass: Array, parameters: Parameters) -> Parameters:
        means = (statistics[0] + _PSEUDO * self.overall_) / (mass[:, None] + _PSEUDO)
        return {"means": means, "chances": means / means.sum(axis=1, keepdims=True)}

    def n_parameters(self, parameters: Parameters) -> int:
        return parameters["chances"][:, 1:].size

    def sample(self, parameters: Parameters, which: Array, rng: np.random.Generator) -> Array:
        totals = parameters["means"].sum(axis=1).round().astype(int)
        return rng.multinomial(totals[which], parameters["chances"][which]).astype(float)

    def spread_evenly(self, X: Array) -> Array:
        X = self._present(X)[0]
        return np.sqrt(X / np.maximum(X.sum(axis=1, keepdims=True), 1e-300))
