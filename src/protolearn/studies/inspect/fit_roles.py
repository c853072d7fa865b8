"""The roles that `fit` would give a table's columns, without fitting."""

from dataclasses import asdict

from ...wording.inspection import is_on_the_guess
from ..data.source import Source
from ..fit.plan import Plan
from ..fit_options import FitOptions


def roles_in(source: Source, options: FitOptions, remarks: list[str]) -> dict[str, object]:
    """What `inspect --target` adds. Its guess at the target is dropped from the `remarks`."""
    plan = Plan.read(source, options)
    roles = plan.roles
    kept = [said for said in remarks if not is_on_the_guess(said)]
    return {
        **roles.target.summary(),
        "features": plan.data.features,
        "group": roles.group,
        "time": roles.time,
        "decisions": [asdict(decision) for decision in roles.decisions],
        "remarks": [*kept, *plan.remarks()],
    }
