import numpy as np
import pytest

from protolearn.auto.inputs.binning import Binning
from protolearn.auto.model.predictor import outputs_of
from protolearn.auto.search.candidates import Blend, Learned, Straight
from protolearn.auto.search.race import Race
from protolearn.auto.train.problem import Problem
from protolearn.engine.chunks.rows import Rows
from protolearn.targets.links import Link
from protolearn.targets.objectives import SquaredError


@pytest.fixture
def race():
    """Of a number whose effects multiply, under the plain link and the log."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    y = np.exp(0.6 * X.sum(axis=1) + 0.05 * rng.normal(size=600))
    objectives = tuple(map(SquaredError, Link.candidates(y, np.ones(600))))
    problem = Problem(Binning.of(X, np.zeros(3, int)), objectives, np.zeros(3, int), np.arange(3))
    return Race(problem, Rows.of(X, y), None, 0)


def test_a_link_that_trails_leaves_early_with_all_its_candidates(race):
    plain, log = race.fitters[0].ground.whole.objectives
    heat = [Learned(plain), Straight(plain, 100.0), Learned(log), Straight(log, 100.0)]
    results = race.run(heat, [])
    assert [len(result.held) for result in results] == [240, 240, 600, 600]
    assert results[3].loss > results[0].loss  # it stays only for its team


def test_a_blend_is_scored_as_its_model_would_be(race):
    log = race.fitters[0].ground.whole.objectives[1]
    blend = Blend(log, Learned(log), Straight(log, 0.5), share=0.25)
    (result,) = race.run([blend], [])
    of_models = [
        outputs_of(fitter.model_of(blend), held) for fitter, held in zip(race.fitters, race.folds)
    ]
    np.testing.assert_allclose(result.outputs, np.concatenate(of_models), atol=1e-6)
