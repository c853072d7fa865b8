"""What each command does with its arguments."""

import json
import math
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import studies
from ..io.options import Options
from ..io.reading import is_pipe, spooled
from ..names import SCALES
from ..runtime.errors import InputError
from ..runtime.version import VERSION
from ..studies.study import Study
from .terminal import Summary, printable, say, showing_progress

if TYPE_CHECKING:
    from ..studies.fit_options import FitOptions


def _given(arguments: Namespace, names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names.split() if hasattr(arguments, name)}


def _source(arguments: Namespace) -> studies.Source:
    options, given = (
        _given(arguments, " ".join(f.name for f in fields(kind)))
        for kind in (Options, studies.Source)
    )
    return studies.Source(options=Options(**options), **given)


def _settings(arguments: Namespace, **options: object) -> dict[str, object]:
    """--set, and the options that are parameters of the estimator too."""
    for name, value in options.items():
        if value is not None and arguments.set.get(name, value) != value:
            raise InputError(f"--set {name} contradicts the option that sets it; give one of them.")
    return {name: value for name, value in options.items() if value is not None} | arguments.set


def _finite(value: object) -> object:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _model_path(arguments: Namespace) -> Path:
    path = Path(arguments.model)
    return path / "model.npz" if path.is_dir() else path


def _run(
    arguments: Namespace,
    words: list[str],
    kind: type[Study],
    study_of: Callable[[studies.Source], Study],
    asides: tuple[str, ...] = (),
    inputs: Sequence[str | Path] = (),
) -> None:
    """Run a study with checkpoints, and write its files; `asides` are those that it may add."""
    from .. import report
    from ..engine.chunks.journal import checkpoints
    from ..store.results import digest_of
    from .workspace import JOURNAL, SCRATCH, workspace

    source = _source(arguments)
    stem = source.name.split(".")[0].replace(" ", "-")
    out = Path(arguments.out or f"protolearn-{arguments.command}-{stem}")
    inputs = [*inputs, *source.inputs(), *(["-"] if source.table == "-" else [])]
    with ExitStack() as stack:
        work = stack.enter_context(workspace(out, report.files_of(kind, asides), inputs))
        stack.enter_context(showing_progress())
        journal, source = work / JOURNAL, replace(source, scratch=work / SCRATCH)
        contents: object = [
            (p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in source.inputs()
        ]
        if source.path and is_pipe(source.path):
            copy = stack.enter_context(spooled(source.path, source.scratch))
            source, contents = replace(source, table=copy, title=source.name), digest_of(copy)
        if not getattr(arguments, "resume", False):
            journal.unlink(missing_ok=True)
        else:
            say(
                "Continuing from the checkpoints."
                if journal.exists()
                else "There are no checkpoints; starting anew."
            )
        roles = _given(
            arguments,
            "target task order ignore use group time label site exposure duration weight anonymous",
        )
        with checkpoints(journal, (VERSION, contents, source.options, roles)):
            study = study_of(source)
            opening, summary = report.opening_of(study), Summary(with_lines=not arguments.json)
            with suppress(OSError):  # the files are wanted even if the score cannot be printed
                summary.show(opening)
            page = report.write(study, out, shlex.join(["protolearn", *words]))
    written = [name for name in report.files_of(kind, study.texts()) if (out / name).exists()]
    try:
        summary.show(page)
        _print_more(study, out, arguments.json)
    finally:
        say(f"Wrote {', '.join(written)} to {out}")


def _print_more(study: Study, out: Path, as_json: bool) -> None:
    if as_json:
        print(json.dumps(_finite(study.summary() | {"out": str(out)})))
    else:
        if study.comparison:
            print("\nBeside other models")
        for name, scores in study.comparison.items():
            print(f"  {name:<24}{scores.main}")


def _fit_options(arguments: Namespace) -> "FitOptions":
    from ..studies.fit_options import FitOptions

    given = _given(arguments, " ".join(field.name for field in fields(FitOptions)))
    return FitOptions(settings=getattr(arguments, "set", {}), **given)


def fit(arguments: Namespace, words: list[str]) -> None:
    from ..store.results import PAPER_TABLES, POINTS
    from ..studies.fit import study as fitting

    _settings(arguments, **_given(arguments, "form monotone max_columns positive"))
    _settings(arguments, scale=SCALES.get(arguments.scale))
    study_of = partial(fitting.study_of, options=_fit_options(arguments))
    tests = [arguments.test] if arguments.test else []
    asides = [POINTS, *(PAPER_TABLES if arguments.paper else ())]
    if tests:
        asides.append("test-rows.csv")
    inputs = [*tests, *filter(None, [arguments.matrix])]
    _run(arguments, words, studies.FitStudy, study_of, tuple(asides), inputs)


def evaluate(arguments: Namespace, words: list[str]) -> None:
    from ..store import load
    from ..studies.evaluate.study import Recalibration

    path, given = (
        _model_path(arguments),
        _given(arguments, "target positive coverage at weight by force recalibrate"),
    )
    theirs = Path(arguments.out or "") / "model.npz"
    if (
        arguments.out
        and theirs.exists()
        and not (arguments.recalibrate and _is_recalibrated(theirs))
    ):
        raise InputError(f"{arguments.out} holds a model and its report; choose another --out.")
    study_of = partial(studies.evaluate_study, load(path), **given)
    kind = Recalibration if arguments.recalibrate else studies.Evaluation
    _run(arguments, words, kind, study_of, inputs=[path])


def _is_recalibrated(path: Path) -> bool:
    from ..store import load

    return bool(getattr(load(path), "recalibrated_on_", None))


def export(arguments: Namespace, words: list[str]) -> None:
    from ..exports import export
    from ..store import load

    export(
        load(_model_path(arguments)), arguments.out, **_given(arguments, "dialect table keep at")
    )
    say(f"Wrote {arguments.out}")


def cluster(arguments: Namespace, words: list[str]) -> None:
    given = _given(arguments, "k method scale label keep_order seed group")
    settings = _settings(arguments, distance=arguments.distance, n_clusters=arguments.k)
    study_of = partial(studies.cluster_study, settings=settings, **given)
    is_tree = arguments.method.lower() in ("agglomerative", "divisive")
    _run(arguments, words, studies.ClusterStudy, study_of, ("tree.nwk",) * is_tree)


def map(arguments: Namespace, words: list[str]) -> None:
    given = _given(arguments, "method scale label regions seed group")
    settings = _settings(arguments, distance=arguments.distance, shape=arguments.shape)
    _run(arguments, words, studies.MapStudy, partial(studies.map_study, settings=settings, **given))


def forecast(arguments: Namespace, words: list[str]) -> None:
    if arguments.anonymous:
        raise InputError("A forecast cannot be --anonymous: its page and model hold the series.")
    given = _given(arguments, "horizon target time series every holidays seed")
    _run(
        arguments,
        words,
        studies.ForecastStudy,
        partial(studies.forecast_study, **given),
        ("totals.csv",),
    )


def predict(arguments: Namespace, words: list[str]) -> None:
    from ..store import load
    from ..studies.csv_output import write_csv
    from ..studies.predict.study import Asked, predictions

    remarks: list[str] = []
    model, asked = (
        load(_model_path(arguments)),
        Asked(**_given(arguments, "unsure explain coverage force at fixed")),
    )
    with showing_progress():
        write_csv(
            predictions(model, studies.Source.of(_source(arguments)), remarks, asked),
            sys.stdout.buffer,
        )
    sys.stdout.buffer.flush()
    for remark in remarks:
        say(remark)


def dynamics(arguments: Namespace, words: list[str]) -> None:
    from ..dynamics import TwoGaussians, lvq21, rslvq
    from ..dynamics.modulations import rule_of
    from ..studies.dynamics import DynamicsStudy, dynamics_study

    a, tuned = arguments, {"lvq2.1": lvq21(arguments.window), "rslvq": rslvq(arguments.softness)}
    rules = [tuned.get(rule_of(name).name, rule_of(name)) for name in a.rules]
    model = TwoGaussians(a.prior, a.separation, tuple(a.variances))

    def study_of(_: studies.Source) -> Study:
        return dynamics_study(rules, model, a.rate or 1.0, a.until, a.simulate, a.runs, a.seed)

    _run(arguments, words, DynamicsStudy, study_of, ("curves.csv",))


def inspect(arguments: Namespace, words: list[str]) -> None:
    from ..studies.inspect import inspection, roles_in

    found = inspection(_source(arguments))
    if arguments.target:
        found |= roles_in(_source(arguments), _fit_options(arguments), found["remarks"])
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
        if "description" in c:
            print(printable(f"  {c['description']}").replace("\n", " "))
    for decision in found.get("decisions", ()):
        print(printable("{role}: {value}, {evidence} ({option})".format(**decision)))
