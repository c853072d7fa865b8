"""How much each column matters to a model, and how it acts."""

from functools import partial

import numpy as np

from ... import plot
from ...engine import Array
from ...fitting.contracts import Relevances, classes_of, offers
from ...insight import Effect
from ...insight.positions_in_column import Standing
from ...plot.effect_curves import classes_moved, drawn_effect
from ...plot.style import colour
from ...runtime.wording import listed, rounded
from ...studies.fit.served import Served, Stretch
from ...studies.fit.variants import Purpose
from ...targets.scores import Scores
from ..html.figures import SMALL, Picture
from ..html.page import Element, Section
from ..html.tables import Mark, TableView, some_of, table
from ..targets.registry import parts_of
from . import as_pictures, scoring

_DRIVERS = 3  # sentences, which fit on the first screen
_LISTED = 8  # relevances, few enough to take in at a glance
_STAND_INS = 2  # that are named beside a column, to keep its line short
_WITH_LEGEND = 4.3, 2.8  # inches, for an effect on more than two classes
_STEADY = 0.7  # of an effect's size must lie between its ends, to be called a rise or a fall


def _value(effect: Effect, at: int | np.integer) -> str:
    written = effect.aspect.written or rounded
    return written(effect.values[at])


def _written(served: Served, answer: float) -> str:
    return f"{answer:.0%}" if classes_of(served.model) else rounded(answer)


def _outputs(served: Served, effect: Effect) -> Array:
    """The classes, or the one number, that the `effect` is shown for."""
    return classes_moved(effect, served.model, served.study.held.positive)


def _answer_name(served: Served) -> str:
    return parts_of(served.study.roles.target).answer_name


def _lean(served: Served, stretch: Stretch) -> str:
    if stretch.label is not None:
        return f'"{stretch.label}"'
    side = "higher" if stretch.is_higher else "lower"
    return f"a {side} {_answer_name(served)}"


def _is_steady(effect: Effect) -> bool:
    """Whether it can be called a rise or a fall."""
    if not effect.aspect.is_scale or effect.feature.has_cycles:
        return False
    rises = effect.answers[-1] - effect.answers[0]
    return effect.size > 0 and np.abs(rises).max() >= _STEADY * effect.size


def _extremes(served: Served, effect: Effect, output: int, name: str) -> str:
    """Where an answer that neither rises nor falls is high and low, as the end of a sentence."""
    course = effect.answers[:, output]

    def where(at: np.integer) -> str:
        value = _value(effect, at)
        cell = f'has "{value}"' if effect.feature.width > 1 else f"is {value}"
        return f"{cell} ({_written(served, course[at])})"

    telling = course - effect.average[output]
    if effect.left_out:  # among many levels or words, a rare one is at an end by chance
        telling = telling * np.sqrt(effect.sample)
    high, low = where(telling.argmax()), where(telling.argmin())
    if high == low:
        return f"moves from {_written(served, effect.average[output])} where {name} {high}"
    if effect.left_out:
        return f"is high where {name} {high}, and low where it {low}"
    return f"is highest where {name} {high}, and lowest where it {low}"


def _direction(served: Served, effect: Effect) -> str:
    """In a sentence."""
    classes = classes_of(served.model)
    answers = effect.answers
    rises = answers[-1] - answers[0]
    name = f'"{effect.feature.name}"'
    if effect.aspect.name and effect.feature.width == 1:
        name += f" ({effect.aspect.name})"
    is_steady = _is_steady(effect)
    if is_steady and len(classes) > 2:
        high, low = classes[rises.argmax()], classes[rises.argmin()]
        return f'A higher {name} speaks for "{high}", and a lower one for "{low}".'

    output = max(_outputs(served, effect), key=lambda c: np.ptp(answers[:, c]))
    if classes:
        answer = f'The chance of "{classes[output]}"'
    else:
        answer = f"The predicted {_answer_name(served)}"
    if not is_steady:
        return f"{answer} {_extremes(served, effect, output, name)}."
    first = f"{_written(served, answers[0, output])} at {_value(effect, 0)}"
    last = f"{_written(served, answers[-1, output])} at {_value(effect, -1)}"
    way = "rises" if rises[output] > 0 else "falls"
    return f"{answer} {way} with {name}, from {first} to {last}."


def drivers(served: Served) -> list[str]:
    """The columns, or the ranges of a curve, that matter most; and which way each acts."""
    study = served.study
    if study.data.canvas:
        return ["Some parts of the picture count more; “How the columns act” draws which."]
    stand_ins = {relevance.columns[0]: relevance for relevance in study.relevances}
    shares: dict[str, float] = {}  # by the sentence
    for column, effects in served.leading_effects.items():
        line = _direction(served, effects[0])
        relevance = stand_ins.get(column)
        if relevance and relevance.names[1:]:
            line += f" It is closely tied to {listed(relevance.names[1:], _STAND_INS)}."
        shares[line] = relevance.share.value if relevance else served.weights[column]
    for stretch in served.stretches[:_DRIVERS]:
        lean = _lean(served, stretch)
        read = f" ({stretch.preparation})" if stretch.preparation else ""
        line = f"Where the curve{read} is high at {stretch.name}, the model leans to {lean}."
        shares[line] = stretch.share
    return sorted(shares, key=lambda line: -shares[line])[:_DRIVERS]


def _relevances(served: Served) -> list[Element]:
    study = served.study
    model = served.model
    if study.data.canvas:
        return as_pictures.of_relevances(study.data, model)
    positions = study.data.positions
    if positions is not None:
        folds = [fold.relevances_ for fold in study.fold_models]
        draw = partial(plot.relevances, model, study.data.features, folds, positions)
        shares = [[stretch.name, f"{stretch.share:.0%}"] for stretch in served.stretches]
        return [
            Picture("Relevances, with their range over the validation.", draw, size=(4.6, 3)),
            table("By range.", ["range", "relevance"], shares, (_LISTED, "ranges")),
        ]
    top = max(relevance.share.high for relevance in study.relevances)
    lines: list[list[object]] = []
    for relevance in study.relevances:
        name, *others = relevance.names
        if others:
            name = f"{name} (with {listed(others, _STAND_INS)})".replace('"', "")
        share = relevance.share
        span = share.low / top, share.high / top
        lines.append([name, Mark(Standing(scoring.bracketed(share), share.value / top, span))])
    caption = "With 95% intervals. Columns that stand in for one another count as one."
    return [table(caption, ["column", "relevance"], lines, (_LISTED, "columns"))]


def _few_columns(served: Served) -> list[Element]:
    chosen = served.study.columns_chosen
    if not chosen:
        return []
    by_count = served.study.scores_of(Purpose.FEW_COLUMNS)
    scores: dict[tuple[str, ...], Scores] = {(count,): own for count, own in by_count.items()}
    folds = len(served.study.fold_models)
    final = served.model.used_columns_
    lines = [
        [name, f"{chosen.get(name, 0)} of {folds}", "yes" if name in final else "no"]
        for name in dict.fromkeys([*chosen, *final])
    ]
    return [
        scoring.scores_grid(
            served.study.held.target, "With fewer columns.", ["columns"], scores, served.fewest
        ),
        table("How often each column was chosen.", ["column", "folds", "finally"], lines),
    ]


def _of_choices(served: Served, effect: Effect) -> TableView:
    """A line for each level or word, with the average answer in grey."""
    classes = classes_of(served.model)
    outputs = _outputs(served, effect)
    drawn = np.vstack([effect.low, effect.high, effect.answers, effect.average])[:, outputs]
    place = partial(np.interp, xp=[drawn.min(), drawn.max()], fp=[0, 1])

    def mark(at: int, output: int) -> Mark:
        answer = effect.answers[at, output]
        span = place(effect.low[at, output]), place(effect.high[at, output])
        average = place(effect.average[output])
        standing = Standing(_written(served, answer), place(answer), span, (average, average))
        return Mark(standing, colour(output))

    lines: list[list[object]] = []
    for at in np.argsort(-effect.answers[:, outputs[0]], kind="stable"):
        choice = _value(effect, at)
        if served.fewest == 1:
            share = f"{effect.sample[at]:.0%}" if effect.sample[at] >= 0.01 else "<1%"
            choice += f" ({share})"
        lines.append([choice, *(mark(at, output) for output in outputs)])
    name = ": ".join(part for part in (effect.feature.name, effect.aspect.name) if part)
    target = _answer_name(served)
    head = [name, *(f"chance of {classes[c]}" if classes else target for c in outputs)]
    things = "words" if effect.feature.width > 1 else "levels"
    selections = [some_of(len(lines), len(lines) + effect.left_out, things)]
    if len(classes) > 2:
        selections.append(some_of(len(outputs), len(classes), "classes"))
    return table("", head, lines, selections=selections)


def _shown(served: Served, effect: Effect) -> Element:
    if not effect.aspect.is_scale:
        return _of_choices(served, effect)
    draw = partial(
        drawn_effect,
        effect,
        served.model,
        target=_answer_name(served),
        positive=served.study.held.positive,
    )
    size = _WITH_LEGEND if len(classes_of(served.model)) > 2 else SMALL
    name = f"How {effect.feature.name} acts {effect.aspect.name}".strip()
    return Picture("", draw, size, name=name)


def columns(served: Served) -> Section:
    effects = served.leading_effects
    text = ""
    parts = _few_columns(served)
    if offers(served.model, Relevances):
        text = "A column's relevance is its share in the model's answers, whatever its unit. "
        parts = [*_relevances(served), *parts]
    if effects:
        selection = some_of(len(effects), len(served.X.columns), "columns") or "each column"
        text += (
            f"For {selection}, a figure shows the mean answer if all rows had a value, with its "
            "range over the validation. Grey, or the share in brackets, is where the rows lie."
        )
    figures = [_shown(served, effect) for of_column in effects.values() for effect in of_column]
    return Section("How the columns act", text, [*parts, *figures], is_open=True)
