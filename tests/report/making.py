"""Writing a report, from Python or by a command."""

import io
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from protolearn import report
from protolearn.cli import main
from protolearn.studies import FitStudy, fit_study

# Users' text that a browser, Matplotlib or a spreadsheet could take for its own.
MARKUP = "</script><b>x</b>"
DOLLARS = r"$\frac$ a$"
FORMULA = "=1+1"

QUICK = "--folds=2 --repeats=1"  # a page has the same parts after any validation


class Fitted(NamedTuple):
    """A study, and the folder of its report."""

    study: FitStudy
    folder: Path

    @property
    def model(self):
        return self.study.model


class Commanded(NamedTuple):
    """The folder of a command's report, and what the command printed."""

    folder: Path
    out: str
    err: str


def written(frame, folder="out", repeats=1, **options):
    study = fit_study(frame, folds=2, repeats=repeats, **options)
    report.write(study, folder)
    return Fitted(study, Path(folder))


def commanded(frame, folder, words):
    """As the fixture `run`, for a report that outlives one test."""
    frame.to_csv(folder / "t.csv", index=False)
    with (
        chdir(folder),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        code = main([*words.split(), "t.csv", "--out=out"])
    assert code == 0, err.getvalue()
    return Commanded(folder / "out", out.getvalue(), err.getvalue())
