"""A table, and the classical classifiers, that several of these tests share."""

import numpy as np
import pandas as pd

from protolearn.names import CLASSIFIERS, KERNEL_CLASSIFIERS

NAMES = [name for name in CLASSIFIERS if name not in ("AutoLVQ", *KERNEL_CLASSIFIERS)]


def markers(n=400, level=0.0, seed=0):
    """The risk follows the logarithms of two very skewed amounts."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(3, 1.6, (n, 2))
    table = pd.DataFrame(np.exp(logs), columns=["crp", "ferritin"])
    table["site"] = rng.choice(["arm", "leg", "back"], n)
    risk = 1 / (1 + np.exp(-1.5 * (logs[:, 0] - logs[:, 1]) - level))
    return table, np.where(rng.random(n) < risk, "yes", "no")
