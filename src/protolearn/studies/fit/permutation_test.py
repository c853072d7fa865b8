"""Whether a score is chance: the whole procedure again, on labels that have been shuffled."""

from dataclasses import replace

import numpy as np

from ...engine import Array
from ...runtime.progress import track
from ..validation.assessment import Assessment
from .plan import Plan


def _shifted(times: Array, rng: np.random.Generator) -> Array:
    """Labels keep their order in time, and are shifted round by at least a tenth of the rows."""
    order = np.argsort(times, kind="stable")
    least = len(order) // 10
    source = np.arange(len(order))
    source[order] = np.roll(order, rng.integers(least, len(order) - least))
    return source


def _shuffled(plan: Plan, rng: np.random.Generator) -> Array:
    """Subjects swap their labels, within their site. If a subject's rows can differ in their
    label, only subjects with as many rows swap."""
    y = plan.rows.truth.y
    order = np.argsort(plan.groups, kind="stable")
    subjects = np.split(order, np.flatnonzero(np.diff(plan.groups[order])) + 1)
    has_one_label = all((y[rows] == y[rows[0]]).all() for rows in subjects)
    alike: dict[tuple[int, int], list[Array]] = {}
    for rows in subjects:
        site = 0 if plan.sites is None else int(plan.sites[rows[0]])
        size = 0 if has_one_label else len(rows)
        alike.setdefault((site, size), []).append(rows)
    source = np.arange(len(plan.groups))
    for members in alike.values():
        for rows, other in zip(members, rng.permutation(len(members))):
            source[rows] = np.resize(members[other], len(rows))
    return source


def _permutation(plan: Plan, rng: np.random.Generator) -> Array:
    """For each row, the row whose label it gets."""
    times = plan.rows.times
    return _shuffled(plan, rng) if times is None else _shifted(times, rng)


def p_value(plan: Plan, held: Assessment, count: int) -> float:
    """The share of the permuted tables, with this one, on which the whole procedure does at least
    as well. Each is validated once, and is compared with the first validation of this one."""
    rng = np.random.default_rng(plan.options.seed)
    ours = held.performance_of(held.repeats[0]).value
    as_good = 0
    for _ in track(range(count), "Permuting"):
        truth = plan.rows.truth.take(_permutation(plan, rng))
        permuted = replace(plan, rows=replace(plan.rows, truth=truth))
        if permuted.validated("Validating permuted labels").performance.value >= ours:
            as_good += 1
    return (1 + as_good) / (1 + count)
