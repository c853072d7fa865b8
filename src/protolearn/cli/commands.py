"""What each command does with its arguments. Each function has the name of its command."""

import json
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from .. import studies
from ..names import SCALES
from ..runtime.errors import InputError
from ..studies.study import Study
from .given import check_settings, fit_options_of, given, model_path, settings_of, source_of
from .study_run import run_study
from .terminal import print_inspection, say, showing_progress


def fit(arguments: Namespace, words: list[str]) -> None:
    from ..store.results import PAPER_TABLES, POINTS
    from ..studies.fit import study

    check_settings(arguments, **given(arguments, "form monotone max_columns positive"))
    check_settings(arguments, scale=SCALES.get(arguments.scale))
    study_of = partial(study.study_of, options=fit_options_of(arguments))
    asides = [POINTS]
    inputs = []
    if arguments.paper:
        asides.extend(PAPER_TABLES)
    if arguments.test:
        asides.append("test-rows.csv")
        inputs.append(arguments.test)
    if arguments.matrix:
        inputs.append(arguments.matrix)
    run_study(arguments, words, studies.FitStudy, study_of, asides=asides, inputs=inputs)


def evaluate(arguments: Namespace, words: list[str]) -> None:
    from ..store import load
    from ..studies.evaluate.study import Recalibration

    if arguments.out:
        _check_holds_no_model(arguments.out, is_recalibrating=arguments.recalibrate)
    path = model_path(arguments)
    options = given(arguments, "target positive coverage at weight by force recalibrate")
    study_of = partial(studies.evaluate_study, load(path), **options)
    kind = Recalibration if arguments.recalibrate else studies.Evaluation
    run_study(arguments, words, kind, study_of, inputs=[path])


def _check_holds_no_model(out: str, is_recalibrating: bool) -> None:
    """An evaluation must not replace a model's report; one recalibration may replace another."""
    earlier = Path(out) / "model.npz"
    if earlier.exists() and not (is_recalibrating and _is_recalibrated(earlier)):
        raise InputError(f"{out} holds a model and its report; choose another --out.")


def _is_recalibrated(path: Path) -> bool:
    from ..store import load

    return bool(getattr(load(path), "recalibrated_on_", None))


def export(arguments: Namespace, words: list[str]) -> None:
    from ..exports import export
    from ..store import load

    model = load(model_path(arguments))
    export(model, arguments.out, **given(arguments, "dialect table keep at"))
    say(f"Wrote {arguments.out}")


def cluster(arguments: Namespace, words: list[str]) -> None:
    options = given(arguments, "k method scale label keep_order seed group")
    settings = settings_of(arguments, distance=arguments.distance, n_clusters=arguments.k)
    study_of = partial(studies.cluster_study, settings=settings, **options)
    is_tree = arguments.method.lower() in ("agglomerative", "divisive")
    asides = ["tree.nwk"] if is_tree else []
    run_study(arguments, words, studies.ClusterStudy, study_of, asides=asides)


def map(arguments: Namespace, words: list[str]) -> None:
    options = given(arguments, "method scale label regions seed group")
    settings = settings_of(arguments, distance=arguments.distance, shape=arguments.shape)
    study_of = partial(studies.map_study, settings=settings, **options)
    run_study(arguments, words, studies.MapStudy, study_of)


def forecast(arguments: Namespace, words: list[str]) -> None:
    if arguments.anonymous:
        raise InputError("A forecast cannot be --anonymous: its page and model hold the series.")
    options = given(arguments, "horizon target time series every holidays seed")
    study_of = partial(studies.forecast_study, **options)
    run_study(arguments, words, studies.ForecastStudy, study_of, asides=["totals.csv"])


def predict(arguments: Namespace, words: list[str]) -> None:
    from ..store import load
    from ..studies.csv_output import write_csv
    from ..studies.predict.study import Asked, predictions

    model = load(model_path(arguments))
    asked = Asked(**given(arguments, "unsure explain coverage force at fixed"))
    remarks: list[str] = []
    with showing_progress():
        source = studies.Source.of(source_of(arguments))
        write_csv(predictions(model, source, remarks, asked), sys.stdout.buffer)
    sys.stdout.buffer.flush()
    for remark in remarks:
        say(remark)


def dynamics(arguments: Namespace, words: list[str]) -> None:
    from ..dynamics import TwoGaussians, lvq21, rslvq
    from ..dynamics.modulations import rule_of
    from ..studies.dynamics import DynamicsStudy, dynamics_study

    tuned = {"lvq2.1": lvq21(arguments.window), "rslvq": rslvq(arguments.softness)}
    plain_rules = [rule_of(name) for name in arguments.rules]
    rules = [tuned.get(rule.name, rule) for rule in plain_rules]
    model = TwoGaussians(arguments.prior, arguments.separation, tuple(arguments.variances))

    def study_of(_: studies.Source) -> Study:
        return dynamics_study(
            rules,
            model,
            rate=arguments.rate or 1.0,
            until=arguments.until,
            dimension=arguments.simulate,
            runs=arguments.runs,
            seed=arguments.seed,
        )

    run_study(arguments, words, DynamicsStudy, study_of, asides=["curves.csv"])


def inspect(arguments: Namespace, words: list[str]) -> None:
    from ..studies.inspect import inspection, roles_in

    facts = inspection(source_of(arguments))
    if arguments.target:
        facts |= roles_in(source_of(arguments), fit_options_of(arguments), facts["remarks"])
    for remark in facts["remarks"]:
        say(remark)
    if arguments.json:
        print(json.dumps(facts))
    else:
        print_inspection(facts)
