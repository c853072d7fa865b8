import numpy as np
import pytest
from sklearn.metrics import log_loss

import protolearn as pl
from protolearn import studies
from tests.fitting.tables import NAMES, markers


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
