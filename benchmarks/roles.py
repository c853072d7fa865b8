"""Wrong guesses about subjects, time and follow-up, on the corpus."""

import tempfile
import time
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

import protolearn as pl
from protolearn import report
from protolearn.studies import fit_study
from protolearn.studies.fit import setup
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit.study import study_of
from protolearn.studies.fit_options import FitOptions
from protolearn.studies.roles.questions import Question

from .corpus import corpus_beside, without_cohorts
from .harness import row

_CLEARLY = 0.03  # in R², AUC or the concordance
_DRAWS = 5
_MOST_TRAINING_ROWS = 5000
# The event of each cohort, by its documentation. The two that are missing are ambiguous.
_EVENTS = {"survival/cancer": "2", "survival/transplant": "ltx", "wooldridge/recid": "0"}
_TIMES = {"time", "futime", "durat", "survTime", "stop", "tstop", "exit"}


def _subject(entry) -> str:
    return entry.subject.strip("(@)")


def _plan(source, entry, **options) -> Plan:
    with warnings.catch_warnings(action="ignore"):
        return Plan.read(source, FitOptions(target=entry.target, repeats=1, **options))


def _shown(plan: Plan) -> list[Question]:
    """The questions that the first line answers."""
    first = plan.roles.questions.first
    if plan.roles.questions.second is None:
        return [first]
    second = study_of(plan.data.source, plan.options).second
    return [first, second.question] if second else [first]


def subjects(data: Path) -> None:
    """A finer column, such as the class within a school, does not count as the documented one."""
    mattering, missed = 0, []
    for entry in filter(_subject, corpus_beside(data).entries()):
        name = _subject(entry)
        shuffled, apart = (
            _plan(entry.path, entry, group=group, time=False).validated("").performance.value
            for group in (False, name)
        )
        if shuffled - apart > _CLEARLY:
            mattering += 1
            if name not in [question.group for question in _shown(_plan(entry.path, entry))]:
                missed.append(f"{entry.source} ({shuffled:.2f}, {apart:.2f})")
    measure = f"of {mattering} tables whose subject matters, the first line lacks its score in"
    row(measure, len(missed), "; ".join(missed), target="0")


def second_scores(data: Path) -> None:
    entries = [entry for entry in corpus_beside(data).entries() if not entry.subject]
    found = []
    for entry in entries:
        try:
            shown = _shown(_plan(entry.path, entry))
        except pl.InputError:  # it asks which value is the event
            continue
        if len(shown) > 1:
            named = next(
                question.group or question.time for question in shown if question != Question()
            )
            found.append(f"{entry.source} ({named})")
    measure = f"of {len(entries)} tables with no subject or time, get a second score"
    row(measure, len(found), "; ".join(found), target=f"{len(entries) // 10}")


def _loss(model, frame: pd.DataFrame, entry) -> float:
    y = frame[entry.target]
    if not is_classifier(model):
        return float(np.sqrt(np.mean((model.predict(frame) - y) ** 2)))
    given = model.predict_proba(frame)[model.classes_.astype(str) == y.to_numpy(str)[:, None]]
    return float(-np.log(given.clip(1e-4)).mean())


def _ratios(entry) -> np.ndarray | None:
    """The saved model's loss: on known subjects, over that with `--no-group`; and on new ones, over
    that with `--group`. The first is 1 where it keeps no offsets."""
    frame = pd.read_csv(entry.path, index_col=0).dropna(subset=entry.target).reset_index(drop=True)
    name, losses = _subject(entry), []
    if _plan(frame, entry).roles.taken(pl.read_table(frame)).count(name):
        return None  # this is the very model of --group
    units = pd.factorize(frame[name], use_na_sentinel=False)[0]
    for seed in range(_DRAWS):
        rng = np.random.default_rng(seed)
        lots = rng.random(units.max() + 1)[units]
        is_new, is_held = lots < 0.25, rng.random(len(units)) < 0.2
        is_training = ~is_new & ~is_held & (lots > 1 - _MOST_TRAINING_ROWS / len(units))
        is_known = is_held & (np.bincount(units, is_training)[units] >= 5)
        if not is_known.any():  # none of its subjects has five rows
            return None
        models = []
        for group in (None, False, name):
            plan = _plan(frame[is_training], entry, group=group)
            models.append(plan.unfitted.holding(plan.recipe.fitted(plan.rows).model))
        ours, shuffled, apart = models
        pairs = (ours, is_known), (shuffled, is_known), (ours, is_new), (apart, is_new)
        with warnings.catch_warnings(action="ignore"):
            losses.append([_loss(model, frame[rows], entry) for model, rows in pairs])
    means = np.mean(losses, axis=0)
    return means[::2] / means[1::2]


def saved_models(data: Path) -> None:
    entries = filter(_subject, without_cohorts(data))
    found = {e.source: ratios for e in entries if (ratios := _ratios(e)) is not None}
    for k, measure in enumerate(("known subjects, over --no-group", "new ones, over --group")):
        worse = [f"{name} {ratios[k]:.2f}" for name, ratios in found.items() if ratios[k] > 1.02]
        mean = float(np.exp(np.mean([np.log(ratios[k]) for ratios in found.values()])))
        row(f"loss on {measure}; {len(found)} tables", len(worse), "; ".join(worse), mean, "1.02")


def events(data: Path) -> None:
    wrong, asked, entries = [], [], [e for e in corpus_beside(data).entries() if e.tasks == "event"]
    for entry in entries:
        try:
            plan = _plan(entry.path, entry)
        except pl.InputError:
            asked.append(entry.source)
            continue
        target = plan.roles.target
        unnamed = _TIMES & set(plan.data.features) - set(plan.roles.suspect_times)
        if unnamed or (target.task == "event" and target.event != _EVENTS.get(entry.source, "1")):
            wrong.append(entry.source)
    measure = f"of {len(entries)} cohorts, with the wrong event or an unnamed follow-up time"
    row(measure, len(wrong), "; ".join(wrong), target="0")
    row("a message asks", len(asked), "; ".join(asked))


def share_of_time(data: Path) -> None:
    """Of the study and its page, on every tenth table that is no cohort."""
    shares, seconds = {}, []

    def timed(function):
        def run(*arguments):
            start = time.perf_counter()
            found = function(*arguments)
            seconds.append(time.perf_counter() - start)
            return found

        return run

    steps = {name: timed(getattr(setup, name)) for name in ("find_roles", "_questions")}
    for entry in without_cohorts(data, step=10):
        seconds.clear()
        start = time.perf_counter()
        with patch.multiple(setup, **steps), tempfile.TemporaryDirectory() as folder:
            report.write(fit_study(entry.path, entry.target), folder)
        shares[entry.source] = sum(seconds) / (time.perf_counter() - start)
    worst = max(shares, key=shares.get)
    row(
        "share of the time for deciding the roles, median",
        f"{np.median(list(shares.values())):.1%}",
    )
    row("at most", f"{shares[worst]:.1%}", worst, target="10%")


BENCHMARKS = subjects, second_scores, saved_models, events, share_of_time
