import io
import json
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from protolearn.cli import main

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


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
            "soil": np.array(["clay", "loam", "sand"])[kind],
            "species": np.array(["007", "NA", "oak"])[kind],
        }
    )
    frame.to_csv(tmp_path / "plants.csv", index=False)
    return frame
