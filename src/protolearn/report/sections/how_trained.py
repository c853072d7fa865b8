"""How a model was trained: its size and form, and a classical one's validation runs."""

from functools import partial

from ... import plot
from ...auto.default_model import DefaultModel
from ...auto.search.candidates import ADDITIVE, LOCAL, NEAREST
from ...columns.kinds.shared.derivations import Filter
from ...fitting.contracts import History, offers
from ...fitting.nearest_prototype import NearestPrototype
from ...runtime.wording import counted_as
from ...studies import FitStudy
from ...studies.fit.variants import Purpose, size_of
from ...targets.scores import Scores
from ..html.figures import SQUARE, WIDE, Picture
from ..html.page import Element, Section
from . import scoring

_FORMS = {
    NEAREST: "the answer is that of the nearest typical case",
    ADDITIVE: "the answer is a sum of one effect for each column",
    LOCAL: "the answer comes from several local models",
}


def _on_size(study: FitStudy) -> str:
    prototypes, landmarks = size_of(study.model.estimator)
    sizes = []
    if prototypes:
        sizes.append(counted_as(prototypes, "prototype"))
    if landmarks:
        sizes.append(counted_as(landmarks, "landmark"))
    return f" with {' and '.join(sizes)}" if sizes else ""


def _on_model(study: FitStudy) -> str:
    model = study.model.estimator
    size = _on_size(study)
    features = counted_as(len(study.data.features) - len(study.model.schema.spare), "feature")
    rows = counted_as(study.trained_on, "row")
    said = f"The model is {type(model).__name__}{size}, from {rows} and {features}."
    steps = list(study.data.schema.filters)
    if isinstance(model, DefaultModel):
        steps += [step for step in model.inputs_.steps if isinstance(step, Filter)]
        said += (
            f" Of {counted_as(len(model.trials_), 'model')} tried on folds inside those rows, it "
            f"is the simplest that no other clearly beat. Its form is {model.form_}: "
            f"{_FORMS[model.form_]}."
        )
    if steps:
        said += f" It reads each curve so: {'; '.join(step.name for step in steps)}."
    if study.form == LOCAL:
        said += " No rule can be printed to work that out by hand; --form additive has one."
    return said


def _training(study: FitStudy) -> Section:
    model = study.model.estimator
    parts: list[Element] = []
    forms = study.scores_of(Purpose.FORM)
    if forms:
        rows: dict[tuple[str, ...], Scores] = {
            (f"--form {form}", _FORMS[form]): scores for form, scores in forms.items()
        }
        if study.options.form in (None, "auto"):
            rows["--form auto", "each fold takes the simplest that is as good"] = study.held.scores
        caption = "What simplicity costs: the best model of each form, on the same folds."
        parts.append(
            scoring.scores_grid(study.held.target, caption, ["option", "where"], rows, study.fewest)
        )
    elif offers(model, History) and len(model.history_) > 1 and not study.course:
        folds = [fold.history_ for fold in study.fold_models]
        caption = "The cost with its penalties, of the final model and in grey of the folds'."
        parts.append(Picture(caption, partial(plot.training_curves, model.history_, folds)))
    text = _on_model(study)
    if study.form and not study.options.compare and len(forms) < len(_FORMS):
        text += f" --compare validates {'the other forms too' if forms else 'each form'}."
    return Section("How it was trained", text, parts)


def _runs(study: FitStudy) -> list[Section]:
    """The validation runs of a classical model, averaged."""
    if not isinstance(study.model.estimator, NearestPrototype) or not study.data.inputs.has_columns:
        return []
    average = study.average
    draw = partial(plot.average_prototypes, study, study.data.schema.names)
    parts = [Picture("The mean prototypes, with their deviation over the runs.", draw, WIDE)]
    if average.has_relevances:
        draw = partial(plot.average_relevance_matrix, study)
        parts.append(Picture("The mean relevance matrix.", draw, SQUARE))
        draw = partial(plot.average_eigenvalues, study)
        parts.append(Picture("Its mean eigenvalues, with their deviation.", draw))
    if study.held.answers.probabilities is not None:
        caption = "The ROC curves of the runs, averaged over thresholds."
        parts.append(Picture(caption, partial(plot.average_roc, study), has_rows=True))
    if course := study.course:
        for measure in course.measures:
            caption = (
                f"The {measure} at each step, as the mean of {counted_as(course.runs, 'run')}."
            )
            parts.append(Picture(caption, partial(plot.course, study, measure)))
    text = f"Means over {counted_as(average.runs, 'validation run')}, with the prototypes matched."
    return [Section("The runs, averaged", text, parts)]


def sections(study: FitStudy) -> list[Section]:
    return [*_runs(study), _training(study)]
