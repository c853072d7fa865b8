"""FlowSOM, whose many libraries get an environment of their own. It is told the count of kinds."""

import json
import sys
import time

import numpy as np
from flowsom.models import FlowSOMEstimator
from sklearn.metrics import adjusted_rand_score

if __name__ == "__main__":
    X, kinds = np.load(sys.argv[1]).values()
    count = len(np.unique(kinds))
    FlowSOMEstimator(n_clusters=count, seed=0).fit_predict(X[:2000])  # compiles it
    start = time.perf_counter()
    found = FlowSOMEstimator(n_clusters=count, seed=0).fit_predict(X)
    print(json.dumps([time.perf_counter() - start, adjusted_rand_score(kinds, found)]))
