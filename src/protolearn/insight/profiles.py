"""Groups of rows, described by those rows: the cases of a prototype, a cluster or a region."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..columns.coded import Coded, Columns
from ..columns.kinds.feature import Feature
from ..engine import Array
from ..fitting.inputs import Tabular, coded_rows
from ..fitting.table_model import Fitted, estimator_of, rows_for

_TELLING = 0.3  # standard deviations from the other rows' mean; less is not worth a word
_LEAST_SHARE = 0.1  # of a group's rows; a rarer level does not describe it
_CELLS = 2**22  # that are summed at a time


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
    sizes : ndarray
        The rows in each group.
    means : ndarray of shape (groups, expanded columns)
        A category has the share of each level. NaN where a group has nothing but gaps.
    overall, deviations : ndarray
        The mean and the standard deviation over all rows.
    """

    columns: Columns
    sizes: Array
    means: Array
    overall: Array
    deviations: Array
    gaps: Array  # (groups, columns): the share of the rows without a value

    @classmethod
    def of(cls, table: Coded, groups: Array, count: int) -> "Profiles":
        """`groups` numbers each row's group, from 0 to below `count`."""
        columns, X = table.columns, table.array
        width = columns.edges[-1]
        origin = np.nan_to_num(np.fmin.reduce(columns.expand(X[:100])))  # keeps squares small
        sums, counts, squares = np.zeros((count, width)), np.zeros((count, width)), np.zeros(width)
        for start in range(0, len(X), step := max(_CELLS // width, 1)):
            block, group_block = (
                columns.expand(X[start : start + step]) - origin,
                groups[start : start + step],
            )
            is_present = ~np.isnan(block)
            block[~is_present] = 0
            members = sparse.csr_array(
                (np.ones(len(group_block)), (group_block, np.arange(len(group_block)))),
                (count, len(group_block)),
            )
            sums, counts = sums + members @ block, counts + members @ is_present
            squares += np.einsum("ij,ij->j", block, block)
        with np.errstate(invalid="ignore"):
            means, overall = sums / counts, sums.sum(axis=0) / counts.sum(axis=0)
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
        return np.nan_to_num(
            (self.means - self.overall) / np.where(self.deviations, self.deviations, 1)
        )

    @property
    def contrasts(self) -> Array:
        """For each column, the share of its variance that lies between the groups."""
        variances = np.nan_to_num(self.deviations) ** 2
        between = self.sizes @ self.shifts**2 * variances / self.sizes.sum()
        return self.columns.summed(between) / np.maximum(self.columns.summed(variances), 1e-300)

    def traits(self, group: int, most: int = 3, weights: Array | None = None) -> list[Trait]:
        """The columns that set a group apart most; `weights` favour some."""
        others = max(1 - self.sizes[group] / self.sizes.sum(), _LEAST_SHARE)
        columns, shifts = self.columns, self.shifts[group] / others  # from the other rows' mean
        widths, gaps, usual = np.diff(columns.edges), self.gaps[group], self.overall_gaps
        is_share = np.concatenate(
            [np.arange(n) >= n - len(f.share_names) for f, n in zip(columns.features, widths)]
        )
        is_level = is_share & np.repeat(columns.levels != 2, widths)
        is_frequent = self.means[group] >= _LEAST_SHARE
        sizes = np.where(is_level, shifts.clip(0) * is_frequent, np.abs(shifts))
        largest = np.maximum.reduceat(sizes, columns.edges[:-1]) * (1 - gaps)
        emptier = (gaps >= 0.5) * (gaps - usual) / np.sqrt(usual * (1 - usual) + 1e-9) / others
        performance = np.maximum(largest, emptier)
        performance *= (performance >= _TELLING) * (1 if weights is None else np.sqrt(weights))
        found = []
        for j in np.argsort(-performance, kind="stable")[: min(most, (performance > 0).sum())]:
            feature, span = columns.features[j], columns.span(j)
            group_mean, overall, at = (
                self.means[group, span],
                self.overall[span],
                sizes[span].argmax(),
            )
            if emptier[j] > largest[j]:
                level, values = "empty", (gaps[j], usual[j])
            elif is_share[span][at]:  # of all rows, and not only of those that have a value
                at += len(feature.share_names) - widths[j]
                at = int(shifts[span][0] > 0) if len(feature.levels) == 2 else at
                level, shares = (
                    feature.share_names[at],
                    feature.shares(np.array([group_mean, overall])),
                )
                values = tuple(shares[:, at] * (1 - np.array([gaps[j], usual[j]])))
            else:
                level, values = None, (group_mean[at], overall[at])
            found.append(Trait(feature.name, level, float(values[0]), float(values[1]), feature))
        return found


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
    model, X = estimator_of(model), rows_for(model, X)
    table = coded_rows(model, X)
    return Profiles.of(table, model.nearest_prototype(table), len(model.prototypes_))
