"""What texts, several answers and many names share: a cell that is a bag of tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse

from ....engine import Array
from ....io.distinct import each_once
from ....program.formulas import Value
from ....program.operations import Cell, Node, Words, node_of
from ....runtime.privacy import FEWEST_ROWS
from ...cells.column import Column
from .anonymity import support
from .aspects import MOST_TRIED, Aspect, of_choices
from .derivations import NO_TOKEN, BagSum, Derived, bag_matrix, presence
from .distribution import Distribution
from .feature import Evidence, Expansion, Feature, Lowering, Read, Summary, TableView, Unused
from .tokens import slots_of, token_scores

_MOST_SLOTS = 128  # tokens of one cell; of a longer text, the first are read
_MOST_TOKENS = 1_000_000  # the commonest; the model file holds each of them
_INSEPARABLE = 0.8  # of the rows with a word have it within one pair, which then speaks for it
_SEARCHED_FOR_PAIRS = 5 * MOST_TRIED  # tokens; rarer ones will hardly be among those tried
_VISIBLE = 0.005  # a smaller share would be printed as 0%
_NAMED = 3  # tokens that describe some rows; more would not fit into a table's cell
_TELLING = 3.0  # standard errors by which some rows must have a token more often than all do


@dataclass(frozen=True)
class Bag(Feature):
    """Its first cell counts its tokens, and is NaN for a gap. The `slots` after that hold those
    of its tokens that the `vocabulary` has."""

    most_expanded: ClassVar[int] = 50  # the commonest tokens; each is a column for a plain distance
    verb: ClassVar[str] = ""  # before its tokens, in a sentence
    has_loose_tokens: ClassVar[bool] = False  # whether one can be added without any other

    vocabulary: tuple[str, ...]  # the commonest first
    slots: int

    def tokens(self, text: pl.Series) -> pl.Series:
        """For each cell, the list of its distinct tokens."""
        raise NotImplementedError

    @property
    def joint(self) -> str:
        """What stands between tokens, where they are written out."""
        return ", "

    @property
    def splitting(self) -> dict[str, object]:
        """How `tokens` splits a cell, for a program."""
        raise NotImplementedError

    def word(self, token: int) -> str:
        """A token as a person reads it."""
        return self.vocabulary[token]

    def learned(self, column: Column) -> Self:
        """With the vocabulary of these cells."""
        text = column.categories
        tokens = each_once(self.tokens, text)
        counts = tokens.explode().drop_nulls().rename("token").value_counts()
        kept = counts.filter(pl.col("count") >= FEWEST_ROWS)
        vocabulary = kept.sort("count", "token", descending=[True, False])["token"][:_MOST_TOKENS]
        known = (slots_of(tokens, vocabulary.to_list(), _MOST_SLOTS) >= 0).sum(axis=1)
        seen = Distribution(text.null_count() / len(text))
        return replace(
            self, vocabulary=tuple(vocabulary), slots=max(int(known.max()), 1), seen=seen
        )

    @property
    def width(self) -> int:
        return 1 + self.slots

    def read(self, table: TableView, column: Column) -> Read:
        return Read(self.cells_of(each_once(self.tokens, column.categories)), {})

    def cells_of(self, tokens: pl.Series) -> Array:
        """Coded, from each row's list of `tokens`."""
        counts = tokens.list.len().cast(pl.Float64).to_numpy()
        return np.column_stack([counts, slots_of(tokens, self.vocabulary, self.slots)])

    def _named(self, cell: Array) -> list[str]:
        return [self.vocabulary[int(token)] for token in cell[1:] if token >= 0]

    def decoded(self, cells: Array) -> Array:
        return np.array([self.joint.join(self._named(cell)) or None for cell in cells], object)

    def shown(self, cell: Array | float) -> str:
        return self.joint.join(self._named(np.asarray(cell))) or "nothing known"

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        # By the count of their tokens, a prototype's few words would be an odd case.
        yield presence(at)
        yield from score_inputs(self, at, evidence)

    def anonymous(self, cells: Array, units: Array | None) -> tuple[Feature, Array]:
        slots = cells[:, 1:].astype(int)
        rows = np.nonzero(slots >= 0)[0]
        owners = rows if units is None else units[rows]
        is_kept = support(slots[slots >= 0], owners, len(self.vocabulary)) >= FEWEST_ROWS
        if not is_kept.any():
            return Unused(self.name), np.full(len(cells), np.nan)
        new_index = np.r_[np.where(is_kept, is_kept.cumsum() - 1, NO_TOKEN), NO_TOKEN]
        kept = replace(self, vocabulary=tuple(compress(self.vocabulary, is_kept)))
        return kept, np.column_stack([cells[:, 0], new_index[slots]])

    @property
    def expansion(self) -> Expansion:
        return _BagExpansion(self)

    @property
    def summary(self) -> Summary:
        return BagSummary(self)

    @property
    def lowering(self) -> Lowering:
        return BagLowering(self)


def _matrix(bag: Bag, cells: Array, is_scaled: bool = False) -> sparse.csr_array:
    """(rows, vocabulary), from coded `cells`."""
    return bag_matrix(cells[:, 1:], len(bag.vocabulary), is_scaled)


def score_inputs(bag: Bag, at: int, evidence: Evidence) -> Iterator[Derived]:
    """What the tokens of the column `at` say of the target, if they say anything."""
    places = evidence.cells_of(at)
    scores = token_scores(_matrix(bag, evidence.X[:, places], is_scaled=True), evidence)
    if scores is not None:
        step = BagSum(places[1:], scores.table, is_scaled=True)
        yield Derived(step, ("words",) * scores.table.shape[1], out_of_fold=scores.out_of_fold)


class _BagExpansion(Expansion):
    """A 0/1 column for each of the commonest tokens."""

    feature: Bag

    @property
    def names(self) -> list[str]:
        return [f"{self.feature.name} has {token}" for token in self.share_names]

    @property
    def share_names(self) -> list[str]:
        return list(self.feature.vocabulary[: self.feature.most_expanded])

    @property
    def is_identity(self) -> bool:
        return False

    def expand(self, cells: Array) -> Array:
        return _matrix(self.feature, cells)[:, : self.feature.most_expanded].toarray()

    def contract(self, expanded: Array) -> Array:
        return np.array([self._coded(np.flatnonzero(row > 0.5)) for row in expanded])

    def _coded(self, tokens: Array) -> Array:
        count = len(tokens) if len(tokens) else np.nan
        held = tokens[: self.feature.slots]
        return np.r_[count, held, np.full(self.feature.slots - len(held), NO_TOKEN)]

    def shares(self, expanded: Array) -> Array:
        return expanded

    def lowered(self, cell: Value) -> list[Value]:
        indicators = np.eye(len(self.feature.vocabulary), len(self.names))
        flags = self.feature.lowering.token_sum(cell, indicators, is_scaled=False)
        return [Value(flags[k], node_of(0)) for k in range(flags.width)]


class BagSummary(Summary):
    feature: Bag

    def readable(self, expanded: Array) -> float | str:
        leading = np.argsort(-expanded, kind="stable")[:_NAMED]
        visible = [token for token in leading if expanded[token] > _VISIBLE]
        named = [f"{self.feature.word(token)} {expanded[token]:.0%}" for token in visible]
        return ", ".join(named) or "nothing common"

    def _telling(self, cells: Array, everyone: Array) -> tuple[Array, Array]:
        """The tokens that these rows have clearly more often than all, and their shares here."""
        counts = _matrix(self.feature, cells).sum(axis=0)
        overall = _matrix(self.feature, everyone).sum(axis=0) / len(everyone)
        expected = overall * len(cells)
        excess = (counts - expected) / np.sqrt(expected * (1 - overall) + 1)
        leading = np.argsort(-excess, kind="stable")[:_NAMED]
        leading = leading[(excess[leading] > _TELLING) & (counts[leading] >= FEWEST_ROWS)]
        return leading, counts[leading] / len(cells)

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        bag = self.feature
        shares = weight @ _matrix(bag, cells) / weight.sum()
        words = bag.joint.join(map(bag.word, self._typical_tokens(shares, cells, everyone)))
        # The case is what its words would be read as.
        tokens = bag.tokens(pl.Series([words or None], dtype=pl.String))
        return bag.cells_of(tokens)[0], shares[: bag.most_expanded]

    def _typical_tokens(self, shares: Array, cells: Array, everyone: Array) -> Array:
        tokens, _ = self._telling(cells, everyone)
        return tokens

    def usual(self, cells: Array, everyone: Array) -> str | None:
        bag = self.feature
        tokens, shares = self._telling(cells, everyone)
        named = [f'"{bag.word(token)}" {share:.0%}' for token, share in zip(tokens, shares)]
        return f"{bag.verb} {', '.join(named)}".strip() if named else None

    def aspects(self, at: int, X: Array, features: Sequence[Feature]) -> Iterator[Aspect]:
        bag = self.feature
        end = len(features) + sum(feature.width - 1 for feature in features[: at + 1])
        slots = slice(end - bag.slots, end)

        def put(rows: Array, token: float) -> None:
            lacking = np.flatnonzero(~(rows[:, slots] == token).any(axis=1))
            if bag.has_loose_tokens:
                rows[lacking, end - 1] = token
                rows[:, at] = np.fmax(rows[:, at], 1)
                return
            # A word seldom acts without its phrase, so the rows get whole texts that have it.
            donors = np.resize(np.flatnonzero((X[:, slots] == token).any(axis=1)), len(lacking))
            rows[lacking, at] = X[donors, at]
            rows[lacking, slots] = X[donors, slots]

        shares = bag_matrix(X[:, slots], len(bag.vocabulary), is_scaled=False).sum(axis=0) / len(X)
        shares[self._parts_of_pairs(shares)] = 0
        if shares.any():
            yield of_choices(bag.verb or "has", shares, put, lambda token: bag.word(int(token)))

    def _parts_of_pairs(self, shares: Array) -> list[int]:
        """The words that hardly occur outside one pair, which then speaks for them."""
        index = {token: k for k, token in enumerate(self.feature.vocabulary[:_SEARCHED_FOR_PAIRS])}
        parts = []
        for pair in (token for token in index if " " in token):
            words = [index[word] for word in pair.split() if word in index]
            parts += [word for word in words if shares[index[pair]] >= _INSEPARABLE * shares[word]]
        return parts


class BagLowering(Lowering):
    feature: Bag

    def cell(self) -> Value:
        return Value(node_of(0), Cell(self.feature.name, "text"))

    def token_sum(self, cell: Value, table: Array, is_scaled: bool) -> Node:
        bag = self.feature
        return Words(
            (bag.name,),
            bag.splitting,
            bag.vocabulary,
            bag.slots,
            table,
            is_scaled,
            operands=(cell.is_gap,),
        )
