"""Other columns that the user may have meant, where nothing predicts a target that was guessed."""

import numpy as np

from ...columns.load.target_column import could_be_target, named_like_a_target
from ...engine.chunks.threads import single_threaded_blas
from ..roles.probe import Probe, as_outcome
from ..roles.questions import FEWEST_PROBED
from .plan import Plan

_NAMED = 3  # columns, which keep the hint short
_TRIED = 12  # columns; each costs a probe
_ROWS = 600  # enough for a rough score, and more only cost time
_PREDICTED = 0.05  # of a column's variance; a smaller share is not worth a hint


@single_threaded_blas()
def likelier_targets(plan: Plan) -> list[str]:
    """Those that the others predict, or whose names suggest it; the best first."""
    if plan.options.target is not None:
        return []
    X = plan.rows.inputs.variables
    table = plan.data.table
    features = X.columns.features
    possible = [
        j
        for j, feature in enumerate(features)
        if could_be_target(table, table[feature.name]) and not feature.may_be_new
    ]

    def by_its_looks(j: int) -> tuple[bool, bool, bool]:
        is_at_an_end = j in (0, len(features) - 1)
        return named_like_a_target(features[j].name), bool(features[j].levels), is_at_an_end

    rows = np.random.default_rng(0).permutation(len(X))[:_ROWS]
    sample = plan.rows.take(rows)

    def share_explained(j: int) -> float:
        if len(features) < 2 or len(X) < FEWEST_PROBED:
            return 0.0
        others = sample.with_columns([k for k in range(len(features)) if k != j]).inputs.coded
        outcome = as_outcome(sample.inputs.coded.array[:, j], bool(features[j].levels))
        if not np.ptp(outcome, axis=0).any():
            return 0.0
        return 1 - Probe.of(others, outcome, plan.groups[rows]).shuffled.mean()

    tried = sorted(possible, key=by_its_looks)[-_TRIED:]
    explained = {j: share_explained(j) for j in tried}

    def likelihood(j: int) -> tuple[bool, bool, bool, float]:
        is_named, has_levels, _ = by_its_looks(j)
        return explained[j] > _PREDICTED, is_named, has_levels, explained[j]

    likely = [
        j for j in tried if explained[j] > _PREDICTED or named_like_a_target(features[j].name)
    ]
    best_first = sorted(likely, key=likelihood)[::-1]
    return [features[j].name for j in best_first[:_NAMED]]
