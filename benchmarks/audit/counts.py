"""A count or a share that two files give is the same in both."""

import io
import re

import numpy as np
import pandas as pd

from protolearn.report.sections.case_cards import TypicalCases
from protolearn.report.targets.registry import parts_of
from protolearn.studies.fit.cases import cases_of
from protolearn.studies.fit.served import Served

from .case import Case
from .comparing import Findings, apart, numbers

_WHOLE_PERCENT = 0.005 + 1e-9


def _shares_of_prototypes(case: Case) -> Findings:
    for finished in case.models:
        (rows, truth), model = case.truth_of(finished), finished.model
        served = finished.predicted.prototype.to_numpy(int)
        counts = np.bincount(served[rows], truth.weight, len(model.prototypes_))
        shares, monitoring = counts / counts.sum(), finished.evaluation.monitoring
        before, now = np.transpose([*monitoring.prototypes, *monitoring.answers.values()])
        if hasattr(model, "prototype_shares_"):  # a classical model counts each class's own rows
            yield f"{finished.name}: prototype_table", apart(model.prototype_shares_, shares)
            yield f"{finished.name}: shares in training", apart(before[: len(shares)], shares)
        if len(rows) == len(served):  # rows without a label were not in training
            yield f"{finished.name}: what has shifted", apart(now, before, 1e-6 * (1 + abs(before)))
        if finished is not case.models[0]:
            continue
        yield "columns that have shifted", apart(len(monitoring.shifts), 0)
        described = Served.of(case.study)
        cards = TypicalCases(described, cases_of(described)).cards
        for card in (card for card in cards if card.size.startswith("It stands for")):
            number = int(re.search(r"prototype (\d+)\)$", card.title)[1])
            count, share = re.search(r"for ([\d,]+) rows? \((\d+)%", card.size).groups()
            yield "a card's rows", apart(count.replace(",", ""), (served[rows] == number).sum())
            yield "a card's share", apart(int(share) / 100, shares[number], _WHOLE_PERCENT)


def _scores_of_rows(case: Case, summary: dict) -> Findings:
    """Those of the summary and of the first lines, worked out again from `rows.csv`."""
    held, (labelled, truth) = case.study.held, case.truth_of(case.models[0])
    rows, truth = (
        next(case.study.rows())[held.rows],
        truth.take(np.searchsorted(labelled, held.rows)),
    )
    yield "rows", apart(summary["rows"], len(labelled))
    if "low" in rows.columns:
        holds = (numbers(rows["low"]) <= truth.y) & (truth.y <= numbers(rows["high"]))
        yield "coverage", apart(summary["coverage"], truth.mean(holds))
    if "set" in rows.columns:
        holds = [label in cell.split(" | ") for label, cell in rows["label", "set"].rows()]
        yield "coverage", apart(summary["coverage"], truth.mean(holds))
    if "rmse" in summary:
        errors = numbers(rows["prediction"]) - truth.y
        yield "RMSE", apart(summary["rmse"] / truth.mean(errors**2) ** 0.5, 1)
    if not len(case.target.classes):
        return
    is_right = (rows["prediction"] == rows["label"]).to_numpy()
    yield "accuracy", apart(summary["accuracy"], truth.mean(is_right))
    said = " ".join(parts_of(held.target).verdict(held, "")).replace(",", "")
    if counts := re.search(r"finds (\d+) of (\d+) .* with (\d+) false", said):
        is_positive = truth.y == held.positive
        expected = (
            (is_right & is_positive).sum(),
            is_positive.sum(),
            (~is_right & ~is_positive).sum(),
        )
        yield "rows found, and false alarms", apart(counts.groups(), expected)


def _tables_of_a_paper(case: Case, summary: dict) -> Findings:
    texts = case.study.texts()
    people = pd.read_csv(io.StringIO(texts["participants.csv"]), dtype=str)
    yield "participants", apart(people["all rows"][0].replace(",", ""), summary["rows"])
    if summary.get("calibration"):
        lines = pd.read_csv(io.StringIO(texts["calibration.csv"]))
        lines = lines[(lines.rows == "held out") & (lines.measure == "observed over expected")]
        expected = [scores["ratio"]["value"] for scores in summary["calibration"].values()]
        yield "calibration.csv", apart(lines.value, expected)


def _evaluations(case: Case) -> Findings:
    """`--test` and `evaluate` score the same model on the same table."""
    tested = case.study.test.assessment.scores.named
    evaluated = case.models[0].evaluation.assessment.scores.named
    for name, score in tested.items():
        ours, theirs = (list(s.summary().values()) for s in (evaluated[name], score))
        yield f"evaluate: {name}", apart(ours, theirs, 1e-6 * (1 + abs(score.value)))
    if case.points:
        ours, theirs = (f.evaluation.assessment for f in (case.points, case.models[0]))
        yield "points table: weights", apart(ours.truth.weight, theirs.truth.weight)
        if case.study.roles.group:
            subjects = (len(np.unique(scored.groups)) for scored in (ours, theirs))
            yield "points table: subjects", apart(*subjects)
        yield "points table: scores", apart(len(ours.scores.named), len(theirs.scores.named))


def counts_agree(case: Case) -> Findings:
    summary = case.study.summary()
    yield from _shares_of_prototypes(case)
    yield from _scores_of_rows(case, summary)
    yield from _tables_of_a_paper(case, summary)
    yield from _evaluations(case)
