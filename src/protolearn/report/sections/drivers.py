"""How much each column matters to a model, and how it acts."""

from functools import partial

import numpy as np

from ... import plot
from ...engine import Array
from ...fitting.contracts import Relevances, classes_of, offers
from ...insight import Effect
from ...insight.standings import Standing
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

_DRIVERS = 3  # on the first screen
_LISTED = 8  # relevances
_STEADY = 0.7  # of an effect's size must lie between its ends, to be called a rise or a fall


def _value(effect: Effect, at: int | np.integer) -> str:
    return (effect.aspect.written or rounded)(effect.values[at])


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


def _direction(served: Served, effect: Effect) -> str:
    """In a sentence."""
    classes, answers = classes_of(served.model), effect.answers
    part = f" ({effect.aspect.name})" if effect.aspect.name and effect.feature.width == 1 else ""
    name, rises = f'"{effect.feature.name}"{part}', answers[-1] - answers[0]
    is_straight = effect.aspect.is_scale and not effect.feature.has_cycles
    is_steady = is_straight and np.abs(rises).max() >= _STEADY * effect.size > 0
    if is_steady and len(classes) > 2:
        high, low = classes[rises.argmax()], classes[rises.argmin()]
        return f'A higher {name} speaks for "{high}", and a lower one for "{low}".'
    output = max(_outputs(served, effect), key=lambda c: np.ptp(answers[:, c]))
    course, written = answers[:, output], "{:.0%}".format if classes else rounded
    target = _answer_name(served)
    answer = f'The chance of "{classes[output]}"' if classes else f"The predicted {target}"
    if is_steady:
        first, last = (f"{written(course[at])} at {_value(effect, at)}" for at in (0, -1))
        way = "rises" if rises[output] > 0 else "falls"
        return f"{answer} {way} with {name}, from {first} to {last}."
    verb, quote = ("has", '"') if effect.feature.width > 1 else ("is", "")
    # Among many levels or words, a rare one is at an end by chance.
    telling = (course - effect.average[output]) * (np.sqrt(effect.sample) if effect.left_out else 1)
    most = "" if effect.left_out else "est"
    high, low = (
        f"{verb} {quote}{_value(effect, at)}{quote} ({written(course[at])})"
        for at in (telling.argmax(), telling.argmin())
    )
    if high == low:
        return f"{answer} moves from {written(effect.average[output])} where {name} {high}."
    return f"{answer} is high{most} where {name} {high}, and low{most} where it {low}."


def drivers(served: Served) -> list[str]:
    """The columns, or the ranges of a curve, that matter most; and which way each acts."""
    study, said = served.study, dict[str, float]()
    if study.data.canvas:
        return ["Some parts of the picture count more; “How the columns act” draws which."]
    stand_ins = {relevance.columns[0]: relevance for relevance in study.relevances}
    for column, (effect, *_) in served.leading_effects.items():
        line, relevance = _direction(served, effect), stand_ins.get(column)
        if relevance and relevance.names[1:]:
            line += f" It is closely tied to {listed(relevance.names[1:], 2)}."
        said[line] = relevance.share.value if relevance else served.weights[column]
    for stretch in served.stretches[:_DRIVERS]:
        lean = _lean(served, stretch)
        read = f" ({stretch.preparation})" if stretch.preparation else ""
        line = f"Where the curve{read} is high at {stretch.name}, the model leans to {lean}."
        said[line] = stretch.share
    return sorted(said, key=lambda line: -said[line])[:_DRIVERS]


def _relevances(served: Served) -> list[Element]:
    study, model = served.study, served.model
    if study.data.canvas:
        return as_pictures.of_relevances(study.data, model)
    if (positions := study.data.positions) is not None:
        folds = [fold.relevances_ for fold in study.fold_models]
        draw = partial(plot.relevances, model, study.data.features, folds, positions)
        shares = [[stretch.name, f"{stretch.share:.0%}"] for stretch in served.stretches]
        return [
            Picture("Relevances, with their range over the validation.", draw, (4.6, 3)),
            table("By range.", ["range", "relevance"], shares, (_LISTED, "ranges")),
        ]
    top, lines = max(relevance.share.high for relevance in study.relevances), list[list[object]]()
    for relevance in study.relevances:
        share, (name, *others) = relevance.share, relevance.names
        span = share.low / top, share.high / top
        mark = Mark(Standing(scoring.bracketed(share), share.value / top, span))
        lines.append(
            [f"{name} (with {listed(others, 2)})".replace('"', "") if others else name, mark]
        )
    caption = "With 95% intervals. Columns that stand in for one another count as one."
    return [table(caption, ["column", "relevance"], lines, (_LISTED, "columns"))]


def _few_columns(served: Served) -> list[Element]:
    if not (chosen := served.study.columns_chosen):
        return []
    by_count = served.study.scores_of(Purpose.FEW_COLUMNS)
    scores: dict[tuple[str, ...], Scores] = {(count,): own for count, own in by_count.items()}
    folds, final = len(served.study.fold_models), served.model.used_columns_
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
    classes, outputs = classes_of(served.model), _outputs(served, effect)
    drawn = np.vstack([effect.low, effect.high, effect.answers, effect.average])[:, outputs]
    place = partial(np.interp, xp=[drawn.min(), drawn.max()], fp=[0, 1])
    written, lines = "{:.0%}".format if classes else rounded, list[list[object]]()
    for at in np.argsort(-effect.answers[:, outputs[0]], kind="stable"):
        share = f"{effect.sample[at]:.0%}" if effect.sample[at] >= 0.01 else "<1%"
        lines.append([_value(effect, at) + (f" ({share})" if served.fewest == 1 else "")])
        for c in outputs:
            value, low, high = (part[at, c] for part in (effect.answers, effect.low, effect.high))
            usual = place(effect.average[c]), place(effect.average[c])
            standing = Standing(written(value), place(value), (place(low), place(high)), usual)
            lines[-1].append(Mark(standing, colour(c)))
    name = ": ".join(filter(None, [effect.feature.name, effect.aspect.name]))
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
    target, positive = _answer_name(served), served.study.held.positive
    draw = partial(drawn_effect, effect, served.model, target=target, positive=positive)
    size = (4.3, 2.8) if len(classes_of(served.model)) > 2 else SMALL  # with room for a legend
    return Picture("", draw, size, f"How {effect.feature.name} acts {effect.aspect.name}".strip())


def columns(served: Served) -> Section:
    effects, text, parts = served.leading_effects, "", _few_columns(served)
    if offers(served.model, Relevances):
        text = "A column's relevance is its share in the model's answers, whatever its unit. "
        parts = [*_relevances(served), *parts]
    if effects:
        selection = some_of(len(effects), len(served.X.columns), "columns") or "each column"
        text += (
            f"For {selection}, a figure shows the mean answer if all rows had a value, with its "
            "range over the validation. Grey, or the share in brackets, is where the rows lie."
        )
    figures = [_shown(served, effect) for found in effects.values() for effect in found]
    return Section("How the columns act", text, [*parts, *figures], True)
