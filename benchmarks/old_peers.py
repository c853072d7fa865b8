"""sklvq, which needs older libraries and so runs in an environment of its own."""

import json
import sys
import time

import numpy as np
from sklvq import GLVQ, GMLVQ

if __name__ == "__main__":
    X, y, T, truth = np.load(sys.argv[1]).values()
    models = {
        "waypoint": GMLVQ(solver_type="waypoint-gradient-descent", solver_params={"max_runs": 50}),
        "L-BFGS": GMLVQ(solver_type="lbfgs", solver_params={"options": {"maxiter": 60}}),
    }
    if sys.argv[2] == "online":
        models = {
            "online": GLVQ(prototype_n_per_class=3, solver_params={"max_runs": 1, "batch_size": 1})
        }
    found = {}
    for name, model in models.items():
        times = []
        for _ in range(2):
            start = time.perf_counter()
            model.set_params(random_state=0).fit(X, y)
            times.append(time.perf_counter() - start)
        found[name] = min(times), model.score(T, truth)
    print(json.dumps(found))
