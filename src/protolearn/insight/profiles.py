"""Groups of rows, described by those rows: the cases of a prototype, a cluster or a region."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..columns.coded import Coded, Columns
from ..columns.kinds.shared.feature import Feature
from ..engine import Array
from ..fitting.holders import Fitted, estimator_of, rows_for
from ..fitting.inputs import Tabular, coded_rows

_TELLING = 0.3  # standard deviations from the other rows' mean; less is not worth a word
_LEAST_SHARE = 0.1  # of a group's rows; a rarer level does not describe it
_CELLS = 2**22  # that are summed at a time, so that all rows are never expanded at once
_FIRST_ROWS = 100  # give a value near each column's own, from which its squares stay small


@dataclass(frozen=True)
class Trait:
    """A column in which a group differs: its mean, or its share of a `level`, and all rows'."""

    column: str
    level: str | None
    in_group: float
    overall: float
    feature: Feature


@dataclass(frozen=True)
class Profiles:
    """The mean of each group's rows, in the user's units.

    Attributes
    ----------
    columns : Columns
        Those of the table.
    sizes : ndarray
        The rows in each group.
    means : ndarray of shape (groups, expanded columns)
        A category has the share of each level. NaN where a group has nothing but gaps.
    overall, deviations : ndarray
        The mean and the standard deviation over all rows.
    gaps : ndarray of shape (groups, columns)
        The share of the rows without a value.
    """

    columns: Columns
    sizes: Array
    means: Array
    overall: Array
    deviations: Array
    gaps: Array

    @classmethod
    def of(cls, table: Coded, groups: Array, count: int) -> "Profiles":
        """`groups` numbers each row's group, from 0 to below `count`."""
        columns = table.columns
        X = table.array
        origin = np.nan_to_num(np.fmin.reduce(columns.expand(X[:_FIRST_ROWS])))
        sums, counts, squares = _moments(Coded(X, columns), origin, groups, count)
        with np.errstate(invalid="ignore"):
            means = sums / counts
            overall = sums.sum(axis=0) / counts.sum(axis=0)
            deviations = np.sqrt(np.maximum(squares / counts.sum(axis=0) - overall**2, 0))
        sizes = np.bincount(groups, minlength=count)
        empty = [np.bincount(groups, np.isnan(X[:, j]), count) for j in range(len(columns))]
        gaps = np.transpose(empty) / sizes.clip(1)[:, None]
        return cls(columns, sizes, means + origin, overall + origin, deviations, gaps)

    @property
    def overall_gaps(self) -> Array:
        return self.sizes @ self.gaps / self.sizes.sum()

    @property
    def shifts(self) -> Array:
        """`means`, in standard deviations from the overall mean."""
        units = np.where(self.deviations == 0, 1, self.deviations)
        return np.nan_to_num((self.means - self.overall) / units)

    @property
    def contrasts(self) -> Array:
        """For each column, the share of its variance that lies between the groups."""
        variances = np.nan_to_num(self.deviations) ** 2
        between = self.sizes @ self.shifts**2 * variances / self.sizes.sum()
        return self.columns.summed(between) / np.maximum(self.columns.summed(variances), 1e-300)

    def traits(self, group: int, most: int = 3, weights: Array | None = None) -> list[Trait]:
        """The columns that set a group apart most; `weights` favour some."""
        columns = self.columns
        others = max(1 - self.sizes[group] / self.sizes.sum(), _LEAST_SHARE)
        shifts = self.shifts[group] / others  # from the other rows' mean
        is_share = _is_share(columns)
        # Among several levels, a group is described by what it has, and not by what it lacks.
        is_level = is_share & (columns.expanded_levels != 2)
        is_frequent = self.means[group] >= _LEAST_SHARE
        sizes = np.where(is_level, np.where(is_frequent, shifts.clip(0), 0), np.abs(shifts))

        gaps = self.gaps[group]
        usual_gaps = self.overall_gaps
        by_values = np.maximum.reduceat(sizes, columns.edges[:-1]) * (1 - gaps)
        excess_gaps = np.where(gaps >= 0.5, gaps - usual_gaps, 0)
        by_gaps = excess_gaps / np.sqrt(usual_gaps * (1 - usual_gaps) + 1e-9) / others
        strengths = np.maximum(by_values, by_gaps)
        strengths[strengths < _TELLING] = 0
        if weights is not None:
            strengths *= np.sqrt(weights)

        traits = []
        for j in np.argsort(-strengths, kind="stable")[: min(most, (strengths > 0).sum())]:
            feature = columns.features[j]
            span = columns.span(j)
            at = span.start + sizes[span].argmax()
            if by_gaps[j] > by_values[j]:
                trait = Trait(feature.name, "empty", float(gaps[j]), float(usual_gaps[j]), feature)
            elif is_share[at]:
                trait = self._share_trait(group, j, at)
            else:
                mean = float(self.means[group, at])
                trait = Trait(feature.name, None, mean, float(self.overall[at]), feature)
            traits.append(trait)
        return traits

    def _share_trait(self, group: int, column: int, at: int) -> Trait:
        """For the expanded column `at`. Shares are of all rows, not only of those with a value."""
        feature = self.columns.features[column]
        expansion = feature.expansion
        span = self.columns.span(column)
        if len(feature.levels) == 2:  # one column stands for both; name the one that it favours
            level = 1 if self.shifts[group, at] > 0 else 0
        else:
            level = at - span.stop  # the shares are a column's last expanded ones
        in_group = expansion.shares(self.means[group, span])[level] * (1 - self.gaps[group, column])
        overall = expansion.shares(self.overall[span])[level] * (1 - self.overall_gaps[column])
        name = expansion.share_names[level]
        return Trait(feature.name, name, float(in_group), float(overall), feature)


def _moments(table: Coded, origin: Array, groups: Array, count: int) -> tuple[Array, Array, Array]:
    """Of the expanded rows less `origin`: each group's sums and counts, and the sums of squares."""
    width = len(origin)
    sums = np.zeros((count, width))
    counts = np.zeros((count, width))
    squares = np.zeros(width)
    step = max(_CELLS // width, 1)
    for start in range(0, len(table), step):
        rows = slice(start, start + step)
        block = table[rows].expanded() - origin
        is_present = ~np.isnan(block)
        block[~is_present] = 0
        size = len(block)
        members = sparse.csr_array((np.ones(size), (groups[rows], np.arange(size))), (count, size))
        sums += members @ block
        counts += members @ is_present
        squares += np.einsum("ij,ij->j", block, block)
    return sums, counts, squares


def _is_share(columns: Columns) -> Array:
    """For each expanded column, whether its mean is the share of a level, word or value."""
    parts = []
    for feature, width in zip(columns.features, np.diff(columns.edges)):
        parts.append(np.arange(width) >= width - len(feature.expansion.share_names))
    return np.concatenate(parts)


def prototype_profiles(model: Fitted, X: Tabular) -> Profiles:
    """The rows of `X` that each prototype of a fitted classifier or regressor serves.

    Parameters
    ----------
    model : estimator, study or loaded model
        A fitted model.
    X : array-like or data frame of shape (rows, columns)
        The rows.

    Returns
    -------
    Profiles
        Each prototype's count of rows, and the traits that set them apart.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from protolearn import AutoLVQ
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> profiles = prototype_profiles(AutoLVQ().fit(X, y), X)
    >>> int(profiles.sizes[0]), profiles.traits(0)[0].column.split()[0]
    (50, 'petal')
    """
    estimator = estimator_of(model)
    table = coded_rows(estimator, rows_for(model, X))
    return Profiles.of(table, estimator.nearest_prototype(table), len(estimator.prototypes_))
