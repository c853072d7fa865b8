"""What a reader should keep in mind about a fitted model, however well it scores."""

from ...auto.default_model import DefaultModel
from ...columns.remarks import resting_on
from ...runtime.wording import counted_as
from ...studies import FitStudy
from ...studies.fit.paper import EVENTS_FOR_A_COLUMN, EVENTS_IN_ALL
from ...studies.fit.relevance_spread import LEADING

_STEADY = 0.7  # of the folds, in which the first column should be among the leading ones
_FAIR_SLOPE = 0.9  # of the calibration, below which a model is commonly held to be overfitted


def _on_size(study: FitStudy) -> list[str]:
    size = study.size
    if not size.is_small:
        return []
    events = counted_as(size.events, "row")
    if not size.are_rows:
        events += " of the rarest outcome"
    said = (
        f"The study is small: {events}, or {size.events / size.parameters:.2g} for each "
        f"column or level. A reliable model usually takes {EVENTS_FOR_A_COLUMN} for each, "
        f"and {EVENTS_IN_ALL} in all."
    )
    return [resting_on(said, size.events)]


def _on_order_of_columns(study: FitStudy) -> list[str]:
    if not study.relevances:
        return []
    first = study.relevances[0]
    if first.leads < _STEADY:
        return [
            f'The order of the columns is unsteady: "{first.names[0]}" was among the first '
            f"{LEADING} in only {first.leads:.0%} of the validated models."
        ]
    return []


def _on_kind_of_model(study: FitStudy) -> list[str]:
    model = study.model.estimator
    if not isinstance(model, DefaultModel):
        return []
    folds = study.fold_models
    others = sum(fold.chosen_.kind != model.chosen_.kind for fold in folds)
    if not folds or others < len(folds) / 2:
        return []
    return [
        f"{others} of the {len(folds)} validated models were of another kind "
        f"than the final one ({model.chosen_.kind}). The score is that of the procedure."
    ]


def _on_calibration(study: FitStudy) -> list[str]:
    calibrations = study.held.calibrations
    if len(calibrations) != 1:
        return []
    ((name, calibration),) = calibrations.items()
    slope = calibration.slope
    if slope and slope.high < _FAIR_SLOPE:
        return [f"Its answers for {name} are too extreme (calibration slope {slope.alone})."]
    return []


def _on_offsets(study: FitStudy) -> list[str]:
    offsets = study.offsets
    if not offsets:
        return []
    return [
        f"The model keeps the names of {counted_as(len(offsets.levels), 'value')} of "
        f'"{offsets.name}", each with an offset; a new one gets none. With --group it keeps '
        "neither."
    ]


def doubts(study: FitStudy) -> list[str]:
    return [
        *_on_size(study),
        *_on_order_of_columns(study),
        *_on_kind_of_model(study),
        *_on_calibration(study),
        *_on_offsets(study),
        "The effects show how the model acts. They are no proof of a cause.",
    ]
