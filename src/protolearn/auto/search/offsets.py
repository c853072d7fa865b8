"""One model for known subjects and for new ones.

A column of subjects is learned as a category, whose prior shrinks each level's offset, as in a
mixed model. A new subject has none. But other columns may tell known subjects apart too, and so
seem to say more than they can of a new one. So the finalists are also tried on subjects that are
held out whole. What a model adds to the offsets is then trusted as far as serves both questions.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...columns.coded import Columns
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.chunks.threads import in_order
from ..model.predictor import Predictor, outputs_of
from .candidates import ADDITIVE, NEAREST, Candidate, CandidateFitter
from .job import Found, Job
from .race import Race, Result, leader_of
from .subject_traits import with_traits_refitted

# From the most down, as the first of those that do about equally well is taken.
_TRUSTS = (1.0, 0.9, 0.8, 0.7, 0.55, 0.4, 0.3, 0.2, 0.1, 0.02)
_NOTICEABLE = 0.005  # in the sum of the two log losses; a smaller gain changes no choice
_FOR_KNOWN = 3  # the weight of their loss, where the first score is for known subjects
_LEAST_LOSS = 0.03  # of that for new subjects; a known subject's that is lower counts as this


class Choice(NamedTuple):
    """A candidate for `known` and for `new` subjects. Its outputs are drawn toward their subject's
    mean, or for a new one to the `centre`, until the share `trust` of the way there is left."""

    known: Result
    new: Result
    trust: float
    centre: Array

    def cost(self, weight_of_known: float) -> float:
        known = max(self.known.loss, _LEAST_LOSS * self.new.loss)
        return float(weight_of_known * np.log(known + 1e-300) + np.log(self.new.loss + 1e-300))


def _chosen(choices: list[Choice], weight_of_known: float) -> Choice:
    """The first of those that serve both questions best."""
    costs = np.array([choice.cost(weight_of_known) for choice in choices])
    return choices[np.argmax(costs <= costs.min() + _NOTICEABLE)]


@dataclass(frozen=True)
class Offsets:
    """Of the subjects in the input `source`, which has `count` levels."""

    source: int
    count: int

    @classmethod
    def among(cls, columns: Columns) -> "Offsets | None":
        source = columns.subject
        return None if source is None else cls(source, int(columns.levels[source]))

    def run(self, job: Job, groups: Array | None) -> Found:
        """`groups` also tell those subjects apart that have no level."""
        subjects = self._subjects_of(job.rows) if groups is None else groups
        apart = replace(job, rows=replace(job.rows, groups=subjects, times=None))
        if job.problem.n_classes and groups is not None and self._have_one_class(job.rows):
            return self._for_classes_of_subjects(apart)
        if job.limits.form == NEAREST:  # it has no room for offsets
            return job.run() if groups is None else self._without_subjects(apart).run()
        known = job.race()
        fitter = job.fitter()
        winner = job.winner(known)
        choices = self._finalists(known, apart.race(), winner, is_open=job.limits.form == "auto")
        choice = _chosen(choices, _FOR_KNOWN if groups is None else 1)
        predictor = self._fitted(fitter, choice).rescaled(*choice.known.objective.rescaling)
        new = replace(choice.new, held=self._as_new(choice.new.held))
        return Found(predictor, fitter.ground, choice.known, known.results, new)

    def _as_new(self, rows: Rows) -> Rows:
        return replace(rows, X=self._without_levels(rows.X))

    def _without_levels(self, X: Array) -> Array:
        X = X.astype(float)
        X[:, self.source] = np.nan
        return X

    def _without_subjects(self, job: Job) -> Job:
        everyone = None if job.everyone is None else job.everyone.transformed(self._without_levels)
        return replace(job, rows=self._as_new(job.rows), everyone=everyone)

    def _have_one_class(self, rows: Rows) -> bool:
        pairs = np.unique(np.column_stack([self._levels(rows), rows.y]), axis=0)
        return bool(np.bincount(pairs[:, 0], minlength=self.count)[: self.count].max() <= 1)

    def _for_classes_of_subjects(self, job: Job) -> Found:
        """Known subjects then need no other column, so all else is learned for new ones."""
        rows = job.rows
        found = self._without_subjects(job).run()
        outputs = outputs_of(found.predictor, self._as_new(rows))
        levels = self._levels(rows)
        shortfalls = outputs.max(axis=1) - outputs[np.arange(len(rows)), rows.y]
        offsets = np.zeros((self.count + 1, outputs.shape[1]))
        # So many rows of one class show an error rate of 1 in that many and two.
        margins = np.log((outputs.shape[1] - 1) * (len(rows) + 1))
        np.maximum.at(offsets, (levels, rows.y), shortfalls + margins)
        offsets[self.count] = 0
        return found._replace(predictor=found.predictor.with_offsets(self.source, offsets))

    def _subjects_of(self, rows: Rows) -> Array:
        """A number for each row's subject. One without a level is a subject by itself."""
        cells = rows.X[:, self.source]
        return np.where(np.isnan(cells), self.count + np.arange(len(rows)), cells).astype(int)

    def _finalists(self, known: Race, new: Race, winner: Result, *, is_open: bool) -> list[Choice]:
        """From the `winner` for `known` subjects and, if the form `is_open`, the best additive
        models. The race for `new` subjects holds those out whole."""
        finalists = {winner.candidate: winner}
        if is_open or winner.candidate.form == ADDITIVE:
            additive = [result for result in known.finishers if result.candidate.form == ADDITIVE]
            for kinds in (["learned"], ["straight", "blended"]):
                field = [result for result in additive if result.candidate.outline.scales in kinds]
                if field:
                    leader = leader_of(field)
                    finalists.setdefault(leader.candidate, leader)
        return [
            choice for result in finalists.values() for choice in self._choices(known, new, result)
        ]

    def _choices(self, known: Race, new: Race, of_known: Result) -> list[Choice]:
        candidate = of_known.candidate
        objective = of_known.objective
        held = of_known.held
        gain, offset = objective.rescaling
        shares = held.weight[None] / held.weight.sum()
        pooled = objective.pooled(gain * of_known.outputs + offset, shares)
        centre = (pooled - offset).ravel() / gain
        of_folds = []
        for fitter, fold in zip(known.fitters, known.folds):
            of_subjects = self._means(fitter.model_of(candidate), fitter.ground.rows, centre)
            of_folds.append(of_subjects[self._levels(fold)])
        means = np.concatenate(of_folds)

        def of_new(fold: int) -> Array:
            fitter = new.fitters[fold]
            return outputs_of(self._refitted(fitter, candidate), new.folds[fold])

        outputs = np.concatenate(list(in_order(of_new, range(len(new.folds)), held.n_jobs)))
        choices = []
        for trust in _TRUSTS:
            within = means + trust * (of_known.outputs - means)
            between = centre + trust * (outputs - centre)
            for_known = known.scored(candidate, objective, within, held)
            for_new = new.scored(candidate, objective, between, new.held)
            choices.append(Choice(for_known, for_new, trust, centre))
        return choices

    def _levels(self, rows: Rows) -> Array:
        return np.nan_to_num(rows.X[:, self.source], nan=self.count).astype(int)

    def _means(self, predictor: Predictor, rows: Rows, centre: Array) -> Array:
        """(levels and a gap, outputs). A gap has the `centre`, and so has an unseen level."""
        levels = self._levels(rows)
        weight = np.asarray(rows.weight)
        sums = np.zeros((self.count + 1, len(centre)))
        np.add.at(sums, levels, weight[:, None] * outputs_of(predictor, rows))
        totals = np.bincount(levels, weight, self.count + 1)[:, None]
        totals[self.count] = 0
        return np.where(totals > 0, sums / totals.clip(1e-300), centre)

    def _refitted(self, fitter: CandidateFitter, candidate: Candidate) -> Predictor:
        ground = fitter.ground
        predictor = fitter.model_of(candidate)
        return with_traits_refitted(predictor, ground.rows, self.source, ground.whole.directions)

    def _fitted(self, fitter: CandidateFitter, choice: Choice) -> Predictor:
        """The chosen model, trusted as far as was chosen."""
        predictor = self._refitted(fitter, choice.known.candidate)
        rows = fitter.ground.rows
        if choice.trust == 1:
            return predictor
        rest = 1 - choice.trust
        centre = choice.centre
        offsets = rest * (self._means(predictor, rows, centre) - centre)
        return predictor.rescaled(choice.trust, rest * centre).with_offsets(self.source, offsets)
