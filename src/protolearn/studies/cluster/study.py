"""Groups in a table, and how many there are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import clone

from ...cluster.auto_vq import AutoVQ
from ...cluster.base import check_cluster_count
from ...cluster.groups.entrants import MOST_GROUPS
from ...cluster.groups.search import Findings
from ...cluster.groups.verdict import NONE
from ...cluster.groups.views import repeated
from ...cluster.hierarchy import Hierarchy
from ...cluster.kmeans import KMeans
from ...columns.coded import Coded
from ...names import CLUSTERERS
from ...store.table_model import TableModel
from ..data.source import Data
from ..estimators import build, noting
from ..result_columns import Results
from ..unlabelled import Unlabelled
from ..unlabelled_rows import fit_and_assign, prepared, scaling
from .judge import Judge
from .stability import Stability

_MIXED_STARTS = 2  # k-means has more poor optima where there are categories


@dataclass(frozen=True, kw_only=True)
class ClusterStudy(Unlabelled):
    """What `cluster_study` found."""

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
            "segments": self.verdict == NONE and self.k > 1,
            "scaled": self.scaled,
            "adjusted_rand_index": self.agreement,
            "stability": self.stability.overlaps.tolist() if self.stability else None,
        }

    def _results(self, X: Coded) -> Results:
        results = super()._results(X)
        model = self.model.estimator
        if self.stability:
            results["certainty"] = self.stability.certainty(X, np.asarray(results["prediction"]))
        if isinstance(model, Hierarchy):
            results["leaf"] = np.argsort(model.leaves_)
        return results

    def texts(self) -> dict[str, str]:
        model = self.model.estimator
        if not isinstance(model, Hierarchy):
            return super().texts()
        names = [self.data.row_name(row) for row in range(len(self.assigned))]
        return super().texts() | {"tree.nwk": model.to_newick(names) + "\n"}


def _method_for(method: str, settings: Mapping[str, object], count: object) -> str:
    """`AutoVQ` learns its own distance, and has a limit. With a setting that only k-means has, such
    as a distance, or past that limit, "auto" is k-means."""
    if method.lower() != "auto":
        return method
    of_k_means = KMeans().get_params().keys() - AutoVQ().get_params().keys()
    is_past = isinstance(count, int) and count > MOST_GROUPS
    return "kmeans" if is_past or of_k_means & settings.keys() else "autovq"


def cluster_study(
    source: Data,
    k: int | None = None,
    *,
    method: str = "auto",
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
        The table, or a matrix of dissimilarities.
    k : int, optional
        The number of groups; by default it is chosen.
    method : str, default="auto"
        An estimator's name in lower case, with the parameters `settings`. "auto" is `AutoVQ`, or
        `KMeans` for one of its own settings, such as a distance, for a matrix, or for more than
        128 groups.
    scale : {"even", "standard", "none"}
        How the columns are put on one scale.
    label : str or sequence of str, optional
        Columns that are summarised for each group, and never trained on.
    group : str or False, optional
        The column of each row's sample, such as a donor. By default it is worked out.
    keep_order : bool, default=False
        Whether the heat map keeps the columns in their order.
    seed : int, default=0
        Of all random choices.

    Returns
    -------
    study : ClusterStudy
        The model, each row's group, and how real the groups are.
    """
    repeat = partial(
        cluster_study,
        k=k,
        method=method,
        settings=settings,
        scale=scale,
        label=label,
        keep_order=keep_order,
        group=group,
        seed=seed,
    )
    settings = settings or {}
    count = settings.get("n_clusters") if k is None else k
    if isinstance(count, int):
        check_cluster_count(count, count)
    distance = build(_method_for(method, settings, count), CLUSTERERS, settings).distance
    data, known_labels, sample = prepared(source, label, group, seed, distance)
    scaled = settings.get("scale", scaling(data, scale, distance))
    settings = {**settings, **data.inputs.distance_settings}
    starts = _MIXED_STARTS if data.schema.columns.levels.any() and not data.source.streams else None
    given = {"random_state": seed, "n_clusters": count, "scale": scaled, "n_init": starts}
    estimator = build(_method_for(method, settings, count), CLUSTERERS, settings, **given)

    order = data.inputs.order()
    is_chosen = count is None and settings.get("height") is None
    if isinstance(estimator, AutoVQ):
        assigned, counts, tally = fit_and_assign(estimator, data, order)
        findings: Findings | None = estimator.findings_
        view = repeated(estimator.findings_.view, estimator.view)
        again = clone(estimator).set_params(n_clusters=len(counts), view=view, verdict=False)
    else:
        judge = Judge.of(data, distance, scaled, seed)  # type: ignore[arg-type]
        if is_chosen:
            estimator.set_params(n_clusters=judge.best_count())
        assigned, counts, tally = fit_and_assign(estimator, data, order)
        findings = judge.findings(assigned, is_chosen)
        again = estimator
    with noting([]):  # warnings about the draws are no remarks on the table
        stability = Stability.of(again, data.coded[order], assigned[order], len(counts), seed)
    return ClusterStudy(
        repeat=repeat,
        group=sample,
        data=data,
        model=TableModel(data.schema, estimator, tuple(data.source.options.missing)),
        assigned=assigned,
        counts=counts,
        tally=tally,
        known_labels=known_labels,
        findings=findings,
        is_chosen=is_chosen,
        scaled=bool(scaled),
        stability=stability,
        keeps_order=keep_order,
    )
