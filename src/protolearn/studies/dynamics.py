"""Learning curves of several rules on one model, theory beside simulation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from .. import dynamics
from ..dynamics.modulations import rule_of
from ..engine import Array
from .study import Study

_SIMULATED_POINTS = 21  # few enough for their error bars to stand apart along a curve


@dataclass(frozen=True)
class DynamicsStudy(Study):
    """With several `rates`, a curve's name has its rate too."""

    model: dynamics.TwoGaussians
    rates: tuple[float, ...]
    until: float
    dimension: int | None
    curves: dict[str, dynamics.Curve]
    runs: dict[str, dynamics.Runs]

    has_model: ClassVar = False
    rows_file: ClassVar = ""

    def summary(self) -> dict[str, object]:
        def plain(curve: dynamics.Curve) -> dict[str, object]:
            arrays = _errors(curve) | {"R": curve.R, "Q": curve.Q}
            outcome = {"final_error": float(curve.error[-1]), "diverged": curve.diverged}
            return outcome | {name: values.tolist() for name, values in arrays.items()}

        model = self.model
        return {
            "prior": model.prior,
            "separation": model.separation,
            "variances": model.clusters[2].tolist(),
            "rate": self.rates[0] if len(self.rates) == 1 else list(self.rates),
            "until": self.until,
            "bayes_error": model.bayes_error,
            "best_linear_error": model.best_linear_error,
            "rules": {
                name: plain(curve) | {"simulation": plain(self.runs[name]) if self.runs else None}
                for name, curve in self.curves.items()
            },
        }

    def texts(self) -> dict[str, str]:
        frames = [_as_frame(name, "theory", curve) for name, curve in self.curves.items()]
        frames += [_as_frame(name, "simulation", runs) for name, runs in self.runs.items()]
        return {"curves.csv": pl.concat(frames, how="diagonal").write_csv()}


def _errors(curve: dynamics.Curve) -> dict[str, Array]:
    errors = {"alpha": curve.alpha, "error": curve.error}
    if isinstance(curve, dynamics.Runs):
        errors["error_se"] = curve.error_se
    return errors


def _as_frame(name: str, source: str, curve: dynamics.Curve) -> pl.DataFrame:
    columns = _errors(curve)
    for key, values in (("R", curve.R), ("Q", curve.Q)):
        columns |= {f"{key}_{s}_{t}": values[:, s, t] for s, t in np.ndindex(values.shape[1:])}
    return pl.DataFrame(columns).select(
        pl.lit(name).alias("rule"), pl.lit(source).alias("source"), pl.all()
    )


def dynamics_study(
    rules: Sequence[str | dynamics.Rule],
    model: dynamics.TwoGaussians,
    rate: float | Sequence[float] = 1.0,
    until: float = 50.0,
    dimension: int | None = None,
    runs: int = 100,
    seed: int = 0,
) -> DynamicsStudy:
    """What `protolearn dynamics` does; with a `dimension`, it also simulates."""
    rates = tuple(dict.fromkeys(np.atleast_1d(rate).tolist()))
    settings = {}
    for rule in map(rule_of, rules):
        for eta in rates:
            name = f"{rule.name}, rate {eta:g}" if len(rates) > 1 else rule.name
            settings[name] = rule, model, eta, until
    curves = {name: dynamics.solve(*setting) for name, setting in settings.items()}
    simulated = {}
    if dimension is not None:
        for name, setting in settings.items():
            simulated[name] = dynamics.simulate(
                *setting, dimension, runs, points=_SIMULATED_POINTS, random_state=seed
            )
    return DynamicsStudy(model, rates, until, dimension, curves, simulated)
