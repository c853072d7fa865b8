"""Rows that drift, and counts."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import protolearn as pl
from protolearn.studies import fit_study

from .harness import row


def false_skill(data: Path) -> None:
    """A shuffled file without a date has no order left, so nothing in it can show the drift."""
    claims = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        rows = int(rng.integers(150, 600))
        frame = pd.DataFrame(rng.normal(size=(rows, 5)).cumsum(axis=0), columns=list("abcdy"))
        if seed % 3:
            frame["date"] = pd.date_range("2020", periods=rows)
        frame = frame.sample(frac=1, random_state=0) if seed % 3 == 2 else frame
        claims += fit_study(frame, "y", repeats=1).held.has_skill
    row("of 100 tables of unrelated random walks, skill is claimed for", claims, target="5")


def everyday(data: Path) -> None:
    paths = sorted(data.glob("everyday/*.gz"))
    drifting = [p.name for p in paths if fit_study(p, folds=2, repeats=1).roles.time]
    row("everyday tables that are validated forward", ", ".join(drifting) or "none")


def counts(data: Path) -> None:
    from lightgbm import LGBMRegressor

    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(4000, 6))).add_prefix("x")
    logs = {"straight": 0.5 * X.x0 - 0.3 * X.x1 - 1, "bent": np.sin(2 * X.x0) + 0.4 * X.x1 * X.x2}
    sets = {name: (X, rng.poisson(np.exp(log_rate))) for name, log_rate in logs.items()}
    sets["overdispersed"] = X, rng.poisson(np.exp(logs["straight"] + 1) * rng.gamma(1, 1, len(X)))
    real = pd.read_csv(data / "everyday/attrition.csv.gz").select_dtypes("number")
    sets["years since a promotion"] = real, real.pop("YearsSinceLastPromotion").to_numpy()
    models = (
        pl.AutoLVQRegressor(counts=True),
        LGBMRegressor(objective="poisson", verbose=-1, n_jobs=1),
        make_pipeline(StandardScaler(), PoissonRegressor(alpha=1e-4)),
    )
    for name, (X, y) in sets.items():
        folds = list(KFold(5, shuffle=True, random_state=0).split(X))
        our_loss, light, glm = (
            np.mean(
                [
                    mean_poisson_deviance(y[b], m.fit(X.iloc[a], y[a]).predict(X.iloc[b]))
                    for a, b in folds
                ]
            )
            for m in models
        )
        beside = f"LightGBM {light:.3f}, GLM {glm:.3f}"
        row(f"Poisson deviance, {name}", f"{our_loss:.3f}", beside, our_loss / min(light, glm), "1")


BENCHMARKS = false_skill, everyday, counts
