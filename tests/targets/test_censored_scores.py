"""Estimates for censored times, against lifelines."""

import lifelines
import numpy as np
import pytest
from scipy.stats import CensoredData, ecdf

from protolearn.targets.censored_scores import Cohort


@pytest.mark.filterwarnings("ignore::UserWarning:lifelines")
def test_incidences_and_late_entry_agree_with_lifelines(two_causes):
    _, times, causes, _ = two_causes(300)
    theirs, at = lifelines.AalenJohansenFitter().fit(times, causes, 1), np.array([0.5, 1.0, 3.0])
    share, error = Cohort.of(times, causes).incidence()
    np.testing.assert_allclose(share.at(at), theirs.cumulative_density_.asof(at).iloc[:, 0])
    np.testing.assert_allclose(error.at(at) ** 2, theirs.variance_.asof(at), rtol=0.03)
    entries = times * np.random.default_rng(1).random(300) * (np.arange(300) % 2)
    late = lifelines.KaplanMeierFitter().fit(times, causes > 0, entry=entries)
    ours = Cohort.of(times, causes, entries=entries).survival.at(at)
    np.testing.assert_allclose(ours, late.survival_function_at_times(at))


def test_kaplan_meier_and_concordance_agree_with_independent_ones(two_causes):
    risk, times, causes, _ = two_causes(150)
    times = (20 * times).round()  # so that some are tied
    events = np.minimum(causes, 1)
    theirs = ecdf(CensoredData.right_censored(times, events == 0)).sf
    np.testing.assert_allclose(Cohort.of(times, events).survival.at(times), theirs.evaluate(times))
    pairs = [
        risk[i] > risk[j]
        for i in np.flatnonzero(events)
        for j in range(150)
        if (times[j], 1 - events[j]) > (times[i], 0)
    ]
    assert Cohort.of(times, events).concordance(risk).value == pytest.approx(np.mean(pairs))
