"""Whether intervals and tests keep their promises, by simulation."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import protolearn as pl
from protolearn.studies import cluster_study, fit_study
from protolearn.targets.censored_scores import Cohort
from protolearn.targets.risks import Risks

from .harness import row

STUDIES = 100


def drawn(rng: np.random.Generator, rows: int, each: int = 1, effect: float = 0.8) -> pd.DataFrame:
    """With `each` rows for a subject."""
    subject = np.arange(rows) // each
    y = subject % 2
    X = 0.8 * rng.normal(size=(rows, 4))[subject] + 0.6 * rng.normal(size=(rows, 4))
    frame = pd.DataFrame(X + effect * np.outer(y, [1, 1, 0, 0]), columns=list("abcd"))
    frame = frame.assign(patient=[f"P{k}" for k in subject], outcome=y)
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def steadiness(data: Path) -> None:
    ranges = []
    for table in range(5):
        frame = drawn(np.random.default_rng(table), 90)
        ranges.append(np.ptp([fit_study(frame, seed=seed).scores.auc.value for seed in range(5)]))
    row("range of the AUC over five seeds, at 90 rows", f"{np.mean(ranges):.3f}", target="0.03")


def coverage(data: Path) -> None:
    """The truth is the mean score of the folds' models on very many new rows."""
    for rows, each in ((60, 1), (60, 3), (600, 1), (600, 3)):
        rng, covered = np.random.default_rng(rows + each), []
        new = drawn(rng, 20_000)
        for _ in range(STUDIES):
            study = fit_study(drawn(rng, rows, each), repeats=1 + (rows < 100), beyond="a")
            X = study.model.encode(new)
            truth = np.mean(
                [roc_auc_score(new.outcome, m.predict_proba(X)[:, 1]) for m in study.fold_models]
            )
            gain = truth - roc_auc_score(new.outcome, new.a)
            auc, added = study.scores.auc, study.evidence.added.gain
            covered.append([auc.low <= truth <= auc.high, added.low <= gain <= added.high])
        shares = "{:.0%}, {:.0%}".format(*np.mean(covered, axis=0))
        row(
            f"AUC and added value covered, {rows} rows, {each} a subject",
            shares,
            target="92 to 98%",
        )


def false_findings(data: Path) -> None:
    rng, permuted, compared = np.random.default_rng(0), [], []
    for _ in range(STUDIES):
        frame = drawn(rng, 60, 3, effect=0)
        study = fit_study(frame, model="glvq", folds=2, repeats=1, permutations=19)
        permuted.append(study.evidence.p_value <= 0.05)
        cells = drawn(rng, 600, 50, effect=0)
        groups = cluster_study(cells, 4, label="outcome")
        compared.append(groups.comparisons["outcome"].p_values.min() < 0.05)
    row("permutation tests that reject without an effect", f"{np.mean(permuted):.0%}", target="6%")
    row("comparisons of samples that do", f"{np.mean(compared):.0%}", target="6%")


def prediction_intervals(data: Path) -> None:
    """Over 20 tables of each shape, in which five columns act."""
    for rows, columns, exposure in ((300, 8, 0), (100, 200, 0), (60, 1000, 0), (600, 8, 50)):
        covered = []
        for rng in map(np.random.default_rng, range(20)):
            X = rng.normal(size=(rows + 1000, columns))
            mean, spans = X[:, :5].sum(axis=1) / 2, rng.uniform(0.2, 3, len(X))
            spans[rows:] = exposure
            counts = rng.poisson(spans * np.exp(mean / 2))
            y = counts if exposure else mean + rng.normal(size=len(X))
            given = [{"exposure": part} if exposure else {} for part in np.split(spans, [rows])]
            model = pl.AutoLVQRegressor().fit(X[:rows], y[:rows], **given[0])
            low, high = model.predict_interval(X[rows:], **given[1]).T
            covered.append(np.mean((low <= y[rows:]) & (y[rows:] <= high)))
        name = f"{rows} x {columns}" + f", counts at an exposure of {exposure}" * bool(exposure)
        row(f"90% intervals cover, {name}", f"{np.mean(covered):.0%}", target="87 to 94%")


def calibration(data: Path) -> None:
    """Of true probabilities, whose intercept is 0 and whose slope and ratio are 1."""
    rng, groups = np.random.default_rng(0), np.arange(500)
    for name in ("classes", "an event at one time", "with a competing cause"):
        covered = []
        for _ in range(10 * STUDIES):
            rate, rival = np.exp(rng.normal(size=500)), name == "with a competing cause"
            risk = rate / (rate + rival) * (1 - np.exp(-(rate + rival) / 2))
            times = rng.exponential(1 / (rate + rival))
            causes = np.where(rng.random(500) < rate / (rate + rival), 1, 2)
            lost = rng.exponential(2, 500) if name != "classes" else np.full(500, np.inf)
            cohort = Cohort.of(np.minimum(times, lost), causes * (times < lost))
            happened, weight = (part[:, 0] for part in cohort.outcomes(np.array([0.5])))
            found = Risks(happened, risk, weight).calibration(groups)
            covered.append([s.low <= true <= s.high for s, true in zip(found, (0, 1, 1))])
        shares = ", ".join(f"{share:.0%}" for share in np.mean(covered, axis=0))
        row(f"calibration's intercept, slope and ratio covered, {name}", shares, target="92 to 98%")


BENCHMARKS = steadiness, coverage, false_findings, prediction_intervals, calibration
