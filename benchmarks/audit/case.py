"""A table, fitted under a seeded draw of options."""

import io
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import protolearn as pl
from protolearn.cli import main
from protolearn.store.table_model import TableModel
from protolearn.studies import Evaluation, FitStudy, evaluate_study, fit_study
from protolearn.studies.fit.plan import Plan
from protolearn.studies.fit_options import FitOptions
from protolearn.targets.target import Target
from protolearn.targets.truth import Truth

WEIGHT, EXPOSURE = "stands_for", "watched"
_MOST_ROWS = 3000  # of a larger table, which then takes seconds and not minutes
_FEWEST_RECALIBRATED = 150  # rows of the table; half of them are the new site's


@dataclass(frozen=True)
class Table:
    path: Path
    target: str
    options: Mapping[str, object] = field(default_factory=dict)


def cells_of(path: Path) -> pd.DataFrame:
    """As they are typed, and under the header as it is."""
    cells = pd.read_csv(path, dtype=str, keep_default_na=False, header=None)
    return cells[1:].set_axis(list(cells.iloc[0]), axis=1).reset_index(drop=True)


def printed(*words: object) -> pd.DataFrame:
    """The table that a command prints, with its labels as text."""
    out = io.TextIOWrapper(io.BytesIO())
    with redirect_stdout(out), redirect_stderr(io.StringIO()) as said:
        code = main(list(map(str, words)))
    if code:
        raise pl.InputError(said.getvalue())
    out.buffer.seek(0)
    return pd.read_csv(out.buffer, dtype=str, keep_default_na=False)


@dataclass(frozen=True)
class Finished:
    """A model file, and the table that its level was last learned from."""

    name: str
    path: Path
    table: Path

    @cached_property
    def model(self) -> TableModel:
        return pl.load(self.path)

    @cached_property
    def predicted(self) -> pd.DataFrame:
        return printed("predict", self.path, self.table, "--force")

    @property
    def answers(self) -> pd.DataFrame:
        """Without the columns that name a row, or remark on it."""
        others = ["line", "note", self.model.schema.identifier]
        return self.predicted.drop(columns=others, errors="ignore")

    @cached_property
    def evaluation(self) -> Evaluation:
        return evaluate_study(self.model, self.table, force=True)


def typed_cells_of(finished: Finished) -> pd.DataFrame:
    """As pandas reads them, but under the header as it is, and with "NA" where it is a level."""
    header, names = cells_of(finished.table).columns, finished.evaluation.outside.table.names
    named = [feature.name for feature in finished.model.schema.features if "NA" in feature.levels]
    gaps = {j: [""] if name in named else ["", "NA"] for j, name in enumerate(names)}
    frame = pd.read_csv(finished.table, keep_default_na=False, na_values=gaps)
    return frame.set_axis(header, axis=1)


@dataclass(frozen=True)
class Case:
    """`models` are the fitted one, and then any that was recalibrated for a new site."""

    folder: Path
    options: dict[str, object]
    study: FitStudy
    models: list[Finished]
    points: Finished | None

    @property
    def target(self) -> Target:
        return self.study.roles.target

    @property
    def words(self) -> tuple[str, ...]:
        """The answers that are no numbers."""
        return ("prediction", "set") if len(self.target.classes) else ()

    def truth_of(self, finished: Finished) -> tuple[np.ndarray, Truth]:
        """The labelled rows of its table. Their weights are worked out here, from the options."""
        rows, truth = self.target.reader.known(finished.evaluation.outside.table)
        weight = np.ones(len(rows))
        if "weight" in self.options:
            weight = cells_of(finished.table)[WEIGHT].to_numpy(float)[rows]
        if share := self.options.get("prevalence"):
            is_positive = truth.y == self.study.held.positive
            weight[is_positive] *= share / weight[is_positive].sum()
            weight[~is_positive] *= (1 - share) / weight[~is_positive].sum()
        return rows, truth._replace(weights=weight / weight.mean())


def _options(target: Target, rng: np.random.Generator) -> dict[str, object]:
    def some(chance: float, *choices: object) -> object:
        return choices[rng.integers(len(choices))] if rng.random() < chance else None

    found = {"form": some(0.75, "additive", "nearest", "local"), "weight": some(0.5, WEIGHT)}
    if target.task != "event":
        found["coverage"] = some(0.8, 0.8, 0.9)
    if len(target.classes) == 2:
        found |= some(0.7, {"sensitivity": 0.8}, {"sensitivity": 0.9}, {"costs": (5, 1)}) or {}
        found["prevalence"] = some(0.4, 0.03, 0.2)
    if target.task == "count":
        found["exposure"] = some(0.7, EXPOSURE)
    return {name: value for name, value in found.items() if value is not None}


def _stratum(plan: Plan, rng: np.random.Generator) -> np.ndarray:
    """A third of the rows, which goes with the outcome and with a column. To ignore that shows."""
    outcome = pd.Series(plan.roles.target.reader.read(plan.data.table).y).rank(pct=True).fillna(0.5)
    column = pd.Series(plan.data.coded.array[:, 0]).rank(pct=True).fillna(0.5)
    leaning = outcome + column + rng.random(len(outcome))
    return (leaning > leaning.quantile(2 / 3)).to_numpy()


def drawn(table: Table, folder: Path, rng: np.random.Generator, **fixed: object) -> Case:
    """With the options that are `fixed`, and otherwise with drawn ones."""
    path, cells = folder / "table.csv", cells_of(table.path)
    kept = np.sort(rng.permutation(len(cells))[:_MOST_ROWS])
    cells = cells.iloc[kept].reset_index(drop=True)
    cells.to_csv(path, index=False)
    plan = Plan.read(path, FitOptions(target=table.target, **table.options))
    cells = cells.iloc[plan.data.table.lines - 2]  # without any line that was skipped
    options = fixed or _options(plan.roles.target, rng)
    recalibrates = options.pop("recalibrate", rng.random() < 0.5)
    is_in_stratum = _stratum(plan, rng)
    if "weight" in options:
        cells[WEIGHT] = np.where(is_in_stratum, 5.5, 1)
    if "exposure" in options:
        cells[EXPOSURE] = rng.uniform(0.2, 1, len(cells)).round(2)
        counts = pd.to_numeric(cells[table.target], errors="coerce")
        thinned = rng.binomial(counts.fillna(0).astype(int), cells[EXPOSURE])
        cells[table.target] = np.where(counts.isna(), "", thinned.astype(str))
    cells.to_csv(path, index=False)
    study = fit_study(
        path,
        table.target,
        folds=3,
        repeats=1,
        test=path,
        force=True,
        paper=True,
        **table.options,
        **options,
    )
    study.save(folder / "model.npz")
    models, points = [Finished("fitted", folder / "model.npz", path)], None
    if text := study.texts().get("points.csv"):
        (folder / "points.csv").write_text(text, "utf-8")
        points = Finished("points table", folder / "points.csv", path)
    if recalibrates and len(cells) >= _FEWEST_RECALIBRATED:
        site = folder / "site.csv"
        cells[rng.random(len(cells)) < np.where(is_in_stratum, 0.9, 0.3)].to_csv(site, index=False)
        pl.save(evaluate_study(study.model, site, recalibrate=True).model, folder / "local.npz")
        models.append(Finished("recalibrated", folder / "local.npz", site))
    return Case(folder, options, study, models, points)
