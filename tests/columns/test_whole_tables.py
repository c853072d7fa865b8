"""Dates, words, several answers and many levels."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn import report
from protolearn.insight import column_effect
from protolearn.studies import cluster_study, fit_study

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::protolearn.TableWarning")]
RNG = np.random.default_rng(0)
WHEN = pd.Timestamp("2020") + pd.to_timedelta(RNG.integers(24 * 730, size=1200), "h")
NOISE = RNG.normal(size=1200)
WORDS = [
    "the",
    "pilot",
    "saw",
    "birds",
    "near",
    "runway",
    "during",
    "climb",
    "rain",
    "wing",
    "late",
    "calm",
]


def scored(X, y):
    model = pl.AutoLVQRegressor().fit(X[:800], y[:800])
    return model, model.score(X[800:], y[800:])


def test_cycles_are_learned_shown_and_go_on_past_the_last_date():
    y = (
        5 * (WHEN.day_of_week > 4)
        + 3 * np.cos((WHEN.hour.to_numpy() - 18) * np.pi / 12)
        + 0.3 * NOISE
    )
    X = pd.DataFrame({"when": WHEN})
    model, score = scored(X, y)
    assert score > 0.95 and len(model.relevances_) == 1
    assert model.score(X + pd.Timedelta(weeks=300), y) > 0.9
    hours, days = (column_effect(model, X, "when", part=part) for part in ("hour", "weekday"))
    assert (
        abs(hours.values[hours.answers.argmax()] - 18) <= 1
        and days.answers[5:].min() > days.answers[:5].max()
    )


@pytest.mark.parametrize("spelling", ["%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%d"])
def test_every_spelling_of_a_date_gives_the_same_model(spelling):
    y = WHEN.month.to_numpy() + NOISE
    ours, theirs = (
        pd.DataFrame({"date": WHEN.strftime(pattern)}) for pattern in ("%Y-%m-%d", spelling)
    )
    np.testing.assert_array_equal(
        scored(ours, y)[0].predict(ours), scored(theirs, y)[0].predict(theirs)
    )


@pytest.mark.parametrize("when, has_clock", [(WHEN, True), (WHEN.normalize(), False)])
def test_a_mean_of_dates_has_a_time_of_day_only_if_the_dates_do(when, has_clock):
    model = pl.AutoLVQRegressor(max_prototypes=1).fit(pd.DataFrame({"when": when}), NOISE)
    shown = model.columns_.features[0].readable(np.array([18262.75]))
    assert shown == "2020-01-01" + " 18:00" * has_clock


def test_dates_that_could_have_either_order_ask():
    X = pd.DataFrame({"day": [f"{1 + k % 12:02}/{1 + k % 11:02}/2021" for k in range(60)]})
    with pytest.raises(pl.InputError, match="--dates"):
        pl.AutoLVQRegressor().fit(X, NOISE[:60])


def test_the_time_between_two_dates():
    stay = np.random.default_rng(1).integers(30, size=1200)
    X = pd.DataFrame({"in": WHEN.normalize(), "out": WHEN.normalize() + pd.to_timedelta(stay, "D")})
    assert scored(X, stay + NOISE)[1] > 0.95


@pytest.mark.parametrize(
    "words, joint, telling", [(WORDS, " ", "engine"), (list("鳥雨風空朝夜山川海道"), "", "故障")]
)
def test_words_are_named_and_a_rare_one_is_in_no_file_or_page(words, joint, telling, tmp_path):
    rng = np.random.default_rng(0)
    has = rng.random(500) < 0.4
    texts = [joint.join([*rng.choice(words, 7), *[telling] * int(count)]) for count in has]
    texts[3] += " Zbigniew"
    frame = pd.DataFrame({"remark": texts, "damage": np.where(has, "yes", "no")})
    study = fit_study(frame, folds=2, repeats=1)
    report.write(study, tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert study.scores.accuracy.value > 0.95 and f"mentions &#34;{telling[0]}" in page
    with np.load(tmp_path / "model.npz") as stored:
        assert (
            b"zbigniew"
            not in (b"".join(stored[name].tobytes() for name in stored) + page.encode()).lower()
        )
    assert (pl.load(tmp_path / "model.npz").predict(frame) == frame.damage).mean() > 0.95


@pytest.mark.parametrize(
    "options, joint", [(["Bus", "Bike", "Car", "Tram"], ";"), (list("1357"), ",")]
)
def test_each_of_several_answers_counts_by_itself(options, joint):
    chosen = np.random.default_rng(0).random((1200, 4)) < 0.5
    chosen[~chosen.any(axis=1), 0] = True
    X = pd.DataFrame({"travel": [joint.join(np.array(options)[ticked]) for ticked in chosen]})
    assert scored(X, 3 * chosen[:, 1] + 0.3 * NOISE)[1] > 0.94
    study = cluster_study(X.assign(when=WHEN), 2)
    assert study.data.features == ["travel"] and "when" in study.data.schema.left_out


def test_many_levels_share_strength_by_their_words_and_noise_gets_no_relevance():
    rng = np.random.default_rng(0)
    is_senior, x = rng.random(1200) < 0.5, rng.normal(size=1200)
    jobs = [
        f"{'senior' if senior else 'junior'} trade{k}"
        for senior, k in zip(is_senior, rng.integers(400, size=1200))
    ]
    X = pd.DataFrame(
        {"job": jobs, "x": x, "noise": [f"L{k}" for k in rng.integers(450, size=1200)]}
    )
    model, score = scored(X, 3 * is_senior + x + 0.5 * NOISE)
    assert score > 0.9 and model.relevances_[2] < 0.01


def test_the_number_of_groups_is_found_from_several_answers():
    rng, group = np.random.default_rng(0), np.arange(240) % 2
    usual = np.array([["bus", "tram", "foot"], ["car", "bike", "taxi"]])[group]
    ways = [";".join(rng.choice(options, rng.integers(2, 4), replace=False)) for options in usual]
    frame = pd.DataFrame({"ways": ways, "km": rng.normal(size=240) + 5 * group})
    members = cluster_study(frame).model.predict(frame)
    assert pd.crosstab(members, group).min(axis=1).sum() == 0 < len(set(members)) - 1
