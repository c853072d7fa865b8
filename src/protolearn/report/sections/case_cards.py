"""The typical cases of a model: at a glance, as cards, and in full."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ... import plot
from ...auto.default_model import DefaultModel
from ...columns.channels import Channels
from ...engine import Array
from ...fitting.contracts import Undilutes, log_scaler_of, offers, tethered_offsets, threshold_of
from ...plot.style import colour
from ...runtime.privacy import HIDDEN
from ...runtime.wording import counted_as, listed, short
from ...studies.fit.case_traits import CaseTrait, Role, traits_of
from ...studies.fit.cases import Case, in_turns
from ...studies.fit.served import Served
from ...studies.fit.variants import Purpose, size_of
from ..html.figures import BANNER, Picture
from ..html.page import Card, Cards, Element, Section
from ..html.tables import some_of
from ..targets.registry import parts_of
from ..targets.target_parts import TargetParts
from . import as_pictures
from .group_traits import AT_A_GLANCE, Member, lineup, side_by_side

_EXAMPLES = 2  # real rows on a card, enough to look the case up
_FINER = 2  # landmarks on a card; more would bury its own traits
_LANDMARKS_A_CASE = 4  # that are looked at, as not each has traits or falls on another card
_OFFSETS = 16  # that one sentence lists, to keep it readable
_LOGGED = 6  # the same, of columns on a log scale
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

    @property
    def _has_classes(self) -> bool:
        return len(self.served.study.roles.target.classes) > 0

    def name_of(self, case: Case) -> str:
        return self._parts.case_name(self.served, case)

    def _tint(self, case: Case) -> int:
        return case.label if self._has_classes else self.cases.index(case)

    def _selection(self, shown: list[Case]) -> str:
        """Words for the classes that are not all `shown`, or else for the prototypes."""
        served = self.served
        if served.labels.any():
            classes = len({case.label for case in shown})
            if selection := some_of(classes, len(np.unique(served.y)), "classes"):
                return selection
        prototypes = sum(case.k is not None for case in shown)
        return some_of(prototypes, len(served.cases), "prototypes") if prototypes else ""

    def _in_words(self, trait: CaseTrait) -> str:
        said = f"{trait.side} {self.served.X.columns.names[trait.column]}: {trait.usual}".strip()
        return _ROLES[trait.role].format(said)

    def _finer(self) -> dict[int, list[str]]:
        """Under each prototype, its main landmarks, each described by the rows nearest to it."""
        served = self.served
        finer: dict[int, list[str]] = {}
        for rows in served.rows_of_landmarks(_LANDMARKS_A_CASE * len(self.cases)):
            prototype = int(np.bincount(served.members[rows]).argmax())
            of_prototype = finer.setdefault(prototype, [])
            if len(of_prototype) >= _FINER:
                continue
            if traits := traits_of(served, rows):
                said = "; ".join(map(self._in_words, traits))
                of_prototype.append(f"{said} ({counted_as(len(rows), 'row')})")
        return finer

    def _on_answers(self, k: int) -> str:
        """What the model answers for prototype `k`, and what its rows got while held out."""
        served = self.served
        answer = self._parts.answer(served.answers_for(np.array([k])))
        said = f"For this case, the model answers {answer}."
        if tethered_offsets(served.model) is not None and not served.answers_own_class(k):
            said += " Where classes overlap, a typical case of one can get another's answer."
        if served.fewest > 1:
            return said
        is_own = served.held_members == k
        if is_own.any():
            held = served.study.held
            truth = held.truth.take(is_own)
            said += f" {self._parts.on_held_out(truth, held.answers.take(is_own))}"
        return said

    def _card(self, case: Case, finer: dict[int, list[str]]) -> Card:
        served = self.served
        title = self.name_of(case)
        tint = colour(self._tint(case))
        traits = [self._in_words(trait) for trait in case.traits]
        rows = counted_as(len(case.truth.y), "row")
        if case.k is None:
            size = f"No prototype of this class serves many rows. This is the mean of its {rows}."
            return Card(title, tint, traits, size)
        if case.is_hidden:
            size = "Its counts are hidden."
        else:
            size = f"It stands for {rows} ({case.share:.0%}). {self._parts.outcome(case.truth)}"
        nearest = served.rows[served.nearest_of(case.rows, case.k)[:_EXAMPLES]]
        return Card(
            title,
            tint,
            traits,
            size,
            details=self._on_answers(case.k),
            examples=[served.study.data.row_name(row) for row in nearest],
            finer=finer.get(case.k, []),
        )

    @cached_property
    def cards(self) -> list[Card]:
        finer = self._finer()
        return [self._card(case, finer) for case in self.cases]

    @cached_property
    def _first(self) -> list[Case]:
        """Some of each class; or of a number, some from the lowest to the highest."""
        if self._has_classes:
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

    def _on_curve(self, curve: Channels, vectors: Array, titles: list[str]) -> Picture:
        X = self.served.X
        draw = partial(
            plot.curve_prototypes,
            curve.positions,
            X.columns.contract(vectors)[:, curve.cells],
            [X.array[np.ix_(case.rows, curve.cells)] for case in self._first],
            titles,
            unit=curve.unit,
            colours=[self._tint(case) for case in self._first],
        )
        caption = "Each typical case, or prototype, over the middle 80% of its rows."
        return Picture(caption, draw, BANNER, selection=self._selection(self._first))

    def _member(self, case: Case) -> Member:
        return Member(
            name=self.name_of(case),
            colour=colour(self._tint(case)),
            size=HIDDEN if case.is_hidden else f"{len(case.truth.y):,}",
            rows=case.rows,
            vector=case.vector,
            traits=[trait.column for trait in case.traits],
        )

    def glance(self) -> list[Element]:
        served = self.served
        data = served.study.data
        shown = self._first
        selection = self._selection(shown)
        vectors = np.array([case.vector for case in shown])
        titles = [self.name_of(case).replace("prototype ", "") for case in shown]
        parts: list[Element] = []
        if data.canvas:
            nearest = [served.rows[served.nearest_of(case.rows, case.k)[0]] for case in shown]
            overall = served.profiles.overall
            parts += as_pictures.of_cases(data, vectors, titles, served.weights, overall, selection)
            parts += as_pictures.of_rows(data, nearest, titles)
        parts += [self._on_curve(curve, vectors, titles) for curve in data.curves]
        if served.leading:
            members = [self._member(case) for case in shown]
            dot = "a typical case, or prototype"
            parts.append(lineup(served.X, members, served.leading, dot, selection))
        return parts

    def section(self) -> Section:
        served = self.served
        text = (
            "Each card names what sets a prototype's rows apart and leads to its answer, with what "
            "the middle half of them have. rows.csv gives each row's prototype."
        )
        _, landmarks = size_of(served.model)
        if landmarks:
            text += (
                f" {counted_as(landmarks, 'finer case')}, or landmarks, refine the answer, and "
                f"carry {served.landmark_share:.0%} of its variation."
            )
        unit = "prototypes a class" if self._has_classes else "prototypes"
        for size, scores in served.study.scores_of(Purpose.SMALL).items():
            text += f" A model of at most {size} {unit} has {self._parts.briefly(scores)}."
        figures = self._parts.of_cases(served, self._first)
        parts = [Cards(self.cards, self._selection(self.cases)), *figures]
        return Section("The typical cases", text, parts, is_open=True)

    def _how_placed(self) -> str:
        model = self.served.model
        offsets = tethered_offsets(model)
        if offsets is None:
            if not isinstance(model, DefaultModel):
                return "They lean away from other classes, and so can be more extreme than any row."
            if threshold_of(model) is None:
                return ""
            return "Each lies among the rows whose likeliest class it has, before the threshold."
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
        served = self.served
        text = self._how_placed()
        overall = served.profiles.overall.copy()
        if scaler := log_scaler_of(served.model):
            overall[scaler.logged] = scaler.backward(np.zeros(len(overall)))[scaler.logged]
            names = [served.X.columns.expanded_names[j] for j in scaler.logged]
            text += f" All means of {listed(names, _LOGGED)} are taken on a log scale."
        selection = self._selection(self.cases)
        grid = side_by_side(
            f"In your units; {selection}." if selection else "In your units.",
            served.X.columns,
            served.weights,
            ["mean of all rows", *(self.name_of(case) for case in self.cases)],
            [overall, *(case.vector for case in self.cases)],
        )
        return Section("The prototypes in full", text, [grid])
