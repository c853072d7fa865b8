"""The theory beside the simulator, and that beside NumPy."""

from functools import partial
from pathlib import Path

import numpy as np

from protolearn import dynamics

from .harness import versus

MODEL = dynamics.TwoGaussians(0.2, 1.2)


def _in_numpy(until: int, N: int = 200, runs: int = 100) -> None:
    rng, everyone = np.random.default_rng(0), np.arange(runs)
    W = rng.standard_normal((runs, 2, N)) * 0.01 / N**0.5
    for _ in range(until * N):
        y, x = (rng.random(runs) > 0.2) * 1, rng.standard_normal((runs, N))
        x[everyone, y] += 1.2
        offsets = x[:, None] - W
        winner = np.einsum("rkn,rkn->rk", offsets, offsets).argmin(axis=1)
        W[everyone, winner] += (
            1.2 / N * np.where(winner == y, 1, -1)[:, None] * offsets[everyone, winner]
        )


def theory(data: Path) -> None:
    simulation = {"100 runs at N = 200": lambda: dynamics.simulate("lvq1", MODEL, 1.2, 200)}
    versus(
        "an LVQ1 curve to α = 200",
        lambda: dynamics.solve("lvq1", MODEL, 1.2, 200),
        simulation,
        "100",
    )


def simulator(data: Path) -> None:
    for threads in (1, 2):
        ours = partial(dynamics.simulate, "lvq1", MODEL, 1.2, 50, points=11, n_jobs=threads)
        versus(
            f"100 runs at N = 200 to α = 50, threads: {threads}",
            ours,
            {"NumPy": partial(_in_numpy, 50)},
            "10",
            2,
        )


BENCHMARKS = theory, simulator
