"""What a command imports and prints first. Imports need a new process to show."""

import subprocess
import sys
from pathlib import Path

import pytest

from protolearn import report

pytestmark = pytest.mark.slow


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", "-m", "protolearn", *words]
    found = subprocess.run(command, capture_output=True, text=True)
    assert found.returncode == 0, found.stderr[-2000:]
    return {line.rpartition("|")[2].strip() for line in found.stderr.splitlines()}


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


def test_the_score_is_printed_before_the_page_is_made(run, plants, monkeypatch, capsys):
    printed, write = [], report.write

    def watched(*arguments):
        printed.append(capsys.readouterr().out)
        return write(*arguments)

    monkeypatch.setattr(report, "write", watched)
    later = run("fit", "plants.csv", "--repeats=1", "--out=m").out
    first_line = printed[0].strip().splitlines()[0]
    assert "95% interval" in printed[0] and first_line not in later


def test_a_fit_is_kept_if_its_score_cannot_be_printed(run, plants, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(sys.stdout, "write", full)
    assert "Wrote" in run("fit", "plants.csv", "--repeats=1", "--out=m", code=2).err
    assert Path("m/model.npz").exists()
