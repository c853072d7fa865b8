"""Reading a learned distance: relevances, the relevance matrix Λ, and the projection."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import orth
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from ..distances import MatrixRelevance
from ..distances.learnable import weights_of
from ..distances.linear import OfStandardised
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.codebook import Codebook
from ..fitting.inputs import Tabular, columns_in, new_rows


class MatrixReadout(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """For models whose distance is |Ω (x − w)|².

    Λ = ΩᵀΩ refers to standardised columns and has trace 1. Of a model with several matrices,
    the plain names give the mean Λ, and `local_relevances_` and `local_relevance_matrices_` each.
    """

    codebook_: Codebook

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _few_prototypes(self) -> bool:
        """Whether Λ has directions in which no two prototypes differ, and no wish to keep them."""
        rank = len(weights_of(self.codebook_.space.distance))
        return 1 < len(self.codebook_.W) <= rank and not getattr(self, "rank_penalty", 0)

    def _standardised_factors(self) -> Array:
        """Ω on standardised columns: (matrices, rank, columns), or (columns,) if diagonal."""
        space = self.codebook_.space
        distance = space.distance
        factors = space.factors()
        if factors is None:
            raise AttributeError(f"The {type(distance).__name__} distance has no relevances.")
        if factors.ndim == 1:
            # Nothing corrects the weight of a constant column, or shares one among copies.
            return np.abs(factors) * np.sqrt(space.scaler.variance)
        factors = factors * (space.scaler.gain > 0) * space.scaler.deviations
        if (
            isinstance(distance, MatrixRelevance)
            and distance.search.on_tiles
            and self._few_prototypes
        ):
            return _focused(factors[0], distance.flatten(self.codebook_.W))[None]
        return factors

    def _factors(self) -> Array:
        """The same, with each Λ at trace 1."""
        factors = self._standardised_factors()
        axes = None if factors.ndim == 1 else (1, 2)
        size = np.linalg.norm(factors, axis=axes, keepdims=True)
        return factors / np.where(size > 0, size, 1)

    @property
    def relevances_(self) -> Array:
        """Each column's weight in the distance: the diagonal of Λ, summed over a category."""
        return columns_in(self).summed(self.relevance_diagonal()).view(OfStandardised)

    def relevance_diagonal(self) -> Array:
        """The diagonal of Λ, with an entry for each level of a category."""
        factors = self._factors()
        return factors**2 if factors.ndim == 1 else (factors**2).sum(axis=1).mean(axis=0)

    @property
    def sharpness_(self) -> Array:
        """For each prototype, the factor on (x − w)ᵀ Λ (x − w) in its distance."""
        factors = self._standardised_factors()
        matrices = 1 if factors.ndim == 1 else len(factors)
        traces = (factors**2).reshape(matrices, -1).sum(axis=1)
        return traces[self.codebook_.owners]

    @property
    def relevance_matrix_(self) -> Array:
        """Λ, built when asked for."""
        return self.relevance_block(slice(None)).view(OfStandardised)

    def relevance_block(self, columns: slice | Sequence[int] | Array) -> Array:
        """Λ among some `columns` only."""
        factors = self._factors()[..., columns]
        if factors.ndim == 1:
            return np.diag(factors**2)
        stacked = factors.reshape(-1, factors.shape[-1])
        return stacked.T @ stacked / len(factors)

    def _local_factors(self) -> Array:
        if weights_of(self.codebook_.space.distance).ndim != 3:
            raise AttributeError("This model has one distance for all its prototypes.")
        return self._factors()

    @property
    def local_relevances_(self) -> Array:
        """(matrices, columns): the relevances of each of `classes_`, or of each prototype."""
        return columns_in(self).summed((self._local_factors() ** 2).sum(axis=1))

    @property
    def local_relevance_matrices_(self) -> Array:
        factors = self._local_factors()
        return factors.transpose(0, 2, 1) @ factors

    def _spectrum(self) -> tuple[Array, Array]:
        """Λ's eigenvalues, falling, and eigenvectors as rows; or, if diagonal, their columns."""
        factors = self._factors()
        if factors.ndim == 1:
            order = np.argsort(-factors, kind="stable")
            return factors[order] ** 2, order
        stacked = factors.reshape(-1, factors.shape[-1]) / np.sqrt(len(factors))
        _, roots, vectors = np.linalg.svd(stacked, full_matrices=False)
        kept = min(len(roots), self.codebook_.W.shape[1])
        largest = vectors[np.arange(len(vectors)), np.abs(vectors).argmax(axis=1)]
        return roots[:kept] ** 2, (vectors * np.sign(largest)[:, None])[:kept]

    @property
    def eigenvalues_(self) -> Array:
        """Λ's eigenvalues, largest first. They sum to 1."""
        return self._spectrum()[0]

    @property
    def _n_features_out(self) -> int:
        return len(self.eigenvalues_)

    def standardise(self, X: Tabular) -> Array:
        """The rows, or `prototypes_`, on the columns that Λ refers to.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        Z : ndarray of shape (rows, columns), with a column for each level of a category
            After any logarithms, and with the gaps filled.
        """
        space = self.codebook_.space
        is_diagonal = self._standardised_factors().ndim == 1
        return new_rows(self, X).map(space.scaled) * space.scaler.standardising(is_diagonal)

    def transform(self, X: Tabular) -> Array:
        """Project on Λ's eigenvectors, each times the root of its eigenvalue.

        With one matrix, squared distances in the result are the model's, but for its `sharpness_`
        and `offsets_`.
        """
        return self._projected(new_rows(self, X))

    def project(self, points: Array) -> Array:
        """`transform` for a plain matrix in the user's units, such as `prototypes_`."""
        return self._projected(Rows.of(np.asarray(points, float)))

    def _projected(self, rows: Rows) -> Array:
        scaler = self.codebook_.space.scaler
        factors = self.codebook_.space.factors()
        if factors is None:
            return rows.map(self.codebook_.space.forward)
        values, vectors = self._spectrum()
        if factors.ndim == 1:
            size = np.linalg.norm(factors * np.sqrt(scaler.variance)) or 1
            weights = (np.abs(factors) / size).astype(rows.X.dtype)
            return rows.map(lambda X: (scaler.forward(X) * weights)[:, vectors])
        per_deviation = scaler.standardising(is_diagonal=False)
        axes = ((vectors * per_deviation).T * np.sqrt(values)).astype(rows.X.dtype)
        return rows.map(lambda X: scaler.forward(X) @ axes, work=axes.size)


def _focused(omega: Array, projected: Array) -> Array:
    """Ω, with at most a tenth of its weight where the `projected` prototypes do not differ.

    Those directions add the same to a row's distance from every prototype. No decision depends on
    them, and at full weight they would make every column look relevant.
    """
    axes = orth((projected[1:] - projected[0]).T)
    deciding = axes @ (axes.T @ omega)
    rest = omega - deciding
    # A third of the length is a ninth of the weight, and so a tenth of the whole.
    kept = np.linalg.norm(deciding) / (3 * np.linalg.norm(rest) + 1e-300)
    return deciding + rest * min(kept, 1)
