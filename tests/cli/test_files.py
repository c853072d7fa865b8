"""Nothing of the user's is replaced, and results change together."""

import subprocess
import sys
from pathlib import Path

import pytest

import protolearn as pl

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
    assert sorted(path.name for path in contents()) == ["model.npz", "report.html", "rows.csv"]
    assert Path("out/rows.csv").stat().st_mode & 0o777 == 0o600
    with open("out/rows.csv", "a") as file:
        file.write("my own note\n")
    assert "rows.csv" in run(*FIT, code=2).err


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
