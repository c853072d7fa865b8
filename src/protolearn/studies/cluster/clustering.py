"""Groups in a table, and how many there are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from ...cluster.base import check_cluster_count
from ...cluster.choice import Choice, choose_k
from ...cluster.hierarchy import Hierarchy
from ...columns.coded import Coded
from ...engine import Array
from ...fitting.table_model import TableModel
from ...names import CLUSTERERS
from ..common.models import build, noting
from ..common.results import Results
from ..common.source import Data
from ..common.unlabelled import (
    PRECOMPUTED,
    Unlabelled,
    compared_rows,
    fit_and_assign,
    prepared,
    scaling,
)
from .stability import DOUBTFUL, STABLE, Stability

_MIXED_STARTS = 2  # k-means has more poor optima where there are categories

_SEGMENTS = range(3, 7)


@dataclass(frozen=True, kw_only=True)
class ClusterStudy(Unlabelled):
    """What `cluster_study` found."""

    choice: Choice | None  # None if K was given
    scaled: bool
    stability: Stability | None  # None for one group, or too few rows
    keeps_order: bool  # of the columns, in the heat map
    unsupported: int | None = None  # the best number of groups, if a few segments replace it

    @property
    def k(self) -> int:
        return len(self.counts)

    @property
    def agreement(self) -> float | None:
        """The adjusted Rand index with the known classes: 1 for the same groups, 0 by chance."""
        return self.classes.agreement(self.assigned) if self.classes else None

    def summary(self) -> dict[str, object]:
        return super().summary() | {
            "k": self.k,
            "reason": self.choice and self.choice.reason,
            "segments": self.unsupported is not None,
            "scaled": self.scaled,
            "adjusted_rand_index": self.agreement,
            "stability": self.stability and self.stability.overlaps.tolist(),
        }

    def _results(self, X: Coded) -> Results:
        found, model = super()._results(X), self.model.estimator
        if self.stability:
            found["certainty"] = self.stability.certainty(X, np.asarray(found["prediction"]))
        if isinstance(model, Hierarchy):
            found["leaf"] = np.argsort(model.leaves_)
        return found

    def texts(self) -> dict[str, str]:
        model = self.model.estimator
        if not isinstance(model, Hierarchy):
            return super().texts()
        names = [self.data.row_name(row) for row in range(len(self.assigned))]
        return super().texts() | {"tree.nwk": model.to_newick(names) + "\n"}


def _is_supported(stability: Stability) -> bool:
    """Many groups are worth reading only if they are stable; a few, unless most are doubtful."""
    is_few = len(stability.overlaps) <= _SEGMENTS[-1]
    return bool(np.median(stability.overlaps) >= (DOUBTFUL if is_few else STABLE))


def _segments(choice: Choice) -> Choice:
    """The small number of groups that comes out most alike on resampled rows."""
    few = np.flatnonzero(np.isin(choice.ks, _SEGMENTS))
    k = (
        choice.k
        if choice.k <= _SEGMENTS[-1]
        else int(choice.ks[few[choice.stability[few].argmax()]])
    )
    reason = (
        f"{choice.k} groups fit best, but they change when the rows are resampled. The {k} "
        "segments are a convenient way to divide the rows, and no kinds that exist in them."
    )
    return replace(choice, k=k, reason=reason)


def cluster_study(
    source: Data,
    k: int | None = None,
    *,
    method: str = "kmeans",
    settings: Mapping[str, object] | None = None,
    scale: str = "even",
    label: str | Sequence[str] | None = None,
    keep_order: bool = False,
    group: str | bool | None = None,
    seed: int = 0,
) -> ClusterStudy:
    """What `protolearn cluster` does.

    Parameters
    ----------
    source : path, data frame or Source
    k : int, optional
        The number of groups; by default it is chosen.
    method : str, default="kmeans"
        An estimator's name in lower case, with the parameters `settings`.
    scale : {"even", "standard", "none"}
    label : str or sequence of str, optional
        Columns that are summarised for each group, and never trained on.
    group : str or False, optional
        The column of each row's sample, such as a donor. By default it is worked out.
    keep_order : bool, default=False
        Whether the heat map keeps the columns in their order.
    seed : int, default=0

    Returns
    -------
    study : ClusterStudy
    """
    repeat = partial(
        cluster_study, **{name: value for name, value in locals().items() if name != "source"}
    )
    settings = settings or {}
    distance = build(method, CLUSTERERS, settings).distance
    count, choice = settings.get("n_clusters") if k is None else k, None
    if isinstance(count, int):
        check_cluster_count(count, count)
    data, known_labels, sample = prepared(source, label, group, seed, distance)
    scaled = settings.get("scale", scaling(data, scale, distance))
    if count is None and settings.get("height") is None:
        X, measure = compared_rows(data, distance)
        choice = choose_k(X, distance=measure, scale=scaled, random_state=seed)  # type: ignore[arg-type]
        count = choice.k
    if data.is_matrix:
        settings = {**settings, "distance": PRECOMPUTED}
    starts = _MIXED_STARTS if data.schema.columns.levels.any() and not data.source.streams else None

    def fitted(count: object) -> tuple[BaseEstimator, Array, Array, Stability | None]:
        given = {"random_state": seed, "n_clusters": count, "scale": scaled, "n_init": starts}
        estimator = build(method, CLUSTERERS, settings, **given)
        assigned, counts = fit_and_assign(estimator, data)
        with noting([]):
            stability = Stability.of(estimator, data.coded, assigned, len(counts), seed)
        return estimator, assigned, counts, stability

    (estimator, assigned, counts, stability), unsupported = fitted(count), None
    if choice and stability and not _is_supported(stability):
        unsupported, choice = choice.k, _segments(choice)
        if choice.k != unsupported:
            estimator, assigned, counts, stability = fitted(choice.k)
    return ClusterStudy(
        repeat=repeat,
        group=sample,
        unsupported=unsupported,
        data=data,
        model=TableModel(data.schema, estimator, tuple(data.source.options.missing)),
        assigned=assigned,
        counts=counts,
        known_labels=known_labels,
        choice=choice,
        scaled=bool(scaled),
        stability=stability,
        keeps_order=keep_order,
    )
