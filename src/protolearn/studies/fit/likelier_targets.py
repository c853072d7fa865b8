"""Other columns that the user may have meant, where nothing predicts a target that was guessed."""

import numpy as np

from ...columns.load.target_column import could_be_target, named_like_a_target
from ...engine.chunks.threads import single_threaded_blas
from ..roles.probe import Probe, as_outcome
from ..roles.questions import FEWEST_PROBED
from .plan import Plan

_NAMED = 3
_TRIED = 12  # columns
_ROWS = 600
_PREDICTED = 0.05  # of a column's variance


@single_threaded_blas()
def likelier_targets(plan: Plan) -> list[str]:
    """Those that the others predict, or whose names suggest it; the best first."""
    if plan.options.target is not None:
        return []
    X = plan.rows.inputs.variables
    table = plan.data.table
    features = X.columns.features
    possible = [j for j, f in enumerate(features) if could_be_target(table, table[f.name])]
    possible = [j for j in possible if not features[j].may_be_new]

    def by_its_looks(j: int) -> tuple[bool, bool, bool]:
        is_at_an_end = j in (0, len(features) - 1)
        return named_like_a_target(features[j].name), bool(features[j].levels), is_at_an_end

    rows = np.random.default_rng(0).permutation(len(X))[:_ROWS]
    some = plan.rows.take(rows)
    explained = dict.fromkeys(sorted(possible, key=by_its_looks)[-_TRIED:], 0.0)
    for j in explained if len(features) > 1 and len(X) >= FEWEST_PROBED else ():
        others = some.with_columns([k for k in range(len(features)) if k != j]).inputs.coded
        outcome = as_outcome(some.inputs.coded.array[:, j], bool(features[j].levels))
        if np.ptp(outcome, axis=0).any():
            explained[j] = 1 - Probe.of(others, outcome, plan.groups[rows]).shuffled.mean()
    found = [j for j, share in explained.items() if share > _PREDICTED or by_its_looks(j)[0]]
    found.sort(key=lambda j: (explained[j] > _PREDICTED, *by_its_looks(j)[:2], explained[j]))
    return [features[j].name for j in found[::-1][:_NAMED]]
