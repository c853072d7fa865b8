"""Tables with a known truth, for the tests of what a model carries with it."""

import numpy as np
import pandas as pd
from scipy.special import expit

QUICK = {"folds": 3, "repeats": 1}


def clinic(rows, seed=0, level=0.0, slope=1.5):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"dose": rng.normal(size=rows), "age": rng.normal(50, 9, rows)}).round(2)
    is_ill = rng.random(rows) < expit(level - 0.5 + slope * frame.dose)
    return frame.assign(status=np.where(is_ill, "ill", "well"))


def sensitivity(model, frame):
    ill = frame[frame.status == "ill"]
    found = model.predict(ill[["dose", "age"]]) == "ill"
    return np.average(found, weights=ill.get("weight"))


def cohort(labels, rows=500):
    """The `labels` are those of a censoring, the event, and any that competes."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    times = [rng.uniform(1, 25, rows), rng.exponential(8 / np.exp(x)), rng.exponential(20, rows)]
    times = np.array(times[: len(labels)])
    return pd.DataFrame(
        {"x": x, "t": times.min(axis=0), "s": np.take(labels, times.argmin(axis=0))}
    )
