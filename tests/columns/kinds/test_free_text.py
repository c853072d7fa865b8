"""Columns of free text."""

import numpy as np
import pandas as pd
import pytest

import protolearn as pl
from protolearn import report
from protolearn.studies import fit_study

pytestmark = pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
WORDS = ["the", "pilot", "saw", "birds", "near", "runway"]
WORDS += ["during", "climb", "rain", "wing", "late", "calm"]


@pytest.mark.slow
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
        in_file = b"".join(stored[name].tobytes() for name in stored)
    assert b"zbigniew" not in (in_file + page.encode()).lower()
    assert (pl.load(tmp_path / "model.npz").predict(frame) == frame.damage).mean() > 0.95
