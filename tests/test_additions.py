"""A new rule, or a new distance, is one file: the commands and the store find it."""

import sys

import pytest

import protolearn as pl
from protolearn import distances, lvq

RULE = """
import numpy as np
from .online import OnlineLVQ

class Timid(OnlineLVQ):
    def pulls(self, distances, labels, y):
        wins = np.arange(len(labels)) == distances.argmin()
        return wins * np.where(labels == y, 1, -1)
"""
DISTANCE = """
import numpy as np
from .base import Distance

class Quartic(Distance):
    def pairwise(self, X, W):
        return ((X[:, None] - W) ** 4).sum(axis=2)

    def gradient(self, X, W, pull):
        return np.einsum("nk,nkd->kd", pull, 4 * (W - X[:, None]) ** 3)
"""


@pytest.fixture
def added(tmp_path, monkeypatch):
    for package, name, code in ((lvq, "timid", RULE), (distances, "quartic", DISTANCE)):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.py").write_text(code)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path / name)])
    yield
    del sys.modules["protolearn.lvq.timid"], sys.modules["protolearn.distances.quartic"]


def test_a_new_rule_under_a_new_distance(run, plants, added):
    common = "plants.csv", "--set=distance=quartic", "--set=max_iter=2", "--folds=2", "--json"
    assert run("fit", *common, "--model=timid", "--out=new").json["accuracy"] > 0.85
    run("fit", *common, "--model=lvq1", "--out=old")
    new, old = pl.load("new/model.npz"), pl.load("old/model.npz")
    assert type(new.estimator).__name__ == "Timid"
    assert new.prototypes_ == pytest.approx(old.prototypes_)  # it is LVQ1, written in NumPy
