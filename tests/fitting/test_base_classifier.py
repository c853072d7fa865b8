"""What all classical classifiers share: tables of prototypes, and recalibration."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import protolearn as pl
from tests.fitting.tables import NAMES, markers


@pytest.mark.parametrize("name", NAMES)
def test_recalibration_mends_the_level_and_keeps_the_rest(name, tmp_path):
    model = getattr(pl, name)().fit(*markers())
    (site, labels), (new, truth) = markers(600, -3, seed=1), markers(2000, -3, seed=2)
    before = model.predict_proba(new)[:, 1]
    pl.save(model.recalibrate(site, labels), tmp_path / "m.npz")
    local = pl.load(tmp_path / "m.npz")
    after = local.predict_proba(new)[:, 1]
    share = (truth == "yes").mean()
    assert abs(after.mean() - share) < 0.04 < abs(before.mean() - share)
    assert roc_auc_score(truth, after) == pytest.approx(roc_auc_score(truth, before), abs=2e-3)
    np.testing.assert_array_equal(local.predict(new) == "yes", after > 0.5)
    np.testing.assert_array_equal(local.prototypes_, model.prototypes_)
    np.testing.assert_array_equal(model.predict_proba(new)[:, 1], before)
    assert local.recalibrated_on_ == 600 and "shift" in local.prototype_table()
    assert "shift" not in local.fit(site, labels).prototype_table()
