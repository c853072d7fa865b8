"""Clusters, or a map's regions, described by their rows."""

from functools import partial

import numpy as np
from scipy.stats import rankdata

from .. import plot
from ..engine import Array
from ..plot.style import colour, region_colour
from ..runtime.wording import counted_as
from ..studies.cluster.stability import DOUBTFUL, STABLE
from ..studies.common.known_labels import KnownLabel
from ..studies.common.samples import Comparison
from ..studies.common.unlabelled import Unlabelled
from . import as_pictures
from .page import Card, Cards, Element, Section, TableView, number
from .pictures import SMALL, TALL, Picture
from .profiles import in_words, side_by_side

_LISTED = 60  # groups
_TRAITS = 4
_CLASSES_NAMED = 4

_SHARES_NAMED = 6  # in the first lines
_LEVEL = 0.05  # of significance
_DRAWN = 12  # groups, with a point for each sample


def _on_stability(index: float) -> str:
    verdict = (
        "stable" if index >= STABLE else "doubtful" if index >= DOUBTFUL else "not to be trusted"
    )
    return f"Stability {index:.2f}: {verdict}."


def _shown(study: Unlabelled, fewest: int) -> list[int]:
    return np.flatnonzero(np.bincount(study.groups) >= fewest)[:_LISTED].tolist()


def _traits(study: Unlabelled, j: int) -> list[str]:
    if not study.data.is_matrix:
        return [in_words(trait) for trait in study.profiles.traits(j, _TRAITS)]
    members, is_inside = study.data.coded.array[study.groups == j], study.groups == j
    inside = members[:, is_inside].sum() / max(len(members) * (len(members) - 1), 1)
    outside = (
        [f"{number(members[:, ~is_inside].mean())} to other items"] if not is_inside.all() else []
    )
    return [f"mean dissimilarity {number(inside)} within it", *outside]


def cards_of(study: Unlabelled, fewest: int, stability: Array | None = None) -> list[Card]:
    sizes, cards = study.sizes, []
    for j in _shown(study, fewest):
        line = f"{counted_as(int(sizes[j]), 'row')} ({sizes[j] / sizes.sum():.1%})."
        line += "" if stability is None else f" {_on_stability(stability[j])}"
        traits = _traits(study, j) or ["near the mean in every column"]
        examples = [study.data.row_name(row) for row in study.typical_rows[j]]
        tint = region_colour(j) if study.noun == "region" else colour(j)
        cards.append(
            Card(f"{study.noun.title()} {j}", tint, int(sizes[j]), [line], traits, examples)
        )
    return cards


def described(study: Unlabelled, cards: list[Card], fewest: int) -> list[Element]:
    """The cards, and the means of each group."""
    data, noun, shown = study.data, study.noun, _shown(study, fewest)
    if data.is_matrix:
        return [Cards(cards)]
    profiles, titles = study.profiles, [f"{noun} {j}" for j in shown]
    means = np.where(np.isnan(profiles.means), profiles.overall, profiles.means)
    if data.canvas:
        return [
            *as_pictures.of_cases(data, means[shown], titles, profiles.contrasts, profiles.overall),
            *as_pictures.of_rows(data, [study.typical_rows[j][0] for j in shown], titles),
            Cards(cards),
        ]
    means[profiles.sizes < fewest] = profiles.overall
    some = study.compared[:: len(data.table) // plot.models.MOST_POINTS + 1]
    draw = partial(plot.profiles, means, some, noun=noun)
    if data.positions is not None:
        draw = partial(plot.curves, means, data.positions)
    grids = side_by_side(
        f"The mean of each {noun}'s rows, in your units.",
        profiles.columns,
        profiles.contrasts,
        ["all rows", *titles],
        [profiles.overall, *profiles.means[shown]],
        gaps=[profiles.overall_gaps, *profiles.gaps[shown]],
    )
    picture = Picture("Those means, column by column.", draw, (TALL[0], TALL[1] + 0.8))
    return [Cards(cards), *grids, picture] if len(shown) > 1 else [Cards(cards), *grids]


def _by_label(study: Unlabelled, label: KnownLabel, fewest: int) -> TableView:
    lines, name = [], label.target.name
    for j in _shown(study, fewest):
        if (count := int((study.groups[label.rows] == j).sum())) >= fewest or not count:
            found = list(label.within(study.groups == j, study.units).items())
            named = [
                pair
                for pair in found[:_CLASSES_NAMED]
                if not label.has_classes or pair[1].value * count >= fewest - 0.5
            ]
            said = [f"{key}: {score.alone} ({score.interval})" for key, score in named]
            rest = sum(score.value for _, score in found[len(named) :])
            words = "; ".join([*said, *[f"others: {rest:.0%}"] * (len(named) < len(found))])
            lines.append([j, f"{count:,}", words])
    return TableView(
        f'"{name}", with 95% intervals.', [study.noun, "rows with a value", name], lines
    )


def on_samples(study: Unlabelled) -> list[str]:
    """For the first lines."""
    said = []
    for name, found in study.comparisons.items():
        label = next(label for label in study.known_labels if label.target.name == name)
        clear = [
            f"{study.noun} {j} is {_direction(found, j, label)} (p = {found.p_values[j]:.2g})"
            for j in np.flatnonzero(found.p_values < _LEVEL)[:_SHARES_NAMED]
        ]
        which = "; ".join(clear) or f'no {study.noun}\'s share clearly goes with "{name}"'
        said.append(f'From one "{study.group}" to another, {which}.')
    return said


def _direction(found: Comparison, group: int, label: KnownLabel) -> str:
    """How a group's share goes with the label, by the ranks that the tests use."""
    ranks, name = rankdata(found.shares[:, group]), label.target.name
    if not label.has_classes:
        rises = np.corrcoef(ranks, rankdata(found.values))[0, 1] > 0
        return f'{"larger" if rises else "smaller"} at a higher "{name}"'
    highest = max(np.unique(found.values), key=lambda value: ranks[found.values == value].mean())
    return f'largest where "{name}" is {label.target.classes[int(highest)]}'


def _by_sample(study: Unlabelled, label: KnownLabel, fewest: int) -> list[Element]:
    if not (found := study.comparisons.get(label.target.name)):
        return []
    classes, noun = label.target.classes.tolist(), study.noun
    sets = {c: found.values == k for k, c in enumerate(classes)} or {
        "all": np.isfinite(found.values)
    }
    sets = {f"{name} ({members.sum()})": members for name, members in sets.items() if members.any()}

    def middle(shares: Array) -> str:
        return "{:.1%} ({:.1%} to {:.1%})".format(*np.quantile(shares, [0.5, 0.25, 0.75]))

    lines = [
        [
            j,
            *(middle(found.shares[members, j]) for members in sets.values()),
            f"{found.p_values[j]:.2g}",
        ]
        for j in _shown(study, fewest)
    ]
    caption = (
        f'Each {noun}\'s share of a sample, by "{label.target.name}": the median and the '
        f"quartiles. The p-values are from {found.test} on the samples, with Holm's correction for "
        f"{len(found.p_values)} {noun}s."
    )
    # A point is a sample, which is one person as often as a row is.
    points = [
        Picture(
            f"The share of {noun} {j} in each sample (p = {found.p_values[j]:.2g}).",
            partial(plot.sample_shares, found.shares[:, j], found.values, classes),
            SMALL,
            has_rows=True,
        )
        for j in np.sort(np.argsort(found.p_values, kind="stable")[:_DRAWN])
    ]
    is_few = min(members.sum() for members in sets.values()) < fewest
    return [TableView(caption, [noun, *sets, "p"], lines, has_rows=is_few), *points]


def known_labels(study: Unlabelled, fewest: int) -> list[Section]:
    parts: list[Element] = []
    for label in study.known_labels:
        parts += [*_by_sample(study, label, fewest), _by_label(study, label, fewest)]
    text = f"The labels played no part in finding the {study.noun}s."
    if study.samples:
        count = len(study.samples.names)
        text += (
            f" The intervals rest on the {count:,} samples, and not on their rows. samples.csv "
            "has their shares."
        )
    return [Section("Beside the known labels", text, parts)] if parts else []
