"""Limited-memory BFGS (Nocedal, 1980) without bounds.

SciPy's L-BFGS-B spends longer on its own bookkeeping than the engine does on a gradient.
"""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg.blas import daxpy

from . import Array

Objective = Callable[[Array], tuple[float, Array]]


def lbfgs(objective: Objective, x: Array, memory: int = 10) -> Iterator[tuple[Array, float]]:
    """Yield the start and then each iterate, with its cost, until no step lowers the cost."""
    cost, gradient = objective(x)
    pairs: deque[tuple[Array, Array, float]] = deque(maxlen=memory)
    yield x, cost
    while gradient.any():
        direction = _direction(gradient, pairs)
        slope, step = gradient @ direction, 1.0
        for _ in range(12):
            trial = x + step * direction
            new_cost, new_gradient = objective(trial)
            if new_cost <= cost + 1e-4 * step * slope:
                break
            # The minimum of the parabola through what is known, kept within a safe range.
            guess = -slope * step / (2 * (new_cost - cost - slope * step))
            step *= min(max(guess, 0.1), 0.5) if np.isfinite(guess) else 0.1
        else:
            if not pairs:
                return
            pairs.clear()
            continue
        s, y = trial - x, new_gradient - gradient
        if (curvature := s @ y) > 1e-10 * (y @ y):
            pairs.append((s, y, curvature))
        x, cost, gradient = trial, new_cost, new_gradient
        yield x, cost


def _direction(gradient: Array, pairs: deque[tuple[Array, Array, float]]) -> Array:
    if not pairs:
        return -gradient / np.linalg.norm(gradient)
    q, alphas = -gradient, []
    for s, y, curvature in reversed(pairs):
        alphas.append(s @ q / curvature)
        q = daxpy(y, q, a=-alphas[-1])
    _, y, curvature = pairs[-1]
    q *= curvature / (y @ y)
    for (s, y, curvature), alpha in zip(pairs, reversed(alphas)):
        q = daxpy(s, q, a=alpha - y @ q / curvature)
    return q
