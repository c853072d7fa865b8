"""The generative topographic mapping (Bishop, Svensén and Williams, 1998)."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.journal import journaled_sum
from ..engine.chunks.rows import Chunk, Rows
from ..engine.loops.soft import softmax
from ..fitting.batch_steps import soft_sums
from ..fitting.checks import check_count, check_number
from ..fitting.inputs import Tabular, columns_in, new_rows
from ..fitting.unsupervised import Density
from ..runtime.progress import track
from .base import PLANE_ROWS, Map, principal_plane, shape_for
from .lattice import Lattice

_RANGE_ROWS = 100_000  # enough to show each column's range, and more only cost time
_MOST_NODES = 400  # by default; fewer than a SOM's, since every row pulls every node
_NODES_FOR_A_BASIS = 3  # along a side, so that the sheet is smooth from node to node
_MOST_BASES = 20  # along a side, since the M step takes cubic time in their number
_LEAST_NOISE = 1e-6  # of the rows' variance, so that the precision stays finite on a perfect fit


def _responsibilities(D: Array, precision: float) -> tuple[Array, Array]:
    D *= -precision / 2
    return softmax(D)


def _moments(chunk: Chunk, mean: Array) -> tuple[float, float]:
    """Σ |x − mean|² and the count of entries, over those present."""
    near = chunk.X - mean
    return chunk.weight @ np.nansum(near**2, axis=1), chunk.weight @ (~np.isnan(near)).sum(axis=1)


def _scaled_mean(space: Space) -> Array:
    return (space.scaler.mean - space.scaler.shift) * space.scaler.gain


def _solved(basis: Array, mass: Array, sums: Array, penalty: Array) -> Array:
    """The weights W of the M step: (Φᵀ G Φ + `penalty`) W = Φᵀ R X.

    Φ is the `basis`, G the nodes' `mass`, and R X their `sums`. With gaps, each column has its G.
    """
    gram = (mass.T[:, None] * basis.T) @ basis + penalty
    if len(gram) == 1:
        return np.linalg.solve(gram[0], basis.T @ sums)
    return np.linalg.solve(gram, (sums.T @ basis)[..., None])[..., 0].T


def _square(lattice: Lattice) -> Array:
    """The units' positions, with the longer side from −1 to 1."""
    positions = lattice.positions - lattice.positions.mean(axis=0)
    return positions / (positions.max() or 1)


class GTM(Density, Map):
    """A mixture of round Gaussians whose centres lie on a smooth sheet, fitted by EM.

    This is the generative topographic mapping of Bishop, Svensén and Williams (1998).

    `history_` has that log-likelihood, `latent_` the nodes' positions, and `precision_` the
    Gaussians' inverse variance. Gaps are integrated out.

    Parameters
    ----------
    shape : int or tuple or None, default=None
        The nodes, (rows, columns); by default about 5 √rows of them, and at most 400.
    basis_shape : int or tuple or None, default=None
        The Gaussian basis functions that bend the sheet; by default a third as fine.
    basis_width : float, default=1.0
        Their standard deviation, in units of their spacing.
    regularization : float, default=0.1
        The precision of the prior on the weights, in units of the data's variance.
    scale : bool or str, default=False
        Whether to standardise the columns first; clusterers and maps also take "even".
    max_iter : int, default=100
        The most iterations, or passes over the rows.
    tol : float, default=0.0001
        Training stops when the mean log-likelihood of a row gains less than this.
    n_regions : int, optional
        Into how many the map is cut, up to 128; by default that is chosen.
    n_jobs : int or None, default=None
        Threads; None is all. The result does not depend on it.

    Attributes
    ----------
    shape_, lattice_
        The map's rows and columns, and its units' places.
    hits_, u_matrix_, component_planes_
        Each unit's rows, distance to its neighbours and prototype, in the map's shape.
    regions_, verdict_, relevances_, findings_
        Each node's region; and of the regions, as for `AutoVQ`.
    prototypes_
        In the user's units.
    labels_, counts_, inertia_
        Each training row's prototype, each prototype's rows, and their summed distance.
    history_, n_iter_
        The cost at each iteration, and their count.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> groups = GTM().fit(X).predict(X)
    >>> bool(groups[0] != groups[100])
    True
    """

    shape: int | tuple[int, ...] | None
    basis_shape: int | tuple[int, ...] | None
    basis_width: float
    regularization: float
    max_iter: int
    tol: float

    def __init__(
        self,
        shape: int | tuple[int, ...] | None = None,
        *,
        basis_shape: int | tuple[int, ...] | None = None,
        basis_width: float = 1.0,
        regularization: float = 0.1,
        scale: bool | str = False,
        max_iter: int = 100,
        tol: float = 1e-4,
        n_regions: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.shape = shape
        self.basis_shape = basis_shape
        self.basis_width = basis_width
        self.regularization = regularization
        self.scale = scale
        self.max_iter = max_iter
        self.tol = tol
        self.n_regions = n_regions
        self.n_jobs = n_jobs

    def _basis(self, latent: Array) -> Array:
        """The Gaussians, the two coordinates, and a constant."""
        squared = ((latent[:, None] - self._centres) ** 2).sum(axis=2)
        return np.column_stack(
            [np.exp(squared / (-2 * self._width**2)), latent, np.ones(len(latent))]
        )

    def _lay_out(self, rows: Rows, plane: Array) -> None:
        """Place the nodes and the basis functions in the latent plane."""
        shape = shape_for(rows, plane, most=_MOST_NODES) if self.shape is None else self.shape
        self.lattice_ = Lattice.of(shape, "rectangular")
        self.latent_ = _square(self.lattice_)
        basis_shape = self.basis_shape
        if basis_shape is None:
            basis_shape = tuple(
                min(side, max(round(side / _NODES_FOR_A_BASIS), 2), _MOST_BASES)
                for side in self.shape_
            )
        coarse = Lattice.of(basis_shape, "rectangular")
        extent = np.ptp(self.latent_, axis=0)
        steps = np.ptp(coarse.positions, axis=0).clip(1)
        self._centres = (coarse.positions - coarse.positions.mean(axis=0)) * extent / steps
        self._width = self.basis_width * (float((extent / steps).max()) or 1.0)

    def _start(self, plane: Array, axes: Array, variance: float) -> tuple[Array, float]:
        """The nodes on the principal plane, about the mean, and their precision.

        The noise covers what the plane leaves unexplained, and the gaps between the nodes.
        """
        spread = plane.std(axis=0)
        is_tall = self.shape_[0] > self.shape_[1]
        sides = self.latent_[:, ::-1] if is_tall else self.latent_
        Y = (sides / (sides.std(axis=0) + 1e-300) * spread) @ axes
        d = Y.shape[1]
        unexplained = (variance * d - (spread**2).sum()) / max(d - 2, 1)
        spacing = 2 * spread[0] / max(self.shape_)
        return Y, 1 / max(unexplained, spacing**2, _LEAST_NOISE * variance)

    def _learn(self, rows: Rows) -> tuple[Space, Array, list[float]]:
        """EM for the nodes Y = Φ W about the rows' mean, and the precision β of their noise."""
        check_count("max_iter", self.max_iter)
        check_number("basis_width", self.basis_width, strict=True)
        check_number("regularization", self.regularization, strict=True)
        space, rows = self._space(rows)
        plane, axes = principal_plane(rows.sample(PLANE_ROWS).X)
        self._lay_out(rows, plane)
        basis = self._basis(self.latent_)
        mean = _scaled_mean(space)
        scatter, entries = rows.sum(_moments, mean)
        variance = float(scatter / entries) or 1.0
        prior = np.full(basis.shape[1], self.regularization / variance)
        prior[-1] = 1e-12 / variance  # the constant is all but free
        Y, precision = self._start(plane, axes, variance)
        history: list[float] = []
        for _ in track(range(self.max_iter), "EM"):
            # The E step.
            pull = partial(_responsibilities, precision=float(precision))
            width = space.distance.search.row_cells(Y)
            offsets, mass, total = journaled_sum(
                rows, soft_sums, space, Y + mean, pull, width=width, work=4 * Y.size
            )
            total += entries / 2 * np.log(precision / (2 * np.pi))
            history.append(total / rows.total_weight - np.log(len(Y)))

            # The M step, in which 1 / β is the mean of R |x − y|² over the entries.
            sums = offsets + mass * Y
            self._weights = _solved(basis, mass, sums, penalty=np.diag(prior) / precision)
            Y = basis @ self._weights
            noise = float((scatter + ((mass * Y - 2 * sums) * Y).sum()) / entries)
            precision = 1 / max(noise, _LEAST_NOISE * variance)
            if len(history) > 1 and abs(history[-1] - history[-2]) < self.tol:
                break
        self.precision_ = float(precision)
        return space, Y + mean, history

    def _summarise(self, rows: Rows) -> None:
        """The sheet can bend past the rows; a prototype is the nearest case that is possible."""
        super()._summarise(rows)
        X = rows.sample(_RANGE_ROWS).X
        W = np.fmin(np.fmax(self.prototypes_, np.fmin.reduce(X)), np.fmax.reduce(X))
        columns = columns_in(self)
        for j in np.flatnonzero(columns.levels > 2).tolist():
            W[:, columns.span(j)] /= W[:, columns.span(j)].sum(axis=1, keepdims=True).clip(1e-12)
        self.row_means_ = W

    def _posterior(self, X: Tabular, function: Callable[[Array, Array, Array], Array]) -> Array:
        """`function` of each chunk of rows, their responsibilities, and ln Σ exp(−β d / 2)."""
        rows = new_rows(self, X)
        book = self.codebook_

        def of_chunk(X: Array) -> Array:
            return function(X, *_responsibilities(book.pairwise(X), self.precision_))

        return rows.map(of_chunk, width=book.space.distance.search.row_cells(book.W))

    def predict_proba(self, X: Tabular) -> Array:
        """Each node's responsibility for each row."""
        return self._posterior(X, lambda X, shares, _: shares)

    def transform(self, X: Tabular) -> Array:
        """Each row's posterior mean in the latent plane."""
        return self._posterior(X, lambda X, shares, _: shares @ self.latent_.astype(X.dtype))

    def posterior_mode(self, X: Tabular) -> Array:
        """The position of each row's likeliest node."""
        return self.latent_[self.predict(X)]

    _n_features_out = 2

    def score_samples(self, X: Tabular) -> Array:
        """The log density of each row's entries, in the user's units."""

        def density(X: Array, _: Array, total: Array) -> Array:
            gain = self.codebook_.space.scaler.gain
            level = np.log(self.precision_ / (2 * np.pi)) / 2 + np.log(np.where(gain > 0, gain, 1))
            return total + ~np.isnan(X) @ level - np.log(len(self.latent_))

        return self._posterior(X, density)

    def inverse_transform(self, latent: ArrayLike) -> Array:
        """The points of the sheet at the `latent` positions, in the user's units."""
        space = self.codebook_.space
        Y = self._basis(np.asarray(latent, float)) @ self._weights
        return space.backward(Y + _scaled_mean(space))

    @property
    def magnification_(self) -> Array:
        """How much the sheet is stretched at each node, √det(JᵀJ), in the map's shape."""
        offsets = self._centres - self.latent_[:, None]
        gaussian, linear = slice(-3), slice(-3, -1)  # of the columns of `_basis`
        slopes = self._basis(self.latent_)[:, gaussian, None] * offsets / self._width**2
        J = np.einsum("kma,md->kad", slopes, self._weights[gaussian]) + self._weights[linear]
        J = J[:, np.ptp(self.latent_, axis=0) > 0]
        return np.sqrt(np.linalg.det(J @ J.transpose(0, 2, 1)).clip(0)).reshape(self.shape_)
