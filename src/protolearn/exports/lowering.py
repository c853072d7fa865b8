"""From a fitted model, with the reading of its table, to a program."""

from collections.abc import Sequence

from sklearn.utils.validation import check_is_fitted

from ..columns.lowering import ProgramCells
from ..fitting.contracts import offers
from ..fitting.lowering import Lowerable, Lowered, Request
from ..fitting.table_model import Fitted, estimator_of, table_model_of
from ..program.operations import Native, Program
from ..runtime.errors import InputError
from ..runtime.wording import listed
from ..targets.choice import target_of


def lowered_model(fitted: Fitted, at: Sequence[float] = ()) -> Lowered:
    if not offers(estimator := estimator_of(fitted), Lowerable):
        raise InputError(
            f"A {type(estimator).__name__} cannot be exported. The default models and the LVQ "
            "models can."
        )
    check_is_fitted(estimator)
    model = table_model_of(fitted)
    target = target_of(model)
    assert target is not None
    target = target.given_at(at)
    if len(at) and target.notes():
        raise InputError(target.notes()[0])
    cells = ProgramCells(model.schema.columns, model.missing, model.schema.filters)
    exposure = cells.of(target.exposure) if target.exposure else None
    return estimator.lowered(cells, Request(model.coverage, target.answer_times, exposure))


def check_plain(program: Program, language: str, durations: bool = False) -> None:
    """Refuse texts and curves, and unless the language has them `durations`."""
    natives = [name for node in program.nodes if isinstance(node, Native) for name in node.columns]
    lengths = [cell.column for cell in program.cells if cell.reading == "duration"]
    if names := list(dict.fromkeys([*natives, *([] if durations else lengths)])):
        what = "free text, several answers, very many names or a curve" if natives else "a duration"
        raise InputError(
            f"{language} cannot express {listed(names)}, which holds {what}. Export to .js, or fit "
            "the model again with --ignore for that."
        )


def check_units(fitted: Fitted, program: Program) -> None:
    """Refuse a column that has words beside numbers with a unit. An export takes it as text, and
    would read such a number as a gap."""
    mixed = {cell.column for cell in program.cells if cell.reading == "number" and cell.levels}
    for feature in table_model_of(fitted).schema.columns.features:
        if feature.name in mixed and feature.seen and feature.seen.unit:
            raise InputError(
                f'An export cannot read "{feature.name}", which has words beside numbers in '
                f"{feature.seen.unit}. Fit the model again with --category for that, or with the "
                "unit taken out of its cells."
            )
