"""Training the scales and the prototypes together."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ...engine import Array
from ...engine.chunks.journal import journaled_sum
from ...engine.chunks.rows import Chunk, Rows
from ...engine.lbfgs import lbfgs
from ...engine.loops.descent import (
    MEMORY,
    Adam,
    ParameterMap,
    assemble,
    descend,
    gather,
    likelihood_sums,
)
from ...engine.loops.heads import HEADS_AT_ONCE, Network, block_for
from ...engine.loops.scales import BLOCK
from ...runtime.privacy import FEWEST_ROWS
from ...runtime.progress import track
from ...targets.objective import Objective
from ..model.predictor import ClassPredictor, Predictor, ValuePredictor
from ..model.terms import Design, Scales, Terms
from .prior import LEVEL, N_PARTS, SLOPE, Role
from .problem import Placed
from .pruning import well_served
from .schedule import draws, rates_of

_ROUNDS = 16  # the priors are revised after each
_JUDGING_ROUND = 11  # after this one, columns that seem idle are held near 0, and the priors stay
_SETTLED = 0.05  # a descent has settled when two rounds lower its cost by less than this share
_USUAL_ROWS = 2000  # the steps grow with the root of the rows over this
_FEWEST_STEPS = 0.5  # as a share of a schedule's, so that a small table's descent is not too short
_SHARPNESS = 1.5  # of the prototypes at the start, for up to `_FEW_COLUMNS` columns
_FEW_COLUMNS = 10  # with more, each counts less, as a nearness is the sum over them all
_FARTHEST_START = 2  # deviations, so that no prototype starts at an outlier
_PASSES = 20  # of L-BFGS over all rows, after the descent on a sample
_MEASURED = 3000  # rows, enough to see which prototypes have too few
_LEAST_VARIANCE = 1e-6  # of a number's noise, by which a perfect fit would else divide
_MOST_SPENT = 0.5  # of the evidence, on parameters; so the noise is at most doubled for them
_RETIRED = -60.0  # the bias of a prototype that takes no more part


@dataclass(frozen=True)
class Schedule:
    """How long and how boldly to descend."""

    steps: int  # at `_USUAL_ROWS` rows
    rate: float
    patience: int  # rounds before the priors are first revised
    bending: float  # see `Prior.revise`
    # A descent that has settled cannot just stop, as its priors are still to be revised and its
    # rate is still to fall. If it may hasten, it goes on with one in so many of its steps.
    haste: int


ADDITIVE = Schedule(steps=400, rate=0.035, patience=2, bending=1.0, haste=1)
# Prototypes need time to find their regions before a prior may pull them together.
MIXTURE = Schedule(steps=1200, rate=0.045, patience=5, bending=2.0, haste=2)


class Training:
    """One model on its way down the likelihood.

    It has `size` prototypes for each class, or for a number. `independence` is the share of the
    rows that counts as independent evidence.
    """

    def __init__(
        self,
        placed: Placed,
        size: int,
        rng: np.random.Generator,
        objective: Objective,
        independence: float = 1.0,
    ) -> None:
        self.placed = placed
        self.problem = problem = placed.problem
        self.rows = rows = placed.rows
        self.size = size
        self.rng = rng
        self.objective = objective
        self.evidence = independence * rows.total_weight
        self.noise = objective.dispersion(rows, self._outputs, None)
        self.history: list[float] = []
        self.labels = np.arange(problem.n_classes or 1).repeat(size)
        # A class owns its prototypes' heads. A number has heads of nearness, and heads of value.
        owner = self.labels if problem.n_classes else np.arange(2).repeat(size)
        self.layout = self._layout(owner)
        self.network = self._network()
        self.prior = problem.first_prior(owner, size, objective.pace)
        self.x = np.zeros(len(self.prior.kind), np.float32)
        self.low = np.full_like(self.x, -np.inf)
        self.high = np.full_like(self.x, np.inf)
        self.curvature = np.zeros(len(self.x))
        self.inclusion = np.ones(len(self.x))
        self._start()
        if problem.directions.any():
            self._constrain()

    def _layout(self, owner: Array) -> ParameterMap:
        placed = self.placed
        parts = placed.first_rises, placed.log_widths, placed.mass, placed.first_rises
        arrays = (part.astype(np.float32, order="C") for part in parts)
        return ParameterMap(owner, int(owner.max()) + 1, self.problem.grid.segments, *arrays)

    def _network(self) -> Network:
        grid = self.problem.grid
        heads = len(self.layout.owner)
        first_level = 1 + 2 * len(grid.numbers)  # after the constant, the slopes and the squares
        padded_heads = -(-heads // HEADS_AT_ONCE) * HEADS_AT_ONCE
        scales = np.zeros_like(self.layout.mass)
        coefficients = np.zeros((first_level + grid.edges[-1], padded_heads), np.float32)
        first_levels = first_level + grid.edges[:-1]
        labels = self.labels.astype(np.float32)
        return Network(scales, coefficients, first_levels, labels, heads, self.objective.loss)

    def _start(self) -> None:
        """Each class at its share of the rows."""
        start = self.objective.start(self.rows)
        self.x[self.layout.owners - len(start) : self.layout.owners] = start
        if self.size > 1:
            self._lean()

    def _lean(self) -> None:
        """Turn each prototype toward a row of its class, drawn at random."""
        rows = self.rows
        network = self.network
        n_classes = self.problem.n_classes
        assemble(self.x, self.layout, network)
        count = len(network.coefficients)
        n_scales = len(network.scales)
        places = self.placed.places
        of_heads = self.x[count * self.layout.owners :][: count * network.heads].reshape(count, -1)
        sharpness = _SHARPNESS * min(_FEW_COLUMNS / max(places.shape[1], 1), 1) ** 0.5
        for label in range(n_classes or 1):
            members = np.flatnonzero(rows.y == label) if n_classes else np.arange(len(rows))
            heads = np.flatnonzero(self.labels == label)
            for head, row in zip(heads, self.rng.permutation(members)):
                place = np.rint(places[row]).astype(int)
                z = network.scales[np.arange(n_scales), place[:n_scales]]
                z = z.clip(-_FARTHEST_START, _FARTHEST_START)
                of_heads[1 : 1 + n_scales, head] = sharpness * z
                of_heads[network.first_level + place[n_scales:], head] = sharpness

    def _constrain(self) -> None:
        """A column with a direction acts through its shared slope alone, and that keeps its
        sign."""
        prior = self.prior
        direction = np.r_[self.problem.directions, 0][prior.column]
        is_slope = prior.kind == Role.SHARED + SLOPE
        is_level = prior.kind % N_PARTS == LEVEL  # of such a column, only whether it has a gap
        held = (direction != 0) & ~is_slope & ~is_level & (prior.kind < Role.BEND)
        self.x[held] = 0
        prior.pace[held] = 0
        # Owners alternate, and the second is the last class, or a number's value.
        toward = np.where(np.arange(len(self.x)) % 2, 1, -1)
        sign = np.where(is_slope, direction * toward, 0)
        self.low[sign > 0] = 0
        self.high[sign < 0] = 0

    def _stiffness(self) -> Array:
        return self.noise / (self.evidence * self.prior.variance[self.prior.group] * self.inclusion)

    def descend(self, effort: float = 1.0, *, may_hasten: bool = False) -> "Training":
        """Descend on blocks of rows, and revise the priors on the way."""
        schedule = ADDITIVE if self.size == 1 else MIXTURE
        growth = max((len(self.rows) / _USUAL_ROWS) ** 0.5, _FEWEST_STEPS)
        steps_of_a_round = int(effort * schedule.steps * growth / _ROUNDS) + 1
        rates = rates_of(steps_of_a_round * _ROUNDS, schedule.rate)
        chunk, order = self._drawn(len(rates) * BLOCK)
        mean, square, stiffness, average, gradient = np.zeros((5, len(self.x)), np.float32)
        stiffness[:] = self._stiffness()
        pace = self.prior.pace.astype(np.float32)
        adam = Adam(self.x, mean, square, pace, stiffness, self.low, self.high, average)
        network = self.network
        block = block_for(network)
        room = np.zeros_like(network.scales), np.zeros_like(network.coefficients), gradient
        done = 0  # steps
        stride = 1
        for turn, of_round in enumerate(rates.reshape(_ROUNDS, steps_of_a_round)):
            of_round = np.ascontiguousarray(of_round[::stride])
            to_come = order[done * BLOCK :]
            cost = descend(chunk, to_come, of_round, done, adam, self.layout, network, block, room)
            done += len(of_round)
            self.history.append(cost)
            if schedule.patience - 1 <= turn <= _JUDGING_ROUND:
                self._revise(turn, cost, adam, done, schedule)
                stiffness[:] = self._stiffness()
            if may_hasten and turn >= 2 and self.history[-3] - cost < _SETTLED * abs(cost):
                stride = schedule.haste
        return self

    def _drawn(self, count: int) -> tuple[Chunk, Array]:
        """The rows for the engine, and `count` draws of them. A rare row that is drawn more often
        weighs less each time."""
        rows = self.rows
        boosts = self.placed.boosts
        order = draws(rows.weight * boosts, count, self.rng)
        weight = np.average(boosts, weights=rows.weight) / boosts
        target, factor = self.objective.targets(rows)
        return Chunk(self.placed.places, target.astype(np.float32), weight * factor), order

    def _revise(self, turn: int, cost: float, adam: Adam, steps: int, schedule: Schedule) -> None:
        prior = self.prior
        average = adam.average
        # The variance of a block's gradient gives the diagonal of the Fisher information.
        variance = self.objective.dispersion(self.rows, self._outputs, cost)
        unit = (1 - MEMORY**steps) * max(variance, _LEAST_VARIANCE) * self.noise
        self.curvature = adam.square.astype(float) * (self.evidence * BLOCK / unit)
        determined = prior.determined(self.curvature)
        if self.objective.has_dispersion:
            spent = min(determined.sum() / self.evidence, _MOST_SPENT)
            self.noise = max(variance / (1 - spent), _LEAST_VARIANCE)
        if turn == _JUDGING_ROUND:
            self.inclusion = prior.inclusion(average, self.curvature, determined)
            self._retire()
        if schedule.patience <= turn < _JUDGING_ROUND:
            prior.revise(average, determined, schedule.bending)

    def _outputs(self, rows: Rows) -> Array:
        predictor = self.predictor()
        return predictor.outputs(self._design(rows, predictor.scales))

    def _design(self, rows: Rows, scales: Scales) -> Design:
        if rows is self.rows:
            return scales.design_at(self.placed.places)
        return scales.design(rows.chunk().X)

    def _retire(self) -> None:
        """Switch off the prototypes that have too few rows, while the others can still adapt."""
        if self.size == 1:
            return
        sample = self.rows.sample(_MEASURED)
        predictor = self.predictor()
        fewest = int(np.ceil((FEWEST_ROWS + 1) * len(sample) / len(self.rows)))
        kept = well_served(predictor, self._design(sample, predictor.scales), sample.y, fewest)
        first = len(self.network.coefficients) * self.layout.owners
        constants = first + np.delete(np.arange(len(self.labels)), kept)
        self.x[constants] = self.low[constants] = self.high[constants] = _RETIRED

    def polish(self, everyone: Rows) -> "Training":
        """Go on by L-BFGS over all rows, of which the descent had a sample, wherever they are."""
        self.placed.places = self.placed.places[:0].copy()  # those of all rows need the room
        rows = everyone.transformed(self.problem.grid.places, overwrite=everyone.is_lazy)
        target, factor = self.objective.targets(rows)
        is_constant = not factor.strides[0]  # a broadcast 1, which needs no memory
        rows = replace(rows, y=target, weight=rows.weight if is_constant else rows.weight * factor)
        start = self.x.astype(float)
        stiffness = self._stiffness()
        network = self.network
        is_free = (self.prior.pace > 0) & np.isinf(self.low) & np.isinf(self.high)
        unit = is_free / np.sqrt(self.curvature * self.noise / self.evidence + stiffness)
        gradient = np.zeros_like(self.x)

        def cost(moved: Array) -> tuple[float, Array]:
            x = start + unit * moved
            assemble(x.astype(np.float32), self.layout, network)
            sums = journaled_sum(rows, likelihood_sums, network, work=6 * network.coefficients.size)
            loss, by_scale, by_coefficient = (part / everyone.total_weight for part in sums)
            slopes = by_scale.astype(np.float32), by_coefficient.astype(np.float32)
            gather(*slopes, self.layout, network, gradient)
            return loss + stiffness @ x**2 / 2, unit * (gradient + stiffness * x)

        path = islice(lbfgs(cost, np.zeros(len(start))), _PASSES)
        for _, (moved, loss) in zip(track(range(_PASSES), "Training on all rows"), path):
            self.x = (start + unit * moved).astype(np.float32)
            self.history.append(loss)
        return self

    def predictor(self) -> Predictor:
        network = self.network
        count = len(self.labels)
        assemble(self.x, self.layout, network)
        scales = Scales(self.problem.grid, network.scales.astype(float), self.placed.frequencies)
        heads = Terms.centred(network.coefficients[:, : network.heads], scales)
        nearness = heads.take(np.arange(count))
        if self.problem.n_classes:
            return ClassPredictor(scales, nearness, self.labels)
        return ValuePredictor(scales, nearness, self.labels, heads.take(count + np.arange(count)))
