"""What `fit --paper` adds, and a later fit takes away."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.report.making import QUICK

pytestmark = pytest.mark.slow

PAPER = {"participants.csv", "calibration.csv", "decision-curve.csv"}


def test_a_paper_is_made_on_request(run, clinic):
    clinic.assign(smoker=np.arange(400) % 9 // 8).to_csv("t.csv", index=False)
    run("fit", "t.csv", *QUICK.split(), "--paper", "--out=out")
    people = pd.read_csv("out/participants.csv", dtype=str).set_index(["column", "value"])
    assert people.loc[("smoker", "1"), "all rows"] == "44 (11%)"
    assert "We predicted outcome" in Path("out/report.html").read_text()
    run("fit", "t.csv", *QUICK.split(), "--out=out")
    assert not PAPER & {path.name for path in Path("out").iterdir()}
    assert not re.search(
        "We predicted|net benefit|participants", Path("out/report.html").read_text()
    )
