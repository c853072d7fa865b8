"""Nothing of the user's is replaced, and results change together."""

import subprocess
import sys
from pathlib import Path

import pytest

import protolearn as pl
from protolearn.store.results import FIT_TABLES

pytestmark = pytest.mark.slow

FIT = "fit", "plants.csv", "--model=glvq", "--folds=2", "--out=out"


def contents(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "name",
    [
        "rows.csv",
        "report.html",
        "model.npz",
        ".unfinished/notes.txt",
        ".unfinished/checkpoints",
        ".unfinished",
    ],
)
def test_the_users_own_files_stay(run, plants, name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("line,prediction\n1,mine\n")
    before = contents()
    assert "--out" in run(*FIT, code=2).err and contents() == before


def test_results_are_replaced_until_the_user_edits_them(run, plants):
    run(*FIT, "--test=plants.csv")
    Path("out/rows.csv").chmod(0o600)
    Path("out/.rows.csv.0123abcd").write_text("left by a killed run")
    run(*FIT)
    assert {path.name for path in contents()} - set(FIT_TABLES) == {
        "model.npz",
        "report.html",
        "rows.csv",
    }
    assert Path("out/rows.csv").stat().st_mode & 0o777 == 0o600
    with open("out/rows.csv", "a") as file:
        file.write("my own note\n")
    assert "rows.csv" in run(*FIT, code=2).err


def test_an_earlier_result_that_is_the_input_is_not_tidied_away(run, plants):
    run(*FIT, "--test=plants.csv")
    before = contents()
    assert "input" in run("cluster", "out/test-rows.csv", "--out=out", code=2).err
    assert contents() == before


def test_an_input_is_never_overwritten(run, plants):
    run(*FIT)
    before = contents()
    assert "overwrite" in run("fit", "out/model.npz", "--out=out", code=2).err
    with open("out/rows.csv") as rows:
        found = subprocess.run(
            [sys.executable, "-m", "protolearn", "fit", "-", "--out=out"],
            stdin=rows,
            capture_output=True,
        )
    assert found.returncode == 2 and contents() == before


@pytest.mark.parametrize("locked", ["report.html", "model.npz", "rows.csv"])
def test_results_change_together_or_not_at_all(run, plants, monkeypatch, locked):
    run(*FIT)
    before, replace = contents(), Path.replace

    def refusing(self, target):
        if Path(target).name == locked:
            raise PermissionError(f"{locked} is open in another program")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", refusing)
    assert locked in run(*FIT, "--seed=1", code=2).err and contents() == before


def test_checkpoints_refuse_another_file(tmp_path):
    (path := tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(pl.InputError, match="thesis"), pl.checkpoints(path):
        pass
    assert path.read_text() == "years of work"


def test_an_edited_report_is_not_overwritten(run, plants):
    run(*FIT)
    page = Path("out/report.html")
    page.write_text(edited := page.read_text().replace("<h1>", "<h1>My notes: "))
    assert "will not be overwritten" in run(*FIT, code=2).err and page.read_text() == edited


def test_at_no_moment_does_a_report_lie_beside_another_model(run, plants, monkeypatch):
    run(*FIT)
    replace, seen = Path.replace, []

    def looking(self, target):
        replace(self, target)
        seen.append(Path("out/report.html").exists())

    monkeypatch.setattr(Path, "replace", looking)
    run(*FIT, "--seed=1")
    assert seen[-1] and not any(seen[-3:-1])
