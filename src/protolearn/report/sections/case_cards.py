"""The typical cases of a model: at a glance, as cards, and in full."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ... import plot
from ...auto.default_model import DefaultModel
from ...fitting.contracts import Undilutes, log_scaler_of, offers, tethered_offsets, threshold_of
from ...plot.style import colour
from ...runtime.privacy import HIDDEN
from ...runtime.wording import counted_as, listed, short
from ...studies.fit.case_traits import CaseTrait, Role, traits_of
from ...studies.fit.cases import Case, in_turns
from ...studies.fit.served import Served
from ...studies.fit.variants import Purpose, size_of
from ..html.figures import Picture
from ..html.page import Card, Cards, Element, Section
from ..html.tables import some_of
from ..targets.registry import parts_of
from ..targets.target_parts import TargetParts
from . import as_pictures
from .group_traits import AT_A_GLANCE, Member, lineup, side_by_side

_EXAMPLES = 2
_FINER = 2  # landmarks on a card
_OFFSETS = 16
_ROLES = {
    Role.LEADS: "{}",
    Role.LEADS_HERE: "{} (in most rows, that acts the other way)",
    Role.OPPOSES: "in spite of {}",
}


@dataclass(frozen=True)
class TypicalCases:
    served: Served
    cases: list[Case]

    @cached_property
    def _parts(self) -> TargetParts:
        return parts_of(self.served.study.roles.target)

    def name_of(self, case: Case) -> str:
        return self._parts.case_name(self.served, case)

    def _tint(self, case: Case) -> int:
        has_classes = len(self.served.study.roles.target.classes)
        return case.label if has_classes else self.cases.index(case)

    def _selection(self, shown: list[Case]) -> str:
        prototypes = sum(case.k is not None for case in shown)
        classes = len({case.label for case in shown}), len(np.unique(self.served.y))
        of_classes = some_of(*classes, "classes") if self.served.labels.any() else ""
        total = len(self.served.cases) if prototypes else 0
        return of_classes or some_of(prototypes, total, "prototypes")

    def _in_words(self, trait: CaseTrait) -> str:
        said = f"{trait.side} {self.served.X.columns.names[trait.column]}: {trait.usual}".strip()
        return _ROLES[trait.role].format(said)

    def _finer(self) -> dict[int, list[str]]:
        """Under each prototype, its main landmarks, each described by the rows nearest to it."""
        served, found = self.served, dict[int, list[str]]()
        for rows in served.rows_of_landmarks(4 * len(self.cases)):
            of_prototype = found.setdefault(int(np.bincount(served.members[rows]).argmax()), [])
            if len(of_prototype) < _FINER and (traits := traits_of(served, rows)):
                said = "; ".join(map(self._in_words, traits))
                of_prototype.append(f"{said} ({counted_as(len(rows), 'row')})")
        return found

    def _card(self, case: Case, finer: dict[int, list[str]]) -> Card:
        served, held, rows = (
            self.served,
            self.served.study.held,
            counted_as(len(case.truth.y), "row"),
        )
        first = self.name_of(case), colour(self._tint(case)), list(map(self._in_words, case.traits))
        if case.k is None:
            said = f"No prototype of this class serves many rows. This is the mean of its {rows}."
            return Card(*first, said)
        size = f"It stands for {rows} ({case.share:.0%}). {self._parts.outcome(case.truth)}"
        answer = self._parts.answer(served.answers_for(np.array([case.k])))
        details = f"For this case, the model answers {answer}."
        if tethered_offsets(served.model) is not None and not served.answers_own_class(case.k):
            details += " Where classes overlap, a typical case of one can get another's answer."
        if served.fewest == 1 and (own := served.held_members == case.k).any():
            details += f" {self._parts.on_held_out(held.truth.take(own), held.answers.take(own))}"
        nearest = served.rows[served.nearest_of(case.rows, case.k)[:_EXAMPLES]]
        examples = list(map(served.study.data.row_name, nearest))
        size = "Its counts are hidden." if case.is_hidden else size
        return Card(*first, size, details, examples, finer.get(case.k, []))

    @cached_property
    def cards(self) -> list[Card]:
        finer = self._finer()
        return [self._card(case, finer) for case in self.cases]

    @cached_property
    def _first(self) -> list[Case]:
        """Some of each class; or of a number, some from the lowest to the highest."""
        if len(self.served.study.roles.target.classes):
            places = in_turns(np.array([case.label for case in self.cases]), AT_A_GLANCE)
        else:
            places = np.unique(np.linspace(0, len(self.cases) - 1, AT_A_GLANCE).round().astype(int))
        return [self.cases[at] for at in places]

    @property
    def lines(self) -> list[str]:
        """For a terminal."""
        lines = [str(self.cards[self.cases.index(case)]) for case in self._first]
        selection = self._selection(self._first)
        return [*lines, f"These are {selection}."] if selection else lines

    def glance(self) -> list[Element]:
        served, shown, data = self.served, self._first, self.served.study.data
        selection, parts = self._selection(shown), list[Element]()
        vectors = np.array([case.vector for case in shown])
        titles = [self.name_of(case).replace("prototype ", "") for case in shown]
        if data.canvas:
            nearest = [served.rows[served.nearest_of(case.rows, case.k)[0]] for case in shown]
            overall = served.profiles.overall
            parts += as_pictures.of_cases(data, vectors, titles, served.weights, overall, selection)
            parts += as_pictures.of_rows(data, nearest, titles)
        for curve in data.curves:
            cases = served.X.columns.contract(vectors)[:, curve.cells]
            rows = [served.X.array[np.ix_(case.rows, curve.cells)] for case in shown]
            draw = partial(plot.curve_prototypes, curve.positions, cases, rows, titles)
            draw = partial(draw, unit=curve.unit, colours=list(map(self._tint, shown)))
            caption = "Each typical case, or prototype, over the middle 80% of its rows."
            parts.append(Picture(caption, draw, (10, 3.4), selection=selection))
        members = [
            Member(
                self.name_of(case),
                colour(self._tint(case)),
                HIDDEN if case.is_hidden else f"{len(case.truth.y):,}",
                case.rows,
                case.vector,
                [trait.column for trait in case.traits],
            )
            for case in shown
        ]
        if served.leading:
            dot = "a typical case, or prototype"
            parts.append(lineup(served.X, members, served.leading, dot, selection))
        return parts

    def section(self) -> Section:
        served = self.served
        text = (
            "Each card names what sets a prototype's rows apart and leads to its answer, with what "
            "the middle half of them have. rows.csv gives each row's prototype."
        )
        if marks := size_of(served.model)[1]:
            text += (
                f" {counted_as(marks, 'finer case')}, or landmarks, refine the answer, and carry "
                f"{served.landmark_share:.0%} of its variation."
            )
        unit = "prototypes a class" if len(served.study.roles.target.classes) else "prototypes"
        for size, scores in served.study.scores_of(Purpose.SMALL).items():
            text += f" A model of at most {size} {unit} has {self._parts.briefly(scores)}."
        figures = self._parts.of_cases(served, self._first)
        parts = [Cards(self.cards, self._selection(self.cases)), *figures]
        return Section("The typical cases", text, parts, True)

    def _how_placed(self) -> str:
        model = self.served.model
        if (offsets := tethered_offsets(model)) is None:
            if not isinstance(model, DefaultModel):
                return "They lean away from other classes, and so can be more extreme than any row."
            placed = "Each lies among the rows whose likeliest class it has, before the threshold."
            return "" if threshold_of(model) is None else placed
        by_class = dict(zip(model.prototype_labels_.tolist(), offsets.round(2).tolist()))
        said = [f'{short(offset)} for "{label}"' for label, offset in by_class.items()]
        rest = f", and {len(said) - _OFFSETS:,} more" if len(said) > _OFFSETS else ""
        text = (
            "Each is a weighted mean of rows of its class. These offsets are added to the "
            f"distances from them: {', '.join(said[:_OFFSETS])}{rest}."
        )
        if threshold_of(model) is None:
            text += " A row then gets the class of the nearest."
        if offers(model, Undilutes):
            text += " Here and on the cards, all rows are brought to their usual total."
        return text

    def in_full(self) -> Section:
        served, model, text = self.served, self.served.model, self._how_placed()
        overall = served.profiles.overall.copy()
        if scaler := log_scaler_of(model):
            overall[scaler.logged] = scaler.backward(np.zeros(len(overall)))[scaler.logged]
            names = [served.X.columns.expanded_names[j] for j in scaler.logged]
            text += f" All means of {listed(names, 6)} are taken on a log scale."
        selection = self._selection(self.cases)
        grid = side_by_side(
            f"In your units{selection and f'; {selection}'}.",
            served.X.columns,
            served.weights,
            ["mean of all rows", *(self.name_of(case) for case in self.cases)],
            [overall, *(case.vector for case in self.cases)],
        )
        return Section("The prototypes in full", text, [grid])
