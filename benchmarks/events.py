"""Time to an event beside scikit-survival, on one core.

That needs an older scikit-learn than the other peers, so run this in an environment of its own:
uv run --with scikit-survival python benchmarks/events.py DATA
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sksurv import ensemble, linear_model, metrics, util

import protolearn as pl
from protolearn.targets import censored_scores

MODELS = {
    "ours": lambda: pl.AutoLVQSurvival(n_jobs=1),
    "Cox": lambda: linear_model.CoxPHSurvivalAnalysis(alpha=1),
    "forest": lambda: ensemble.RandomSurvivalForest(min_samples_leaf=15, random_state=0),
    "boosting": lambda: ensemble.GradientBoostingSurvivalAnalysis(random_state=0),
}


def scored(name: str, X: pd.DataFrame, y: np.ndarray, a: np.ndarray, b: np.ndarray) -> list[float]:
    """The concordance, the integrated Brier score, the seconds and the prototypes."""
    if name != "ours":
        X = pd.get_dummies(X, drop_first=True).astype(float)
        X = X.fillna(X.mean())
    start = time.perf_counter()
    model = MODELS[name]().fit(X.iloc[a], y[a])
    seconds, risk, held = time.perf_counter() - start, model.predict(X.iloc[b]), y[b]
    grid = np.linspace(*np.quantile(held["time"][held["event"]], [0.1, 0.8]), 25, endpoint=False)
    if name == "ours":
        curves = model.predict_survival(X.iloc[b], grid)
    else:
        curves = np.array([curve(grid) for curve in model.predict_survival_function(X.iloc[b])])
    concordance = metrics.concordance_index_censored(held["event"], held["time"], risk)[0]
    brier = metrics.integrated_brier_score(held, held, curves, grid)
    times, events = held["time"], held["event"] * 1.0
    cohort = censored_scores.Cohort.of(times, events)
    assert abs(cohort.concordance(risk).value - concordance) < 1e-3
    assert abs(cohort.brier_losses(1 - curves, grid).mean() - brier) < 5e-3  # ties differ
    return [concordance, brier, seconds, len(getattr(model, "prototypes_", ()))]


def main(data: Path, names: list[str]) -> None:
    print(
        "table |", " | ".join(f"{name}: concordance, Brier, seconds, prototypes" for name in names)
    )
    results = {}
    for path in sorted(data.glob("events/*.gz")):
        X = pd.read_csv(path)
        y = util.Surv.from_arrays(X.pop("event"), X.pop("time"))
        folds = list(KFold(5, shuffle=True, random_state=0).split(X))
        scored("ours", X, y, *folds[0])
        found = [[scored(name, X, y, *fold) for fold in folds] for name in names]
        results[path.name.partition(".")[0]] = np.mean(found, axis=1)
    for table, means in (results | {"mean": np.mean(list(results.values()), axis=0)}).items():
        print(
            table, *("{:.3f}, {:.4f}, {:.2f}, {:.0f}".format(*cells) for cells in means), sep=" | "
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(MODELS))
