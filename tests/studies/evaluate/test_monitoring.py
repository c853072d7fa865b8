"""Rows that are like those of training show no shift."""

import numpy as np
import pytest

import protolearn as pl
from protolearn.studies import evaluate_study, fit_study
from tests.studies.made_up_patients import QUICK, clinic


@pytest.mark.parametrize(
    "options",
    [
        {"sensitivity": 0.95},
        {"prevalence": 0.05, "costs": (20, 1), "form": "local"},
        {"weight": "weight", "model": "gmlvq"},
        {"settings": {"class_weight": {"ill": 5}}},
    ],
)
def test_nothing_has_shifted_in_the_training_table(options):
    frame = clinic(500)
    frame = frame.assign(weight=1 + 4.5 * (frame.dose > 0)) if "weight" in options else frame
    model = fit_study(frame, "status", **options, **QUICK).model
    monitoring = evaluate_study(model, frame).monitoring
    before, now = np.transpose([*monitoring.answers.values(), *monitoring.prototypes])
    assert len(before) >= 2
    np.testing.assert_allclose(before, now)


def test_nor_for_an_estimator_that_got_its_threshold_later():
    frame = clinic(500)
    model = pl.AutoLVQ().fit(frame[["dose", "age"]], frame.status).set_threshold(sensitivity=0.95)
    before, now = np.transpose(evaluate_study(model, frame, "status").monitoring.prototypes)
    np.testing.assert_allclose(before, now)


def test_a_word_among_numbers_is_no_shift():
    frame = clinic(600)
    frame["age"] = frame.age.astype(str).mask(frame.index % 3 == 0, "refused")
    model = fit_study(frame, "status", form="additive", **QUICK).model
    assert not evaluate_study(model, frame).monitoring.shifts
