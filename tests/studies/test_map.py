"""Maps from the command."""

import pandas as pd
import pytest

pytestmark = pytest.mark.slow


def test_an_anonymous_map_answers_as_its_file_does(run, plants):
    run("map", "plants.csv", "--anonymous", "--out=out")
    expected = pd.read_csv("out/rows.csv", dtype=str)["prediction"]
    assert run("predict", "out", "plants.csv").rows["prediction"].tolist() == expected.tolist()
