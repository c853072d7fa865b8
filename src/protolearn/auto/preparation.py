"""From the coded rows that a fit holds to the problem that its search is set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..columns.channels import Channels, curves_in
from ..columns.coded import Columns
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..targets.objective import Objective
from .inputs.binning import Binning
from .inputs.derived import Inputs, learned_inputs
from .inputs.disclosure import Disclosure
from .inputs.rare_levels import stand_ins_for_gaps, with_stand_ins
from .search.curve_choice import preparations
from .train.problem import Problem


@dataclass(frozen=True)
class Preparation:
    """What is settled before any candidate is tried."""

    curves: Sequence[Channels]
    inputs: Inputs
    problem: Problem
    rows: Rows  # as inputs
    levels: Array  # each input's count of them; 0 for a number
    stand_ins: dict[int, float]  # by input, for the gaps that too few rows have
    public: Rows  # coded; the model may take its cases from these

    @classmethod
    def of(
        cls,
        coded: Rows,
        columns: Columns,
        directions: Array,
        objectives: Sequence[Objective],
        disclosure: Disclosure,
    ) -> "Preparation":
        """Find the curves, derive the inputs, and place their knots."""
        public = disclosure.public_rows(coded, columns)
        curves = curves_in(columns, coded.X)
        learned = learned_inputs(
            coded,
            columns,
            of_curves=preparations(coded, curves, directions, objectives[0], public.X),
            working=objectives[-1].working(coded),
            directions=directions,
            public=public,
            fewest=disclosure.fewest_of_a_level,
        )
        stand_ins = stand_ins_for_gaps(learned.rows, disclosure.fewest_of_a_level)
        rows = replace(learned.rows, X=with_stand_ins(learned.rows.X, stand_ins))
        owners = learned.inputs.columns_of(len(columns))
        problem = Problem(
            grid=Binning.of(disclosure.public_inputs(rows, learned.levels), learned.levels),
            objectives=tuple(objectives),
            directions=directions[owners],
            owners=owners,
            has_curves=bool(curves),
            scores=learned.scores,
            subject=columns.subject,
        )
        return cls(curves, learned.inputs, problem, rows, learned.levels, stand_ins, public)

    def filled(self, others: Rows) -> Rows:
        """Other rows of inputs, with the same stand-ins."""
        if not self.stand_ins:
            return others
        return others.transformed(partial(with_stand_ins, stand_ins=self.stand_ins))
