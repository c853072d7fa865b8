"""A new rule, or a new distance, is one file: the commands and the store find it."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn import distances, lvq

pytestmark = pytest.mark.slow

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


def test_the_examples_of_the_guide_for_contributors(tmp_path):
    """On a copy of the package, with the guide's new files and its changes."""
    package = shutil.copytree(Path(pl.__file__).parent, tmp_path / "protolearn")
    guide = (Path(__file__).parents[1] / "docs" / "contributing.md").read_text("utf-8")
    for name, code in re.findall(r"```py\n# (\S+)\n(.*?)```", guide, re.S):
        (package / name).write_text(code)
    changes = "".join(re.findall(r"```diff\n(.*?)```", guide, re.S))
    for name, lines in re.findall(r"# (\S+)\n((?:[-+ ].*\n)+)", changes):
        before, after = (re.sub(rf"(?m)^[{sign}].*\n|^.", "", lines) for sign in "+-")
        code = (package / name).read_text("utf-8")
        assert code.count(before) == 1, name
        (package / name).write_text(code.replace(before, after), "utf-8")

    def command(words):
        words = [sys.executable, "-m", "protolearn", *words.split()]
        return subprocess.run(words, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout

    rng = np.random.default_rng(0)
    stage = rng.integers(4, size=200)
    stages = np.array(["I", "II", "III", "IV"])[stage]
    frame = pd.DataFrame({"stage": stages, "cost": 10 * stage + rng.normal(size=200)})
    frame.to_csv(tmp_path / "t.csv", index=False)
    found = json.loads(command("fit t.csv --task=median --repeats=1 --folds=2 --out=out --json"))
    assert found["task"] == "median" and found["pinball_explained"] > 0.85
    assert b"The median of all rows" in (tmp_path / "out" / "report.html").read_bytes()
    assert json.loads(command("inspect t.csv --json"))["columns"][0]["kind"] == "roman"
    command("export out --out=model.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("new_rows", database)
        answers = pd.read_sql((tmp_path / "model.sql").read_text(), database)
    np.testing.assert_allclose(answers.prediction, 10 * stage, atol=1)
