import gc
import io
import json
import os
import shutil
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from protolearn.cli import main
from protolearn.studies.fit import plan

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")

# At Python's 700 new objects, collecting garbage takes a tenth of the tests' time.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def pytest_configure():
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def pytest_collection_finish():
    """The modules and the tests stay to the end, so no search for garbage need visit them."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """The tests' processes fill the cores already. A test that is about threads asks for more."""
    with threadpool_limits(1), pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture(autouse=True)
def two_repeats(request, monkeypatch):
    """Small tables are validated twice, unless a test asks for `all_repeats`."""
    if "all_repeats" not in request.fixturenames:
        monkeypatch.setattr(plan, "_MOST_REPEATS", 2)


@pytest.fixture
def all_repeats():
    """Leaves the number of repeats to the product."""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The command, in a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def command(*words, code=0):
        found, (out, err) = main(list(map(str, words))), capsys.readouterr()
        assert found == code, err
        result = SimpleNamespace(out=out, err=err)
        if code == 0 and "--json" in words:
            result.json = json.loads(out)
        elif code == 0 and words[0] == "predict":
            result.rows = pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False)
        return result

    return command


@pytest.fixture
def plants(tmp_path):
    """A table with an identifier, numbers, a category and gaps, saved as plants.csv."""
    rng, kind = np.random.default_rng(0), np.repeat([0, 1, 2], 30)
    frame = pd.DataFrame(
        {
            "id": [f"{i:03}" for i in range(90)],
            "height": (rng.normal(size=90) + 7 * kind).round(2),
            "mass": np.where(
                np.arange(90) % 11 == 5,
                np.nan,
                (100 * rng.normal(size=90) + 700 * (kind == 1)).round(),
            ),
            "leaves": (rng.normal(size=90) + 7 * (kind == 2)).round(1),
            "soil": np.array(["clay", "loam", "sand"])[
                np.where(np.arange(90) % 4 == 1, rng.integers(3, size=90), kind)
            ],
            "species": np.array(["007", "NA", "oak"])[kind],
        }
    )
    frame.to_csv(tmp_path / "plants.csv", index=False)
    return frame


def make_patients(n=400, seed=0):
    """Skewed and whole numbers, gaps, categories, a class and a number; `shoe` tells nothing."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 80, n),
            "crp": rng.lognormal(1, 0.8, n).round(2),
            "site": rng.choice(["north", "south", "east"], n),
            "smoker": rng.random(n) < 0.3,
            "shoe": np.where(rng.random(n) < 0.1, np.nan, rng.normal(42, 2, n).round(1)),
        }
    )
    risk = (
        2.5 * (np.log(frame.crp) - 1)
        + (frame.age - 50) / 15
        + 1.5 * (frame.site == "east")
        + frame.smoker
    )
    ill = rng.logistic(size=n) < risk - 1.8
    cost = (1000 * np.exp(risk / 5 + 0.1 * rng.normal(size=n))).round()
    return frame, np.where(ill, "ill", "well"), cost.to_numpy()


@pytest.fixture(scope="session")
def patients():
    return make_patients


@pytest.fixture(scope="session")
def spectra():
    def make(rows, channels):
        """Six overlapping bands on a strong baseline, and the height of one of them."""
        rng = np.random.default_rng(0)
        heights, apart = rng.random((rows, 6)), np.linspace(0, 5, channels) - np.c_[:6]
        X = heights @ np.exp(-(apart**2) / 4) + 20 * rng.random((rows, 1))
        X += 1e-4 * rng.normal(size=X.shape)
        return pd.DataFrame(X).add_prefix("nm "), heights[:, 2] + 0.01 * rng.normal(size=rows)

    return make


@pytest.fixture
def clinic(run):
    """The patients with their class, saved as clinic.csv."""
    X, y, _ = make_patients()
    (frame := X.assign(outcome=y)).to_csv("clinic.csv", index=False)
    return frame


@pytest.fixture(scope="session")
def browser():
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    assert path or not os.environ.get("CI"), "CI must compare the page with Python, in Chromium"
    if path is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )
