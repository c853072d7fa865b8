import numpy as np
import pandas as pd

import protolearn as pl


def test_a_rare_level_whose_rows_all_defy_the_others_decides():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=3000), "site": rng.choice(["a", "b"], 3000)})
    y = np.where(X["x"] > 0, "high", "low")
    X.loc[:2], y[:3] = [[1.0, "c"], [1.5, "c"], [2.0, "c"]], "low"
    model = pl.AutoLVQ().fit(X, y)
    assert set(model.predict(X.assign(site="c"))) == {"low"} and model.score(X, y) > 0.99
