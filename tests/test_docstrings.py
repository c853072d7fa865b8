"""`help()` on any estimator describes each parameter, and has an example that runs."""

import doctest
import inspect
import re

import pytest

import protolearn as pl
from protolearn import insight, kernels, maps

ESTIMATORS = {
    name: kind
    for module in (pl, kernels, maps)
    for name in module.__all__
    if hasattr(kind := getattr(module, name), "predict") or hasattr(kind, "transform")
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", sorted(ESTIMATORS))
def test_an_estimator_is_described_in_full(name):
    kind = ESTIMATORS[name]
    text = inspect.cleandoc(kind.__doc__)
    for parameter in inspect.signature(kind).parameters:
        assert re.search(rf"^{parameter} : .+\n {{4}}\S", text, re.M), parameter
    assert "Attributes\n-" in text
    example = doctest.DocTestParser().get_doctest(text, {name: kind}, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_the_examples_of_insight_run():
    failed, tried = doctest.testmod(insight.profiles)
    assert tried and not failed
