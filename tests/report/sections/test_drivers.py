"""The sentences on what drives the answer."""

import re

import numpy as np
import pandas as pd
import pytest

from protolearn import report
from protolearn.studies import fit_study

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("shape", "said"),
    [
        (lambda x: 3 * x, 'rises with "x"'),
        (lambda x: -3 * x, 'falls with "x"'),
        (lambda x: -4 * np.abs(x), r'highest where "x" is -?0\.'),
    ],
)
def test_a_driver_has_its_direction(shape, said):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=["x", "z", "y"])
    study = fit_study(frame.assign(y=frame.y + shape(frame.x)), folds=2, repeats=1)
    assert re.search(said, report.page_of(study).drivers[0])


def test_the_word_that_drives_is_named_though_it_comes_in_a_phrase():
    rng = np.random.default_rng(0)
    is_severe, fillers = (
        rng.random(500) < 0.5,
        rng.choice(["home", "left", "today", "again"], (500, 3)),
    )
    phrases = np.where(is_severe, "reports severe chest pain", "has a mild cough")
    notes = [
        f"{phrase} {' '.join(words)} {k}" for k, (phrase, words) in enumerate(zip(phrases, fillers))
    ]
    y = np.where(rng.random(500) < np.where(is_severe, 0.8, 0.1), "yes", "no")
    frame = pd.DataFrame({"age": rng.normal(size=500), "note": notes, "y": y})
    driver = report.page_of(fit_study(frame, folds=2, repeats=1, positive="yes")).drivers[0]
    high, low = map(int, re.findall(r"\((\d+)%\)", driver))
    assert re.search('"note" has "[a-z ]*(reports|severe|chest|pain)', driver) and high - low > 50
