"""A model of ratios keeps them in its file."""

import numpy as np
import pandas as pd

import protolearn as pl
from protolearn import studies


def test_a_saved_study_takes_any_dilution_beside_a_category(tmp_path):
    rng, y = np.random.default_rng(0), np.arange(300) % 3
    amounts = rng.lognormal(0, 0.2, (300, 5)) * (1 + np.eye(3, 5)[y])
    steroids = pd.DataFrame(amounts * rng.lognormal(0, 0.3, (300, 1))).add_prefix("steroid ")
    sex = ["f", "m"] * 150
    table = steroids.assign(sex=sex)
    study = studies.fit_study(table.assign(kind=y), "kind", model="anglegmlvq", repeats=1)
    study.save(tmp_path / "m.npz")
    model, strong = pl.load(tmp_path / "m.npz"), (1000 * steroids).assign(sex=sex)
    np.testing.assert_allclose(model.predict_proba(strong), model.predict_proba(table))
    assert study.scores.accuracy.value > 0.9
