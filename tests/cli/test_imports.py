"""What a command imports. That needs a new process to show."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", "-m", "protolearn", *words]
    found = subprocess.run(command, capture_output=True, text=True)
    assert found.returncode == 0, found.stderr[-2000:]
    return {line.rpartition("|")[2].strip() for line in found.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    found = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "protolearn", "fit", "--help"],
        capture_output=True,
        text=True,
    )
    assert "--target" in found.stdout
    assert "protolearn.cli" in found.stderr
    assert not any(name in found.stderr for name in ("numpy", "sklearn", "numba"))


def test_reading_a_table_imports_no_estimator(plants, tmp_path):
    words = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "protolearn",
        "inspect",
        tmp_path / "plants.csv",
    ]
    found = subprocess.run(words, capture_output=True, text=True)
    assert "height" in found.stdout
    assert "sklearn" not in found.stderr
    assert "numba" not in found.stderr


def test_fit_and_predict_import_only_what_they_need(run, plants):
    of_fit = imported_by("fit", "plants.csv", "--repeats=1", "--out=m")
    assert "matplotlib" in of_fit
    assert of_fit & {"scipy.stats", "pandas", "matplotlib.pyplot"} == set()
    of_predict = imported_by("predict", "m", "plants.csv")
    assert "polars" in of_predict
    assert of_predict & {"scipy.stats", "pandas", "matplotlib", "jinja2"} == set()


@pytest.mark.parametrize("words", ["cluster", "map", "fit --model=gmlvq --repeats=1"])
def test_a_page_finds_its_modules_in_a_new_process(run, words):
    assert "jinja2" in imported_by(*words.split(), "--example=iris", "--out=out")
