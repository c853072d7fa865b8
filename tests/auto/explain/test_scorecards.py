"""A points table answers as the model that it came from."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn.auto.explain.points_table import EMPTY, MODEL, TOTAL, Line
from protolearn.store.points_file import model_of_lines


def test_a_card_of_an_event_has_the_curves_of_its_model():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.normal(size=400)})
    time = rng.exponential(np.exp(-X["dose"]))
    y = pd.DataFrame({"event": time < 2, "time": time.clip(max=2)})
    model = pl.AutoLVQSurvival(form="additive").fit(X, y)
    lines = [*model.points_lines(at=[0.5, 1]), Line(MODEL, "task", "event")]
    card = model_of_lines(lines).estimator

    times = [0.5, 1, 2]
    survival = card.predict_survival(X, times)
    np.testing.assert_allclose(survival, model.predict_survival(X, times), atol=0.03)
    np.testing.assert_allclose(card.predict_incidence(X, times)[:, 0], 1 - survival, atol=1e-12)
    assert card.follow_up_end_ == pytest.approx(model.follow_up_end_)
    assert np.isnan(card.predict_survival(X, [2.5])).all()


@pytest.mark.parametrize(
    ("task", "kinds", "message"),
    [
        ("event", ["relative risk"], "survival at TIME"),
        ("classes", ["probability of ill", "probability of il"], 'needs the kind "probability of'),
    ],
)
def test_totals_that_give_no_answer_are_refused(task, kinds, message):
    lines = [
        Line("dose", "number", "1", points=0),
        Line("dose", "number", EMPTY, points=0),
        *(Line(TOTAL, kind, "", points=0, answer=0.5) for kind in kinds),
        Line(MODEL, "task", task),
        Line(MODEL, "class", "ill"),
        Line(MODEL, "class", "well"),
    ]
    with pytest.raises(pl.InputError, match=message):
        model_of_lines(lines)
