"""Clusters, or a map's regions, described by their rows."""

from collections.abc import Sized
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
from ..html.figures import SMALL, Picture
from ..html.page import Card, Cards, Element, Page, Section
from ..html.tables import TableView, number, some_of, table
from . import as_pictures, group_verdicts
from .group_traits import Member, in_words, lineup, side_by_side
from .scoring import bracketed

_LISTED = 60  # groups
_AT_A_GLANCE = 12  # groups
_TRAITS = 3
_CLASSES_NAMED = 4

_SHARES_NAMED = 6  # in the first lines
_LEVEL = 0.05  # of significance
_DRAWN = 12  # groups, with a point for each sample


def _on_stability(index: float) -> str:
    verdict = (
        "stable" if index >= STABLE else "doubtful" if index >= DOUBTFUL else "not to be trusted"
    )
    return f"Stability {index:.2f}: {verdict}."


def _shown(study: Unlabelled) -> list[int]:
    return np.flatnonzero(np.bincount(study.groups) >= study.fewest)[:_LISTED].tolist()


def _selection(study: Unlabelled, shown: Sized) -> str:
    return some_of(len(shown), int(np.count_nonzero(study.sizes)), f"{study.noun}s")


def _colour(study: Unlabelled, j: int) -> str:
    return region_colour(j) if study.noun == "region" else colour(j)


def _leading(study: Unlabelled) -> list[int]:
    """The columns that part the groups most."""
    names, by_contrast = study.data.schema.columns.names, np.argsort(-study.profiles.contrasts)
    place = {name: j for j, name in enumerate(names)}
    return [
        place[name] for name, share in study.relevances.items() if share > 0
    ] or by_contrast.tolist()


def _traits(study: Unlabelled, j: int) -> list[str]:
    is_inside, X = study.groups == j, study.compared.array
    if study.data.is_matrix:
        members = X[is_inside]
        inside = members[:, is_inside].sum() / max(len(members) * (len(members) - 1), 1)
        outside = [] if is_inside.all() else [f"{number(members[:, ~is_inside].mean())} to others"]
        return [f"mean dissimilarity {number(inside)} within it", *outside]
    if traits := study.profiles.traits(j, _TRAITS):
        return list(map(in_words, traits))
    columns, said = study.compared.columns, []
    for column in _leading(study)[:_TRAITS]:  # it lies between the others
        feature, cells = columns.features[column], columns.values_of(X, column)
        said.append(
            f"{feature.name} is as usual: {feature.summary.usual(cells[is_inside], cells) or 'any'}"
        )
    return said


def cards_of(study: Unlabelled, stability: Array | None = None) -> list[Card]:
    sizes, is_hidden, cards = study.sizes, hidden_lines(study.sizes, study.fewest), []
    for j in _shown(study):
        size = f"{counted_as(int(sizes[j]), 'row')} ({sizes[j] / sizes.sum():.1%})."
        size = "Its size is hidden." if is_hidden[j] else size
        details = "" if stability is None else _on_stability(stability[j])
        examples = [study.data.row_name(row) for row in study.typical_rows[j]]
        title = f"{study.noun.title()} {j}"
        cards.append(Card(title, _colour(study, j), _traits(study, j), size, details, examples))
    return cards


def _glance(study: Unlabelled) -> list[Element]:
    data, profiles, shown = study.data, study.profiles, _shown(study)[:_AT_A_GLANCE]
    means = np.where(np.isnan(profiles.means), profiles.overall, profiles.means)[shown]
    titles, selection = [f"{study.noun} {j}" for j in shown], _selection(study, shown)
    if data.canvas:
        weights, overall = profiles.contrasts, profiles.overall
        return [
            *as_pictures.of_cases(data, means, titles, weights, overall, selection),
            *as_pictures.of_rows(data, [study.typical_rows[j][0] for j in shown], titles),
        ]
    if data.positions is not None:
        rows = [study.compared.array[study.groups == j] for j in shown]
        draw = partial(plot.curve_prototypes, data.positions, means, rows, titles, colours=shown)
        caption = f"Each {study.noun}'s mean, over the middle 80% of its rows."
        return [Picture(caption, draw, (10, 3.4), selection=selection)]
    names, is_hidden, members = profiles.columns.names, hidden_lines(study.sizes, study.fewest), []
    for j, title, mean in zip(shown, titles, means):
        size = HIDDEN if is_hidden[j] else f"{study.sizes[j]:,}"
        traits = [names.index(trait.column) for trait in profiles.traits(j, _TRAITS)]
        own = np.flatnonzero(study.groups == j)
        members.append(Member(title, _colour(study, j), size, own, mean, traits))
    return [lineup(study.compared, members, _leading(study), f"a {study.noun}'s mean", selection)]


def _means(study: Unlabelled) -> Section:
    profiles, shown, noun = study.profiles, _shown(study), study.noun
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
    cards, noun = cards_of(study, stability), study.noun
    of_cards = Section(f"The {noun}s", text, [Cards(cards, _selection(study, cards))], True)
    has_means = bool(cards) and not study.data.is_matrix
    sections = [of_cards, *_known_labels(study), *first.sections, *group_verdicts.why(study)]
    lines = list(map(str, cards[:_AT_A_GLANCE]))
    if selection := _selection(study, lines):
        lines.append(f"These are {selection}.")
    return replace(
        first,
        answer=[*first.answer, *_on_samples(study)],
        sections=[*sections, _means(study)] if has_means and not study.data.canvas else sections,
        remarks=study.data.remarks,
        drivers=group_verdicts.drivers(study, _shown(study)),
        glance=[*first.glance, *(_glance(study) if has_means else ())],
        cases=lines,
        doubts=[*group_verdicts.doubts(study), *first.doubts],
        questions=("Are there groups?", "What parts them?", f"What is each {noun} like?"),
    )


def _by_label(study: Unlabelled, label: KnownLabel) -> TableView:
    groups, name, fewest = study.groups[label.rows], label.target.name, study.fewest
    counts = np.zeros((len(study.sizes), len(label.target.classes) or 1), int)
    np.add.at(counts, (groups, label.y if label.has_classes else np.zeros_like(groups)), 1)
    totals = counts.sum(axis=1)
    unlabelled = np.bincount(study.groups, minlength=len(totals)) - totals
    without_size = hidden_lines(study.sizes, fewest)
    without_total = hidden_lines(np.column_stack([totals, unlabelled]), fewest, without_size)
    is_hidden, lines = hidden_lines(counts, fewest, without_total), []
    for j in _shown(study):
        found = list(label.within(study.groups == j, study.units).items())
        said = [f"{key}: {bracketed(score)}" for key, score in found[:_CLASSES_NAMED]]
        if rest := found[_CLASSES_NAMED:]:
            said.append(f"{len(rest)} others: {sum(score.value for _, score in rest):.0%}")
        if is_hidden[j]:
            is_told = label.has_classes and counts[j].max() >= fewest
            said = [f"most often {found[0][0]}; the shares are {HIDDEN}" if is_told else HIDDEN]
        lines.append([j, HIDDEN if without_total[j] else f"{totals[j]:,}", "; ".join(said)])
    head, selections = [study.noun, "rows with a value", name], [_selection(study, lines)]
    return table(f'"{name}", with 95% intervals.', head, lines, None, selections)


def _on_samples(study: Unlabelled) -> list[str]:
    """For the first lines."""
    said = []
    for name, found in study.comparisons.items():
        label = next(label for label in study.known_labels if label.target.name == name)
        significant = np.flatnonzero(found.p_values < _LEVEL)
        clear = [
            f"{study.noun} {j} is {_direction(found, j, label)} (p = {found.p_values[j]:.2g})"
            for j in significant[:_SHARES_NAMED]
        ]
        if rest := len(significant) - len(clear):
            clear.append(f"and {rest} more differ")
        which = "; ".join(clear) or f'no {study.noun}\'s share clearly goes with "{name}"'
        said.append(f'From one "{study.group}" to another, {which}.')
    return said


def _direction(found: Comparison, group: int, label: KnownLabel) -> str:
    """How a group's share goes with the label, by the ranks that the tests use."""
    ranks, name = ranks_of(found.shares[:, group]), label.target.name
    if not label.has_classes:
        rises = np.corrcoef(ranks, ranks_of(found.values))[0, 1] > 0
        return f'{"larger" if rises else "smaller"} at a higher "{name}"'
    highest = max(np.unique(found.values), key=lambda value: ranks[found.values == value].mean())
    return f'largest where "{name}" is {label.target.classes[int(highest)]}'


def _by_sample(study: Unlabelled, label: KnownLabel) -> list[Element]:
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
        for j in _shown(study)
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
            selection=some_of(_DRAWN, len(found.p_values), f"{noun}s"),
        )
        for j in np.sort(np.argsort(found.p_values, kind="stable")[:_DRAWN])
    ]
    is_few = min(members.sum() for members in sets.values()) < study.fewest
    return [
        table(caption, [noun, *sets, "p"], lines, None, [_selection(study, lines)], is_few),
        *points,
    ]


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
    return [Section("Beside the known labels", text, parts, True)] if parts else []
