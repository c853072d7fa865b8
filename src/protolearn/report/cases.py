"""The typical cases of a model, and how each column acts."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from sklearn.base import BaseEstimator

from .. import plot
from ..auto.base import DefaultModel
from ..classify.neighbours import KNeighborsClassifier
from ..columns.coded import Coded
from ..engine import Array
from ..fitting.contracts import LabelledPrototypes, Relevances, offers
from ..insight import Profiles
from ..plot.style import colour
from ..runtime.privacy import FEWEST_ROWS
from ..runtime.wording import counted_as
from ..studies import FitStudy
from ..studies.fit.alternatives import FEW_PROTOTYPES, size_of
from . import scoring
from .page import Card, Cards, Element, Section, TableView, number
from .pictures import SMALL, TALL, Picture
from .profiles import in_words, side_by_side

_CELLS = 2**23  # of the rows that are described
_CARDS = 16
_TYPICAL = 0.02  # a card needs this share of the rows that its class's busiest prototype serves
_TRAITS = 4
_EXAMPLES = 2
_EFFECTS = 9
_RELEVANT = 0.01  # the share from which a column gets a figure


@dataclass(frozen=True)
class Served:
    """Labelled rows of a study, with the prototype that serves each."""

    study: FitStudy
    rows: Array
    y: Array
    X: Coded

    @classmethod
    def of(cls, study: FitStudy) -> "Served":
        data, target = study.data, study.roles.target
        rows, y = target.known(study.roles.values(data.table))
        step = len(rows) * len(data.schema.features) // _CELLS + 1
        return cls(study, rows[::step], y[::step], data.coded[rows[::step]])

    @property
    def model(self) -> BaseEstimator:
        return self.study.model.estimator

    @cached_property
    def nearest(self) -> Array:
        return self.model.nearest_prototype(self.X)

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles.of(self.X, self.nearest, len(self.model.prototypes_))

    @cached_property
    def weights(self) -> Array:
        return self.model.relevances_ if offers(self.model, Relevances) else self.profiles.contrasts

    @cached_property
    def listed(self) -> Array:
        """The prototypes that serve most rows; each class gets its turn first."""
        sizes, has_classes = self.profiles.sizes, offers(self.model, LabelledPrototypes)
        labels = self.model.prototype_labels_ if has_classes else np.zeros(len(sizes))
        busiest = np.argsort(-sizes, kind="stable")
        _, leaders, own = np.unique(labels[busiest], return_index=True, return_inverse=True)
        busiest = busiest[sizes[busiest] > _TYPICAL * sizes[busiest[leaders]][own]]
        if not has_classes:
            return busiest[:_CARDS][np.argsort(self.model.prototype_values_[busiest[:_CARDS]])]
        firsts = np.unique(labels[busiest], return_index=True)[1]
        places = np.r_[np.sort(firsts), np.setdiff1d(np.arange(len(busiest)), firsts)][:_CARDS]
        return busiest[np.sort(places)]

    def name(self, k: int) -> str:
        if offers(self.model, LabelledPrototypes):
            return f"{self.model.prototype_labels_[k]} (prototype {k})"
        return f"about {number(self.model.prototype_values_[k])} (prototype {k})"

    def _outcome(self, y: Array) -> str:
        target = self.study.roles.target
        if target.is_number:
            low, high = np.quantile(y, [0.1, 0.9])
            return (
                f"Their {target.name} is {number(y.mean())} on average, and four in five lie "
                f"from {number(low)} to {number(high)}."
            )
        counts = np.bincount(y)
        order = np.argsort(-counts, kind="stable")[: min(3, np.count_nonzero(counts))]
        shares = ", ".join(f"{counts[c] / len(y):.0%} {target.classes[c]}" for c in order)
        return f"They turned out {shares}."

    def card(self, k: int) -> Card:
        members, classes = np.flatnonzero(self.nearest == k), self.study.roles.target.classes
        some = members[:: len(members) // 1000 + 1]
        nearest = some[
            np.argsort(self.model.prototype_distances(self.X[some])[:, k], kind="stable")
        ]
        traits = [in_words(trait) for trait in self.profiles.traits(k, _TRAITS, self.weights)]
        label = classes.tolist().index(self.model.prototype_labels_[k]) if len(classes) else 0
        served = f"It serves {counted_as(len(members), 'row')} ({len(members) / len(self.y):.0%})."
        return Card(
            self.name(k),
            colour(label),
            len(members),
            [f"{served} {self._outcome(self.y[members])}"],
            traits or ["near the overall mean in every column"],
            [self.study.data.row_name(row) for row in self.rows[nearest[:_EXAMPLES]]],
        )


def typical_cases(served: Served, anonymous: bool) -> Section:
    study, model, listed = served.study, served.model, served.listed
    count = len(model.prototypes_)
    text = (
        "A prototype is a case that the model made up to stand for many rows. Each card describes "
        "the rows that one serves, by their means."
    )
    if len(listed) < count:
        text += f" Of the {count:,} prototypes, the {len(listed)} that serve most rows are shown."
    if marks := size_of(model)[1]:
        text += (
            f" Beside them, the model keeps {marks:,} training rows as landmarks, to correct its "
            "answer near them; --set max_landmarks=0 does without."
        )
    if study.few_prototypes:
        few = (
            f"{2 * FEW_PROTOTYPES} prototypes"
            if study.roles.target.is_number
            else f"{FEW_PROTOTYPES} prototypes a class"
        )
        text += f" A model of at most {few} scores {scoring.briefly(study.few_prototypes)}."
    shown = listed[served.profiles.sizes[listed] >= FEWEST_ROWS] if anonymous else listed
    caption = "The prototypes themselves, in your units."
    if not isinstance(model, DefaultModel):
        caption += " They lean away from other classes, and so can be more extreme than any row."
    grids = side_by_side(
        caption,
        served.X.columns,
        served.weights,
        ["mean of all rows", *map(served.name, shown)],
        [served.profiles.overall, *model.prototypes_[shown]],
        has_rows=isinstance(model, KNeighborsClassifier),  # nearest neighbours are real rows
    )
    return Section("The typical cases", text, [Cards([served.card(k) for k in listed]), *grids])


def _few_columns(study: FitStudy) -> list[Element]:
    if not (few := study.few_columns):
        return []
    scores = {counted_as(count, "column"): own for count, own in few.scores.items()}
    folds, final = len(study.fold_models), study.model.estimator.used_columns_
    names = list(dict.fromkeys([*few.chosen, *final]))
    lines = [
        [name, f"{few.chosen.get(name, 0)} of {folds}", "yes" if name in final else "no"]
        for name in names
    ]
    return [
        scoring.scores_picture(
            "The score against the most columns allowed; each fold chose its own.", scores
        ),
        TableView(
            "How often each column was chosen.",
            ["column", "folds", "in the final model"],
            lines,
            is_wide=False,
        ),
    ]


def columns(served: Served) -> Section:
    study, model, weights = served.study, served.model, served.weights
    target, names, parts = study.roles.target, served.X.columns.names, []
    text = (
        "Each figure shows the mean answer if all rows had that value, with the range over the "
        "folds; grey is where the rows lie. It is how the model acts, and no proof of a cause."
    )
    if offers(model, Relevances):
        text = (
            "A column's relevance is its share in the model's answers, whatever its unit. Columns "
            f"that say the same thing share it. {text}"
        )
        folds = [fold.relevances_ for fold in study.fold_models]
        draw = partial(plot.relevances, model, names, folds, study.data.positions)
        size = TALL[0], min(1.4 + 0.2 * len(names), TALL[1] + 0.6)
        parts.append(Picture("Relevances, with their range over the folds.", draw, size))
    order = np.argsort(-weights, kind="stable")[: _EFFECTS if study.data.positions is None else 3]
    is_filled = ~np.isnan(served.X.array[:, order]).all(axis=0)
    effects = []
    for j in order[is_filled & (weights[order] > min(_RELEVANT, weights.max() / 4))].tolist():
        draw = partial(
            plot.effect,
            model,
            served.X,
            names[j],
            study.fold_models,
            target=target.name,
            positive=study.held.positive,
        )
        effects.append(Picture("", draw, SMALL, f"How {names[j]} acts"))
    return Section("How the columns act", text, [*parts, *_few_columns(study), *effects])
