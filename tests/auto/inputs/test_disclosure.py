import numpy as np

from protolearn.auto.inputs.disclosure import Disclosure


def test_no_public_target_of_an_anonymous_model_is_one_rows_own():
    targets = np.random.default_rng(0).normal(size=100)
    public = Disclosure(is_anonymous=True).public_targets(targets)
    assert np.unique(public, return_counts=True)[1].min() >= 5
    assert Disclosure(is_anonymous=False).public_targets(targets) is targets
