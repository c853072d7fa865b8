"""Groups in a table, and how many there are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...cluster.choice import Choice, choose_k
from ...cluster.hierarchy import Hierarchy
from ...columns.coded import Coded
from ...fitting.table_model import TableModel
from ...names import CLUSTERERS
from ..common.models import build, noting
from ..common.results import Results
from ..common.source import Data
from ..common.unlabelled import Unlabelled, fit_and_assign, prepared, scaling
from .stability import Stability

_MIXED_STARTS = 2  # k-means has more poor optima where there are categories


@dataclass(frozen=True, kw_only=True)
class ClusterStudy(Unlabelled):
    """What `cluster_study` found."""

    choice: Choice | None  # None if K was given
    scaled: bool
    stability: Stability | None  # None for one group, or too few rows
    keeps_order: bool  # of the columns, in the heat map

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
            return {}
        names = [self.data.row_name(row) for row in range(len(self.assigned))]
        return {"tree.nwk": model.to_newick(names) + "\n"}


def cluster_study(
    source: Data,
    k: int | None = None,
    *,
    method: str = "kmeans",
    settings: Mapping[str, object] | None = None,
    scale: str = "even",
    label: str | Sequence[str] | None = None,
    keep_order: bool = False,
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
    keep_order : bool, default=False
        Whether the heat map keeps the columns in their order.
    seed : int, default=0

    Returns
    -------
    study : ClusterStudy
    """
    settings = settings or {}
    distance = build(method, CLUSTERERS, settings).distance
    data, known_labels = prepared(source, label, seed)
    scaled = settings.get("scale", scaling(data, scale, distance))
    count, choice = settings.get("n_clusters") if k is None else k, None
    if count is None and settings.get("height") is None:
        choice = choose_k(data.coded, distance=distance, scale=scaled, random_state=seed)  # type: ignore[arg-type]
        count = choice.k
    starts = _MIXED_STARTS if data.schema.columns.levels.any() and not data.source.streams else None
    estimator = build(
        method,
        CLUSTERERS,
        settings,
        random_state=seed,
        n_clusters=count,
        scale=scaled,
        n_init=starts,
    )
    assigned, counts = fit_and_assign(estimator, data)
    with noting([]):
        stability = Stability.of(estimator, data.coded, assigned, len(counts), seed)
    return ClusterStudy(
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
