"""Candidates that several searches would fit on the very same rows, fitted once.

A study searches each fold again for each form, and every such search starts with the same heats.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from hashlib import blake2b

import numpy as np

from ..engine.chunks.rows import Rows
from .predictor import Predictor
from .training import Problem

Fits = dict[Hashable, Predictor]  # by their candidates

# The searches run on the pool's threads, which a context variable would not reach.
_STORES: dict[object, dict[Hashable, Fits]] = {}


@contextmanager
def sharing_fits() -> Iterator[None]:
    """Within this, fits are kept. That changes no result."""
    _STORES[token := object()] = {}
    try:
        yield
    finally:
        del _STORES[token]


def fits_for(problem: Problem, rows: Rows, *settings: Hashable) -> Fits:
    """Those that were made so far for this `problem`, on these `rows` and with these `settings`."""
    if not (stores := list(_STORES.values())):
        return {}
    grid, digest = problem.grid, blake2b()
    of_rows = rows.X, rows.y, rows.weight, rows.groups, rows.exposure
    of_problem = grid.sources, grid.knots, grid.span, grid.sizes, problem.directions, problem.owners
    for part in (*of_rows, *of_problem):
        digest.update(b"none" if part is None else np.ascontiguousarray(part).tobytes())
    others = problem.objectives, problem.has_curves, problem.scores, problem.subject
    return stores[0].setdefault((digest.digest(), *others, *settings), {})
