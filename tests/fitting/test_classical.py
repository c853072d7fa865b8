"""What all classical classifiers share: scales, tables of prototypes, and recalibration."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import protolearn as pl
from protolearn import studies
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


@pytest.mark.parametrize("name", [name for name in NAMES if name != "AngleGMLVQ"])
def test_an_even_scale_is_kept_and_leaves_prototypes_in_the_users_units(name, tmp_path):
    (X, y), (new, truth) = markers(), markers(seed=1)
    pl.save(getattr(pl, name)(scale="even").fit(X, y), tmp_path / "m.npz")
    model = pl.load(tmp_path / "m.npz")
    assert model.codebook_.space.scaler.logged.tolist() == [0, 1] and model.score(new, truth) > 0.75
    table = model.prototype_table()
    assert list(table.columns[:2]) == ["class", "share"] and table.share.sum() == pytest.approx(1)
    np.testing.assert_array_equal(table.crp, model.prototypes_[:, 0])
    assert table.groupby("class").crp.median().diff()["yes"] > 0


def test_the_command_takes_logs_unless_it_is_told_otherwise():
    X, y = markers()
    even, standard = (
        studies.fit_study(X.assign(y=y), "y", model="grlvq", repeats=1, scale=scale)
        for scale in (None, "standard")
    )
    assert even.model.estimator.scale == "even" and standard.model.estimator.scale is True
    new, truth = markers(2000, seed=1)
    assert log_loss(truth, even.predict_proba(new)) < 0.95 * log_loss(
        truth, standard.predict_proba(new)
    )
    with pytest.raises(pl.InputError, match="leave out --scale"):
        studies.fit_study(X.assign(y=y), "y", scale="even")
    with pytest.raises(pl.InputError, match="even"):
        pl.GMLVQ(scale="log").fit(X, y)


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
