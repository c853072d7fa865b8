"""A user's mistake in any command gets one message, which shows the way out."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "words, message",
    [
        (["fit"], "--example"),
        (["fit", "absent.csv"], "absent.csv"),
        (["fit", "plants.csv", "--target", "specie"], '"species"'),
        (["fit", "plants.csv", "--target", "height", "--task", "classes"], "no classes"),
        (["fit", "plants.csv", "--model", "forest"], "gmlvq"),
        (["fit", "plants.csv", "--set", "depth=3"], "max_prototypes"),
        (["fit", "plants.csv", "--model", "gmlvq", "--set", "rank=two"], "rank"),
        (["fit", "plants.csv", "--folds", "1"], "--folds"),
        (["fit", "single.csv", "--target", "species"], "only one class"),
        (["fit", "plants.csv", "--out", "plants.csv"], "plants.csv"),
        (["predict", "plants.csv", "plants.csv"], "not a protolearn model"),
        (["cluster", "plants.csv", "--k", "200"], "fewer rows"),
        (["map", "plants.csv", "--shape", "900x900"], "limit"),
        (["dynamics", "lvq1", "--prior", "1.5"], "prior"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(run, plants, words, message):
    plants[:30].to_csv("single.csv", index=False)
    said = [line for line in run(*words, code=2).err.splitlines() if "Compiling" not in line]
    assert len(said) == 1
    assert message in said[0]
    assert sorted(path.name for path in Path().iterdir()) == ["plants.csv", "single.csv"]


@pytest.mark.parametrize(
    "words, message",
    [
        (["--positive=sick"], '"ill", "well"'),
        (["--monotone=crq=+"], '"crp"'),
        (["--monotone=site=+"], '"age", "crp"'),
        (["--by=sight"], '"site"'),
        (["--order=ill,cured"], '"ill", "well"'),
        (["--target=crp", "--sensitivity=0.9"], "two classes"),
        (["--target=crp", "--model=gmlvq"], "autolvqregressor"),
        (["--model=gmlvq", "--max-columns=2"], "default model"),
        (["--time=site"], "no date"),
    ],
)
def test_a_wrong_option_lists_the_right_ones(run, clinic, words, message):
    assert message in run("fit", "clinic.csv", *words, code=2).err
