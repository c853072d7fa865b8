"""What a reader should keep in mind about a fitted model, however well it scores."""

from ...auto.default_model import DefaultModel
from ...columns.remarks import resting_on
from ...runtime.wording import counted_as
from ...studies import FitStudy
from ...studies.fit.paper import EVENTS_FOR_A_COLUMN, EVENTS_IN_ALL
from ...studies.fit.relevance_spread import LEADING

_STEADY = 0.7  # of the folds, in which the first column should be among the leading ones
_FAIR_SLOPE = 0.9  # of the calibration, below which a model is commonly held to be overfitted


def doubts(study: FitStudy) -> list[str]:
    model, said = study.model.estimator, []
    if (size := study.size).is_small:
        events = counted_as(size.events, "row") + (
            "" if size.are_rows else " of the rarest outcome"
        )
        said.append(
            resting_on(
                f"The study is small: {events}, or {size.events / size.parameters:.2g} for each "
                f"column or level. A reliable model usually takes {EVENTS_FOR_A_COLUMN} for each, "
                f"and {EVENTS_IN_ALL} in all.",
                size.events,
            )
        )
    if study.relevances and (first := study.relevances[0]).leads < _STEADY:
        said.append(
            f'The order of the columns is unsteady: "{first.names[0]}" was among the first '
            f"{LEADING} in only {first.leads:.0%} of the validated models."
        )
    if isinstance(model, DefaultModel):
        others = sum(fold.chosen_.kind != model.chosen_.kind for fold in study.fold_models)
        if others >= len(study.fold_models) / 2 > 0:
            said.append(
                f"{others} of the {len(study.fold_models)} validated models were of another kind "
                f"than the final one ({model.chosen_.kind}). The score is that of the procedure."
            )
    for name, (_, slope, _) in study.held.calibrations.items():
        if len(study.held.calibrations) == 1 and slope and slope.high < _FAIR_SLOPE:
            said.append(
                f"Its answers for {name} are too extreme (calibration slope {slope.alone})."
            )
    if offsets := study.offsets:
        said.append(
            f"The model keeps the names of {counted_as(len(offsets.levels), 'value')} of "
            f'"{offsets.name}", each with an offset; a new one gets none. With --group it keeps '
            "neither."
        )
    return [*said, "The effects show how the model acts. They are no proof of a cause."]
