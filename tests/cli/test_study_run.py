"""What a run prints first, and how it replaces its own files but none of the user's."""

import subprocess
import sys
from pathlib import Path

import pytest

import protolearn as pl
from protolearn import report
from protolearn.store.results import FIT_TABLES

pytestmark = pytest.mark.slow

FIT = "fit", "plants.csv", "--model=glvq", "--folds=2", "--out=out"


def contents(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_score_is_printed_before_the_page_is_made(run, plants, monkeypatch, capsys):
    printed = []
    write = report.write

    def watched(*arguments):
        printed.append(capsys.readouterr().out)
        return write(*arguments)

    monkeypatch.setattr(report, "write", watched)
    later = run("fit", "plants.csv", "--repeats=1", "--out=m").out
    first_line = printed[0].strip().splitlines()[0]
    assert "95% interval" in printed[0]
    assert first_line not in later


def test_a_fit_is_kept_if_its_score_cannot_be_printed(run, plants, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(sys.stdout, "write", full)
    assert "Wrote" in run("fit", "plants.csv", "--repeats=1", "--out=m", code=2).err
    assert Path("m/model.npz").exists()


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
    assert "--out" in run(*FIT, code=2).err
    assert contents() == before


def test_results_are_replaced_until_the_user_edits_them(run, earlier_run, plants):
    earlier_run(*FIT, "--test=plants.csv")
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


def test_an_edited_report_is_not_overwritten(run, earlier_run, plants):
    earlier_run(*FIT)
    page = Path("out/report.html")
    page.write_text(edited := page.read_text().replace("<h1>", "<h1>My notes: "))
    assert "will not be overwritten" in run(*FIT, code=2).err
    assert page.read_text() == edited


def test_an_earlier_result_that_is_the_input_is_not_tidied_away(run, earlier_run, plants):
    earlier_run(*FIT, "--test=plants.csv")
    before = contents()
    assert "input" in run("cluster", "out/test-rows.csv", "--out=out", code=2).err
    assert contents() == before


def test_an_input_is_never_overwritten(run, earlier_run, plants):
    earlier_run(*FIT)
    before = contents()
    assert "overwrite" in run("fit", "out/model.npz", "--out=out", code=2).err
    with open("out/rows.csv") as rows:
        found = subprocess.run(
            [sys.executable, "-m", "protolearn", "fit", "-", "--out=out"],
            stdin=rows,
            capture_output=True,
        )
    assert found.returncode == 2
    assert contents() == before


@pytest.mark.parametrize("locked", ["report.html", "model.npz", "rows.csv"])
def test_results_change_together_or_not_at_all(run, earlier_run, plants, monkeypatch, locked):
    earlier_run(*FIT)
    before = contents()
    replace = Path.replace

    def refusing(self, target):
        if Path(target).name == locked:
            raise PermissionError(f"{locked} is open in another program")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", refusing)
    assert locked in run(*FIT, "--seed=1", code=2).err
    assert contents() == before


def test_at_no_moment_does_a_report_lie_beside_another_model(run, earlier_run, plants, monkeypatch):
    earlier_run(*FIT)
    replace = Path.replace
    seen = []

    def looking(self, target):
        replace(self, target)
        seen.append(Path("out/report.html").exists())

    monkeypatch.setattr(Path, "replace", looking)
    run(*FIT, "--seed=1")
    assert seen[-1]
    assert not any(seen[-3:-1])


def test_an_interrupted_run_leaves_earlier_results_whole(run, earlier_run, plants, monkeypatch):
    earlier_run(*FIT)
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    assert "overwrite" in run("fit", "out/rows.csv", "--out", "out", code=2).err

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(report, "write_csv", interrupt)
    run("fit", "plants.csv", "--model", "lvq1", "--out", "out", code=130)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_checkpoints_refuse_another_file(tmp_path):
    (path := tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(pl.InputError, match="thesis"), pl.checkpoints(path):
        pass
    assert path.read_text() == "years of work"
