"""What each command does with its arguments."""

import json
import shlex
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .. import __version__, studies
from ..engine.journal import checkpoints
from ..errors import InputError
from ..tables import Options
from .terminal import printable, say, showing_progress


def _source(arguments: Namespace) -> studies.Source:
    def given(kind: Any) -> dict[str, Any]:
        return {
            f.name: getattr(arguments, f.name) for f in fields(kind) if hasattr(arguments, f.name)
        }

    return studies.Source(options=Options(**given(Options)), **given(studies.Source))


def _settings(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name))} | dict(
        arguments.set
    )


def _finish(study: Any, arguments: Namespace, page: Any, out: Path) -> None:
    for remark in page.remarks:
        say(remark)
    files = ["report.html", *["model.npz", "rows.csv"] * hasattr(study, "rows")]
    if arguments.json:
        print(json.dumps(study.summary() | {"out": str(out)}, allow_nan=False))
    else:
        print(printable("\n".join(["", *page.answer])))
        for name, scores in getattr(study, "comparison", {}).items():
            print(f"  {name:<24}{scores.accuracy}")
    say(f"Wrote {', '.join(files)} to {out}")


def _run(arguments: Namespace, words: list[str], study_of: Callable[[studies.Source], Any]) -> None:
    """Run a study with checkpoints, and write its files."""
    from .. import report

    source = _source(arguments)
    out = Path(
        arguments.out
        or f"protolearn-{arguments.command}-{source.name.split('.')[0].replace(' ', '-')}"
    )
    inputs = [*source.files(), *filter(None, [getattr(arguments, "test", None)])]
    if (out / "rows.csv").resolve() in [Path(path).resolve() for path in inputs]:
        raise InputError(
            f"The results would overwrite the table {out / 'rows.csv'}; choose another --out."
        )
    work, existed = out / ".unfinished", out.exists()
    work.mkdir(parents=True, exist_ok=True)
    journal, scratch = work / "checkpoints", work / "scratch"
    try:
        with FileLock(work / "lock", timeout=0), showing_progress():
            shutil.rmtree(scratch, ignore_errors=True)  # what a killed run left
            scratch.mkdir()
            if arguments.resume:
                say(
                    "Continuing from the checkpoints."
                    if journal.exists()
                    else "There are no checkpoints; starting anew."
                )
            else:
                journal.unlink(missing_ok=True)
            files = [
                (path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in source.files()
            ]
            with checkpoints(journal, (__version__, files, source.options)):
                study = study_of(replace(source, scratch=scratch))
                page = report.write(study, out, shlex.join(["protolearn", *words]))
    except Timeout:
        raise InputError(f"Another run is writing to {out}; choose another --out.") from None
    except BaseException:
        if not (journal.exists() and journal.stat().st_size):
            shutil.rmtree(work, ignore_errors=True)
            with suppress(OSError):
                existed or out.rmdir()  # type: ignore[func-returns-value]
        raise
    shutil.rmtree(work, ignore_errors=True)
    _finish(study, arguments, page, out)


def fit(arguments: Namespace, words: list[str]) -> None:
    given = {
        name: getattr(arguments, name)
        for name in ("target", "model", "folds", "group", "test", "compare", "seed")
    }
    _run(arguments, words, partial(studies.fit_study, settings=_settings(arguments), **given))


def cluster(arguments: Namespace, words: list[str]) -> None:
    given = {name: getattr(arguments, name) for name in ("k", "method", "scale", "label", "seed")}
    _run(
        arguments,
        words,
        partial(studies.cluster_study, settings=_settings(arguments, "distance"), **given),
    )


def map(arguments: Namespace, words: list[str]) -> None:
    given = {
        name: getattr(arguments, name) for name in ("method", "scale", "label", "regions", "seed")
    }
    _run(
        arguments,
        words,
        partial(studies.map_study, settings=_settings(arguments, "distance", "shape"), **given),
    )


def predict(arguments: Namespace, words: list[str]) -> None:
    from ..store import load
    from ..studies.output import write_csv
    from ..studies.prediction import predictions

    path, remarks = Path(arguments.model), []  # type: ignore[var-annotated]
    model = load(path / "model.npz" if path.is_dir() else path)
    with showing_progress():
        write_csv(
            predictions(model, _source(arguments), remarks, arguments.unsure), sys.stdout.buffer
        )
    sys.stdout.buffer.flush()
    for remark in remarks:
        say(remark)


def dynamics(arguments: Namespace, words: list[str]) -> None:
    from .. import report
    from ..dynamics import TwoGaussians, lvq21, rslvq
    from ..dynamics.rules import rule_of
    from ..studies.learning import dynamics_study

    a, tuned = arguments, {"lvq2.1": lvq21(arguments.window), "rslvq": rslvq(arguments.softness)}
    rules = [tuned.get(rule_of(name).name, rule_of(name)) for name in a.rules]
    with showing_progress():
        model = TwoGaussians(a.prior, a.separation, tuple(a.variances))
        study = dynamics_study(rules, model, a.rate, a.until, a.simulate, a.runs, a.seed)
        page = report.write(study, a.out, shlex.join(["protolearn", *words]))
    _finish(study, arguments, page, Path(a.out))


def inspect(arguments: Namespace, words: list[str]) -> None:
    from ..studies.inspection import inspection

    found = inspection(_source(arguments))
    for remark in found["remarks"]:
        say(remark)
    if arguments.json:
        print(json.dumps(found))
        return
    columns = found["columns"]
    width = min(max(len(column["name"]) for column in columns), 40) + 2
    print(
        f"{found['rows']:,} rows, {len(columns):,} "
        f"columns\n{'column':<{max(width, 8)}}{'kind':<12}{'missing':>7}  values"
    )
    for c in columns:
        print(
            printable(
                f"{c['name']:<{max(width, 8)}}{c['kind']:<12}{c['missing']:>7,}  {c['values']}"
            ).replace("\n", " ")
        )
