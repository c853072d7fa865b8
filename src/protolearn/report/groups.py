"""Clusters, or a map's regions, described by their rows."""

from functools import partial

import numpy as np

from .. import plot
from ..cluster.choice import Choice
from ..engine import Array
from ..plot.style import colour
from ..runtime.privacy import FEWEST_ROWS
from ..runtime.wording import counted_as
from ..studies.common.unlabelled import Unlabelled
from .page import Card, Cards, Element, Section, TableView
from .pictures import SMALL, TALL, Picture
from .profiles import in_words, side_by_side

_LISTED = 60  # groups
_TRAITS = 4
_CLASSES_NAMED = 4
# Hennig's (2007) reading of the mean Jaccard index.
_STABLE, _DOUBTFUL = 0.75, 0.6


def _on_stability(index: float) -> str:
    verdict = (
        "stable" if index >= _STABLE else "doubtful" if index >= _DOUBTFUL else "not to be trusted"
    )
    return f"Stability {index:.2f}: {verdict}."


def described(study: Unlabelled, noun: str, stability: Array | None = None) -> list[Element]:
    """A card for each group, and their means side by side."""
    profiles, sizes, data = study.profiles, study.sizes, study.data
    shown, cards = np.flatnonzero(sizes)[:_LISTED].tolist(), []
    for j in shown:
        lines = [f"{counted_as(int(sizes[j]), 'row')} ({sizes[j] / sizes.sum():.1%})."]
        lines[0] += "" if stability is None else f" {_on_stability(stability[j])}"
        traits = [in_words(trait) for trait in profiles.traits(j, _TRAITS)]
        examples = [data.row_name(row) for row in study.typical_rows[j]]
        title = f"{noun.title()} {j}"
        cards.append(
            Card(
                title,
                colour(j),
                int(sizes[j]),
                lines,
                traits or ["near the mean in every column"],
                examples,
            )
        )
    has_rows = bool(profiles.sizes[shown].min() < FEWEST_ROWS)
    means = np.where(np.isnan(profiles.means), profiles.overall, profiles.means)
    some = data.coded[:: len(data.table) // plot.models.MOST_POINTS + 1]
    draw = partial(plot.profiles, means, some, noun=noun)
    if data.positions is not None:
        draw = partial(plot.curves, means, data.positions)
    grids = side_by_side(
        f"The mean of each {noun}'s rows, in your units.",
        profiles.columns,
        profiles.contrasts,
        ["all rows", *(f"{noun} {j}" for j in shown)],
        [profiles.overall, *profiles.means[shown]],
        has_rows,
    )
    picture = Picture("Those means, column by column.", draw, TALL, has_rows=has_rows)
    return [Cards(cards), *grids, picture] if len(shown) > 1 else [Cards(cards), *grids]


def known_labels(study: Unlabelled, noun: str) -> list[Section]:
    grids = []
    for outcome in study.known_labels:
        lines = []
        for j in np.flatnonzero(study.sizes)[:_LISTED].tolist():
            found = list(outcome.within(study.groups == j).items())[:_CLASSES_NAMED]
            words = "; ".join(f"{key}: {score.alone} ({score.interval})" for key, score in found)
            lines.append([j, f"{(study.groups[outcome.rows] == j).sum():,}", words])
        name = outcome.target.name
        grids.append(
            TableView(f'"{name}", with 95% intervals.', [noun, "rows with a value", name], lines)
        )
    text = f"The labels played no part in finding the {noun}s."
    return [Section("Beside the known labels", text, grids)] if grids else []


def why(choice: Choice | None) -> list[Section]:
    if choice is None:
        return []
    text = (
        f"{choice.reason} k-means was tried with each number of groups, on up to 5,000 rows. In a "
        "table of numbers, the gap statistic says whether there are groups at all, and the "
        "silhouette picks among the numbers that pass; with categories, BIC decides."
    )
    parts = [
        Picture("", partial(plot.choice, choice, key), SMALL, name)
        for key, name in plot.clusters.MEASURES.items()
    ]
    return [Section("Why this number", text, parts, True)]
