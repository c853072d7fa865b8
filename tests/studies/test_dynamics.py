"""Learning curves from the command."""

import pandas as pd
import pytest

pytestmark = pytest.mark.slow


def test_dynamics_takes_several_rates_and_writes_its_curves(run):
    found = run(
        "dynamics", "lvq1", "--rate=0.5,1", "--rate=2", "--until=5", "--json", "--out=out"
    ).json
    last = pd.read_csv("out/curves.csv").groupby("rule")["error"].last()
    assert len(last) == 3 and last["lvq1, rate 2"] == pytest.approx(
        found["rules"]["lvq1, rate 2"]["final_error"]
    )
