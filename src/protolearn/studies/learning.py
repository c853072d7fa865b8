"""Learning curves of several rules on one model, theory beside simulation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .. import dynamics
from ..dynamics.rules import rule_of


@dataclass(frozen=True)
class DynamicsStudy:
    model: dynamics.TwoGaussians
    rate: float
    until: float
    dimension: int | None
    curves: dict[str, dynamics.Curve]
    runs: dict[str, dynamics.Runs]

    def summary(self) -> dict[str, Any]:
        def plain(curve: dynamics.Curve) -> dict[str, Any]:
            names = [
                name for name in ("alpha", "error", "error_se", "R", "Q") if hasattr(curve, name)
            ]
            found = {"final_error": float(curve.error[-1]), "diverged": curve.diverged}
            return found | {name: getattr(curve, name).tolist() for name in names}

        model = self.model
        return {
            "prior": model.prior,
            "separation": model.separation,
            "variances": model.clusters[2].tolist(),
            "rate": self.rate,
            "until": self.until,
            "bayes_error": model.bayes_error,
            "best_linear_error": model.best_linear_error,
            "rules": {
                name: plain(curve) | {"simulation": plain(self.runs[name]) if self.runs else None}
                for name, curve in self.curves.items()
            },
        }


def dynamics_study(
    rules: Sequence[str | dynamics.Rule],
    model: dynamics.TwoGaussians,
    rate: float = 1.0,
    until: float = 50.0,
    dimension: int | None = None,
    runs: int = 100,
    seed: int = 0,
) -> DynamicsStudy:
    """What `protolearn dynamics` does; with a `dimension`, it also simulates."""
    named = {rule.name: rule for rule in map(rule_of, rules)}
    curves = {name: dynamics.solve(rule, model, rate, until) for name, rule in named.items()}
    simulated = {
        name: dynamics.simulate(
            rule, model, rate, until, dimension, runs, points=21, random_state=seed
        )
        for name, rule in named.items()
        if dimension is not None
    }
    return DynamicsStudy(model, rate, until, dimension, curves, simulated)
