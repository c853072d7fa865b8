"""The cells of a clustered table that a heat map shows."""

import re
from typing import NamedTuple

import numpy as np

from ...cluster.auto_vq import AutoVQ
from ...cluster.hierarchy import Hierarchy
from ...distances.scaler import Scaler
from ...engine import Array
from ...engine.chunks.rows import Rows
from .study import ClusterStudy

FEWEST_COLUMNS = 3  # with fewer, a heat map shows no more than a scatter plot
_MOST_COLUMNS = 200  # more would be too narrow to see
_MOST_ROWS = 1000  # and more of these, thinner than a pixel
_TIME_WORDS = "", "t", "h", "hr", "d", "time", "min", "hour", "day", "week", "month", "year"


class Cells(NamedTuple):
    """The values `X` of some `rows`, in the expanded `columns` that part the clusters most."""

    X: Array
    rows: Array
    columns: Array
    keeps_order: bool
    is_scaled: bool


def _are_time_points(names: list[str]) -> bool:
    """Whether the names differ only in a number that rises, with a word for time before or
    after."""
    matches = [re.fullmatch(r"(\D*)(\d+\.?\d*)(\D*)", name) for name in names]
    parts = [match.groups() for match in matches if match]
    if len(parts) < len(names) or len({(before, after) for before, _, after in parts}) > 1:
        return False
    before, _, after = parts[0]
    word = re.sub(r"[\W_]", "", before + after).lower()
    times = [float(number) for _, number, _ in parts]
    return word in _TIME_WORDS and bool((np.diff(times) > 0).all())


def cells_of(study: ClusterStudy) -> Cells:
    data = study.data
    model = study.model.estimator
    rows = np.arange(len(data.table))
    if not isinstance(model, Hierarchy):  # whose tree has all rows
        rows = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
    keeps_order = study.keeps_order or data.positions is not None or _are_time_points(data.features)
    between_clusters = study.profiles.sizes @ study.profiles.shifts**2
    columns = np.argsort(-between_clusters, kind="stable")
    if isinstance(model, AutoVQ) and not keeps_order:  # idle ones would show blocks of their own
        columns = columns[: max((~model.findings_.is_idle).sum(), FEWEST_COLUMNS)]
    columns = np.sort(columns[:_MOST_COLUMNS])
    X = np.ascontiguousarray(study.compared[rows].expanded()[:, columns])
    is_scaled = study.scaled or not keeps_order  # a series is read in its own unit
    if is_scaled:
        X = Scaler.of(Rows.of(X)).forward(X, keep_gaps=True)
    return Cells(X, rows, columns, keeps_order, is_scaled)
