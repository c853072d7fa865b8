"""Clusters, or a map's regions, described by their rows."""

from collections.abc import Mapping, Sized
from dataclasses import replace
from functools import partial

import numpy as np

from ... import plot
from ...engine import Array
from ...engine.ranks import ranks_of
from ...plot.style import colour, region_colour
from ...runtime.privacy import HIDDEN, hidden_lines
from ...runtime.wording import counted_as
from ...studies.cluster.stability import DOUBTFUL, STABLE
from ...studies.data.known_labels import KnownLabel
from ...studies.data.sample_shares import Comparison
from ...studies.unlabelled import Unlabelled
from ...targets.scores import Score
from ..html.figures import BANNER, SMALL, Picture
from ..html.page import Card, Cards, Element, Page, Section
from ..html.tables import TableView, number, some_of, table
from . import as_pictures, group_verdicts
from .group_traits import Member, in_words, lineup, side_by_side
from .scoring import bracketed

_LISTED = 60  # groups; more cards would only make the page heavy
_AT_A_GLANCE = 12  # groups, which fit on the first screen
_TRAITS = 3  # on a card, few enough to remember
_CLASSES_NAMED = 4  # for a group; the others are summed, to keep its cell short
_SHARES_NAMED = 6  # groups that differ between samples, to keep that sentence readable
_LEVEL = 0.05  # the customary level of significance
_DRAWN = 12  # groups with a point for each sample; each figure takes time to draw


def _on_stability(index: float) -> str:
    if index >= STABLE:
        verdict = "stable"
    elif index >= DOUBTFUL:
        verdict = "doubtful"
    else:
        verdict = "not to be trusted"
    return f"Stability {index:.2f}: {verdict}."


def _shown(study: Unlabelled) -> list[int]:
    return np.flatnonzero(np.bincount(study.groups) >= study.fewest)[:_LISTED].tolist()


def _selection(study: Unlabelled, shown: Sized) -> str:
    return some_of(len(shown), int(np.count_nonzero(study.sizes)), f"{study.noun}s")


def _colour(study: Unlabelled, j: int) -> str:
    return region_colour(j) if study.noun == "region" else colour(j)


def _leading(study: Unlabelled) -> list[int]:
    """The columns that part the groups most."""
    place = {name: j for j, name in enumerate(study.data.schema.columns.names)}
    relevant = [place[name] for name, share in study.relevances.items() if share > 0]
    if relevant:
        return relevant
    return np.argsort(-study.profiles.contrasts).tolist()


def _dissimilarities(matrix: Array, is_inside: Array) -> list[str]:
    members = matrix[is_inside]
    pairs = max(len(members) * (len(members) - 1), 1)
    said = [f"mean dissimilarity {number(members[:, is_inside].sum() / pairs)} within it"]
    if not is_inside.all():
        said.append(f"{number(members[:, ~is_inside].mean())} to others")
    return said


def _traits(study: Unlabelled, j: int) -> list[str]:
    is_inside = study.groups == j
    X = study.compared.array
    if study.data.is_matrix:
        return _dissimilarities(X, is_inside)
    if traits := study.profiles.traits(j, _TRAITS):
        return [in_words(trait) for trait in traits]
    columns = study.compared.columns
    said = []
    for column in _leading(study)[:_TRAITS]:  # it lies between the others
        feature = columns.features[column]
        cells = columns.values_of(X, column)
        usual = feature.summary.usual(cells[is_inside], cells) or "any"
        said.append(f"{feature.name} is as usual: {usual}")
    return said


def _cards(study: Unlabelled, stability: Array | None) -> list[Card]:
    sizes = study.sizes
    is_hidden = hidden_lines(sizes, study.fewest)
    cards = []
    for j in _shown(study):
        if is_hidden[j]:
            size = "Its size is hidden."
        else:
            size = f"{counted_as(int(sizes[j]), 'row')} ({sizes[j] / sizes.sum():.1%})."
        card = Card(
            title=f"{study.noun.title()} {j}",
            colour=_colour(study, j),
            traits=_traits(study, j),
            size=size,
            details="" if stability is None else _on_stability(stability[j]),
            examples=[study.data.row_name(row) for row in study.typical_rows[j]],
        )
        cards.append(card)
    return cards


def _glance(study: Unlabelled) -> list[Element]:
    data = study.data
    profiles = study.profiles
    shown = _shown(study)[:_AT_A_GLANCE]
    means = np.where(np.isnan(profiles.means), profiles.overall, profiles.means)[shown]
    titles = [f"{study.noun} {j}" for j in shown]
    selection = _selection(study, shown)
    if data.canvas:
        weights = profiles.contrasts
        return [
            *as_pictures.of_cases(data, means, titles, weights, profiles.overall, selection),
            *as_pictures.of_rows(data, [study.typical_rows[j][0] for j in shown], titles),
        ]
    if data.positions is not None:
        rows = [study.compared.array[study.groups == j] for j in shown]
        draw = partial(plot.curve_prototypes, data.positions, means, rows, titles, colours=shown)
        caption = f"Each {study.noun}'s mean, over the middle 80% of its rows."
        return [Picture(caption, draw, BANNER, selection=selection)]
    names = profiles.columns.names
    is_hidden = hidden_lines(study.sizes, study.fewest)
    members = [
        Member(
            name=title,
            colour=_colour(study, j),
            size=HIDDEN if is_hidden[j] else f"{study.sizes[j]:,}",
            rows=np.flatnonzero(study.groups == j),
            vector=mean,
            traits=[names.index(trait.column) for trait in profiles.traits(j, _TRAITS)],
        )
        for j, title, mean in zip(shown, titles, means)
    ]
    return [lineup(study.compared, members, _leading(study), f"a {study.noun}'s mean", selection)]


def _means(study: Unlabelled) -> Section:
    profiles = study.profiles
    shown = _shown(study)
    noun = study.noun
    caption = f"The mean of each {noun}'s rows, in your units."
    if study.is_anonymous:
        caption = "Means of values that were first averaged, so they can differ from the rows' own."
    grid = side_by_side(
        caption,
        profiles.columns,
        profiles.contrasts,
        ["all rows", *(f"{noun} {j}" for j in shown)],
        [profiles.overall, *profiles.means[shown]],
        gaps=[profiles.overall_gaps, *profiles.gaps[shown]],
    )
    return Section(f"The {noun}s in full", _selection(study, shown), [grid])


def page(study: Unlabelled, first: Page, text: str, stability: Array | None = None) -> Page:
    """The `first` draft of a page, with all that tells of the groups."""
    noun = study.noun
    cards = _cards(study, stability)
    of_cards = Section(f"The {noun}s", text, [Cards(cards, _selection(study, cards))], is_open=True)
    sections = [of_cards, *_known_labels(study), *first.sections, *group_verdicts.why(study)]
    glance = list(first.glance)
    if cards and not study.data.is_matrix:
        glance += _glance(study)
        if not study.data.canvas:
            sections.append(_means(study))
    lines = list(map(str, cards[:_AT_A_GLANCE]))
    if selection := _selection(study, lines):
        lines.append(f"These are {selection}.")
    return replace(
        first,
        answer=[*first.answer, *_on_samples(study)],
        sections=sections,
        remarks=study.data.remarks,
        drivers=group_verdicts.drivers(study, _shown(study)),
        glance=glance,
        cases=lines,
        doubts=[*group_verdicts.doubts(study), *first.doubts],
        questions=("Are there groups?", "What parts them?", f"What is each {noun} like?"),
    )


def _label_counts(study: Unlabelled, label: KnownLabel) -> Array:
    """(groups, classes) counts of the rows with a value. A number counts as one class."""
    groups = study.groups[label.rows]
    classes = label.y if label.has_classes else np.zeros_like(groups)
    counts = np.zeros((len(study.sizes), max(len(label.target.classes), 1)), int)
    np.add.at(counts, (groups, classes), 1)
    return counts


def _on_shares(scores: Mapping[str, Score]) -> str:
    said = [f"{key}: {bracketed(score)}" for key, score in scores.items()][:_CLASSES_NAMED]
    if rest := list(scores.values())[_CLASSES_NAMED:]:
        said.append(f"{len(rest)} others: {sum(score.value for score in rest):.0%}")
    return "; ".join(said)


def _by_label(study: Unlabelled, label: KnownLabel) -> TableView:
    fewest = study.fewest
    counts = _label_counts(study, label)
    totals = counts.sum(axis=1)
    unlabelled = np.bincount(study.groups, minlength=len(totals)) - totals
    without_size = hidden_lines(study.sizes, fewest)
    without_total = hidden_lines(np.column_stack([totals, unlabelled]), fewest, without_size)
    is_hidden = hidden_lines(counts, fewest, without_total)
    lines = []
    for j in _shown(study):
        scores = label.within(study.groups == j, study.units)
        if not is_hidden[j]:
            said = _on_shares(scores)
        elif label.has_classes and counts[j].max() >= fewest:
            commonest = next(iter(scores))
            said = f"most often {commonest}; the shares are {HIDDEN}"
        else:
            said = HIDDEN
        lines.append([j, HIDDEN if without_total[j] else f"{totals[j]:,}", said])
    name = label.target.name
    head = [study.noun, "rows with a value", name]
    selections = [_selection(study, lines)]
    return table(f'"{name}", with 95% intervals.', head, lines, selections=selections)


def _on_samples(study: Unlabelled) -> list[str]:
    """For the first lines."""
    said = []
    for name, comparison in study.comparisons.items():
        label = next(label for label in study.known_labels if label.target.name == name)
        significant = np.flatnonzero(comparison.p_values < _LEVEL)
        clear = []
        for j in significant[:_SHARES_NAMED]:
            direction = _direction(comparison, j, label)
            clear.append(f"{study.noun} {j} is {direction} (p = {comparison.p_values[j]:.2g})")
        if len(significant) > _SHARES_NAMED:
            clear.append(f"and {len(significant) - _SHARES_NAMED} more differ")
        which = "; ".join(clear) or f'no {study.noun}\'s share clearly goes with "{name}"'
        said.append(f'From one "{study.group}" to another, {which}.')
    return said


def _direction(comparison: Comparison, group: int, label: KnownLabel) -> str:
    """How a group's share goes with the label, by the ranks that the tests use."""
    ranks = ranks_of(comparison.shares[:, group])
    name = label.target.name
    if not label.has_classes:
        rises = np.corrcoef(ranks, ranks_of(comparison.values))[0, 1] > 0
        return f'{"larger" if rises else "smaller"} at a higher "{name}"'
    highest = max(
        np.unique(comparison.values), key=lambda value: ranks[comparison.values == value].mean()
    )
    return f'largest where "{name}" is {label.target.classes[int(highest)]}'


def _by_sample(study: Unlabelled, label: KnownLabel) -> list[Element]:
    comparison = study.comparisons.get(label.target.name)
    if not comparison:
        return []
    classes = label.target.classes.tolist()
    noun = study.noun
    if classes:
        sets = {name: comparison.values == k for k, name in enumerate(classes)}
    else:
        sets = {"all": np.isfinite(comparison.values)}
    sets = {f"{name} ({members.sum()})": members for name, members in sets.items() if members.any()}

    def middle(shares: Array) -> str:
        return "{:.1%} ({:.1%} to {:.1%})".format(*np.quantile(shares, [0.5, 0.25, 0.75]))

    lines = [
        [
            j,
            *(middle(comparison.shares[members, j]) for members in sets.values()),
            f"{comparison.p_values[j]:.2g}",
        ]
        for j in _shown(study)
    ]
    caption = (
        f'Each {noun}\'s share of a sample, by "{label.target.name}": the median and the '
        f"quartiles. The p-values are from {comparison.test} on the samples, with Holm's "
        f"correction for {len(comparison.p_values)} {noun}s."
    )
    # A point is a sample, which is one person as often as a row is.
    points = [
        Picture(
            f"The share of {noun} {j} in each sample (p = {comparison.p_values[j]:.2g}).",
            partial(plot.sample_shares, comparison.shares[:, j], comparison.values, classes),
            SMALL,
            has_rows=True,
            selection=some_of(_DRAWN, len(comparison.p_values), f"{noun}s"),
        )
        for j in np.sort(np.argsort(comparison.p_values, kind="stable")[:_DRAWN])
    ]
    is_few = min(members.sum() for members in sets.values()) < study.fewest
    selections = [_selection(study, lines)]
    grid = table(caption, [noun, *sets, "p"], lines, selections=selections, has_rows=is_few)
    return [grid, *points]


def _known_labels(study: Unlabelled) -> list[Section]:
    parts: list[Element] = []
    for label in study.known_labels:
        parts += [_by_label(study, label), *_by_sample(study, label)]
    text = f"The labels played no part in finding the {study.noun}s."
    if study.samples:
        count = len(study.samples.names)
        text += (
            f" The intervals rest on the {count:,} samples, and not on their rows. samples.csv "
            "has their shares."
        )
    return [Section("Beside the known labels", text, parts, is_open=True)] if parts else []
