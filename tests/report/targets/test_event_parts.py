"""What a report says of the time to an event."""

import re

import numpy as np
import pytest

from tests.report.making import written

pytestmark = pytest.mark.slow


def test_competing_causes_are_named_wherever_one_is_meant(run, opened, patients):
    (X, _, cost), rng = patients(400), np.random.default_rng(0)
    status = rng.choice(["relapse", "death", "alive"], 400)
    frame = X.assign(days=rng.exponential(1e5 / cost), status=status)
    written(frame, target="status", duration="days", positive="relapse")
    page = opened()
    text = page.locator("main").evaluate(
        "main => (main.querySelectorAll('script').forEach(one => one.remove()), main.textContent)"
    )
    assert not re.search(r"(the|an) event\b", text.replace("the time to an event", ""))
    assert 'without "relapse" or "death", and incidence that with "relapse"' in text
