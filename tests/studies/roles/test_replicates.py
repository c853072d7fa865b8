"""Near copies without an identifier."""

import numpy as np
import pandas as pd
import pytest

from protolearn.studies import fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::protolearn.TableWarning")]


def planned(frame, target="y", **options):
    return Plan.read(frame, FitOptions(target=target, **options))


def test_replicates_without_an_identifier_stay_in_one_fold():
    rng, sample = np.random.default_rng(0), np.random.default_rng(1).permutation(300) % 75
    X = rng.normal(size=(75, 5))[sample] + 0.03 * rng.normal(size=(300, 5))
    frame = pd.DataFrame(X).add_prefix("m").assign(y=np.where(sample % 2, "a", "b"))
    study = fit_study(frame, "y", model="knn", repeats=1)
    assert pd.Series(study.folds).groupby(sample).nunique().max() == 1
    assert study.scores.accuracy.value < 0.75
    independent = frame.assign(**{f"m{j}": rng.normal(size=300) for j in range(5)})
    assert len(set(planned(independent).groups)) == 300
