"""A paragraph on what was run, to paste into a paper."""

import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version

from ...auto.default_model import DefaultModel
from ...fitting.contracts import log_scaler_of, tethered_offsets
from ...fitting.inputs import columns_in
from ...lvq.gradient import GradientLVQ
from ...runtime.version import VERSION
from ...runtime.wording import counted_as, listed
from ...studies.fit.study import FitStudy
from ...studies.fit.variants import Purpose
from ..html.page import Section
from ..html.tables import table
from .opening import asked_of

_REFERENCES = {
    "Breslow": "Breslow N (1974). Covariance analysis of censored survival data. Biometrics 30, "
    "89–99.",
    "Bunte": "Bunte K, Baranowski ES, Arlt W, Tino P (2016). Relevance learning vector "
    "quantization in variable dimensional spaces.",
    "Cohen": "Cohen J (1968). Weighted kappa. Psychological Bulletin 70, 213–220.",
    "DeLong": "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or "
    "more correlated receiver operating characteristic curves. Biometrics 44, 837–845.",
    "Graf": "Graf E, Schmoor C, Sauerbrei W, Schumacher M (1999). Assessment and comparison of "
    "prognostic classification schemes for survival data. Statistics in Medicine 18, 2529–2545.",
    "Hammer and Villmann": "Hammer B, Villmann T (2002). Generalized relevance learning vector "
    "quantization. Neural Networks 15, 1059–1068.",
    "Hammer et al.": "Hammer B, Strickert M, Villmann T (2005). Supervised neural gas with general "
    "similarity measure. Neural Processing Letters 21, 21–44.",
    "Harrell": "Harrell FE, Lee KL, Mark DB (1996). Multivariable prognostic models. Statistics in "
    "Medicine 15, 361–387.",
    "Jacobs": "Jacobs RA, Jordan MI, Nowlan SJ, Hinton GE (1991). Adaptive mixtures of local "
    "experts. Neural Computation 3, 79–87.",
    "MacKay": "MacKay DJC (1992). Bayesian interpolation. Neural Computation 4, 415–447.",
    "Obuchowski": "Obuchowski NA (1997). Nonparametric analysis of clustered ROC curve data. "
    "Biometrics 53, 567–578.",
    "Sato": "Sato A, Yamada K (1996). Generalized learning vector quantization. Advances in Neural "
    "Information Processing Systems 8, 423–429.",
    "Schneider": "Schneider P, Biehl M, Hammer B (2009). Adaptive relevance matrices in learning "
    "vector quantization. Neural Computation 21, 3532–3561.",
    "Seo": "Seo S, Obermayer K (2003). Soft learning vector quantization. Neural Computation 15, "
    "1589–1604.",
    "Uno": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ (2011). On the C-statistics for "
    "evaluating overall adequacy of risk prediction procedures with censored survival data. "
    "Statistics in Medicine 30, 1105–1117.",
    "Vickers": "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for "
    "evaluating prediction models. Medical Decision Making 26, 565–574.",
    "Wilson": "Wilson EB (1927). Probable inference, the law of succession, and statistical "
    "inference. Journal of the American Statistical Association 22, 209–212.",
}
_SCALES = "on a learned scale for each column, with priors revised by the evidence (MacKay, 1992)"
_FORMS = {
    "nearest": f"a nearest-prototype model {_SCALES}",
    "additive": f"an additive model {_SCALES}, which is described by typical cases",
    "local": (
        f"local models around prototypes (Jacobs et al., 1991; Seo and Obermayer, 2003) {_SCALES}"
    ),
}
_DESCRIBED = {
    "GLVQ": "generalized learning vector quantization (Sato and Yamada, 1996)",
    "GMLVQ": "learning vector quantization with a relevance matrix (Schneider et al., 2009)",
    "LocalGMLVQ": "learning vector quantization with local matrices (Schneider et al., 2009)",
    "AngleGMLVQ": "learning vector quantization under a learned angle (Bunte et al., 2016)",
    "GRLVQ": "learning vector quantization with relevances (Hammer and Villmann, 2002)",
    "SupervisedNeuralGas": "supervised neural gas (Hammer et al., 2005)",
    "RSLVQ": "robust soft learning vector quantization (Seo and Obermayer, 2003)",
}
# By the score that brings the sentence in.
_OF_SCORES = {
    "accuracy": "The 95% intervals of proportions follow Wilson (1927).",
    "auc": "That of the AUC follows DeLong et al. (1988).",
    "weighted_kappa": "Kappa has quadratic weights (Cohen, 1968).",
    "rmse": "The 95% intervals come from the held-out errors by the delta method.",
    "concordance": "We report the concordance of Harrell et al. (1996) and of Uno et al. (2011), "
    "and the integrated Brier score (Graf et al., 1999), with 95% intervals from each row's "
    "influence.",
}
_OF_OPTIONS = {
    "form": "The form ({}) was given in advance.",
    "settings": "These settings were given: {}.",
    "order": "The classes were ordered as {}.",
    "positive": "The outcome of interest was {}.",
    "censored": "The value {} marked a censoring.",
    "quantile": "The {} quantile was learned under the pinball loss.",
    "exposure": "Counts were taken over the exposure {}.",
    "weight": "Rows were weighted by {}, in training and in all scores.",
    "prevalence": "Probabilities and scores were set to a prevalence of {}.",
    "monotone": "The answer was constrained to be monotone, rising (1) or falling (-1): {}.",
    "max_columns": "At most {} columns were allowed.",
    "sensitivity": "The threshold was chosen for a sensitivity of {}.",
    "costs": "The threshold was chosen for these costs of errors: {}.",
    "coverage": "Conformal sets or intervals were given with a coverage of {}.",
    "time_limit": "The search for a model was limited to {} seconds.",
    "by": "Scores were also taken within the subgroups of {}.",
    "ignore": "We left out {}.",
    "prepare": "Curves were first prepared by these steps: {}.",
    "anonymous": "Every stored quantity rested on at least five rows or subjects.",
}
_LIBRARIES = "numpy", "scipy", "scikit-learn", "numba"
_NOT_GIVEN: tuple[object, ...] = (None, False, (), [], {})
_LOGGED = 12  # columns on a log scale that one sentence lists, to keep it readable


def _design(study: FitStudy) -> Iterator[str]:
    """A sentence for each option that shapes the model, and for what the target needs."""
    target = study.roles.target
    options = study.options
    if target.answer_times and target.span:
        yield (
            f"The event was {target.name} = {target.feature.levels[-1]}, with a baseline hazard "
            "(Breslow, 1974) for each prototype."
        )
        if target.span.start and not target.span.is_between_dates:
            yield f"A row was at risk from {target.span.start.name} to {target.span.end.name}."
        if target.competing:
            yield (
                f"{', '.join(target.competing)} competed with it; each cause had its own model, "
                "and we report cumulative incidences."
            )
        yield (
            f"Risks were assessed at {', '.join(f'{t:g}' for t in target.answer_times)} "
            f"({target.span.name})."
        )
    for key, sentence in _OF_OPTIONS.items():
        value = getattr(options if hasattr(options, key) else study.data.source, key)
        if value not in _NOT_GIVEN:
            yield sentence.format(_spelled(value))
    if (study.data.table.weights is not None or target.weight) and not options.weight:
        yield "Rows were weighted by the file's own weights, in training and in all scores."


def _spelled(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} = {item}" for key, item in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _scheme(study: FitStudy) -> str:
    """How the rows were split."""
    roles = study.roles
    folds = study.folds.max() + 1
    repeats = len(study.held.repeats)
    if roles.time:
        scheme = f"{folds} forward splits in time ({roles.time})"
    elif roles.site:
        scheme = f"predicting each {roles.site} from the others, with scores taken within each"
    else:
        scheme = f"{folds}-fold stratified cross-validation"
        if repeats > 1:
            scheme += f", repeated {repeats} times"
    if study.data.is_sample:
        scheme += f" on a random {len(study.data.table):,} rows"
    if roles.group:
        scheme += f", keeping the rows of each {roles.group} in one fold"
    return scheme


def _validation(study: FitStudy) -> Iterator[str]:
    roles = study.roles
    yield f"Performance was estimated by {_scheme(study)}."
    if study.offsets:
        yield (
            f"Each {study.offsets.name} with five rows or more had a shrunk offset, and any other "
            "had none."
        )
    yield (
        "All scaling, and every choice of model size, columns and threshold, was made on each "
        "fold's training rows alone."
    )
    if study.second:
        yield f"It was validated once more, for {asked_of(study, study.second.question)}."
        others = [
            variant for variant in study.variants if variant.purpose is Purpose.OTHER_QUESTION
        ]
        if any(variant.brief.precedents for variant in others):
            yield "For that, each fold fitted the form and size of model chosen on all rows."
    yield from (said for key, said in _OF_SCORES.items() if key in study.scores.named)
    unit = "period" if roles.time and roles.questions.drifts else roles.group
    if unit:
        source = " (Obuchowski, 1997)" if "auc" in study.scores.named else ""
        yield f"The intervals are clustered by {unit}{source}."
    yield (
        "As the folds share their training rows, each variance was multiplied by 1 + 25/n, "
        "for n rows."
    )
    if len(study.held.repeats) > 1:
        yield "Scores and the widths of their intervals are means over the repeats."


def _checks(study: FitStudy) -> Iterator[str]:
    checks = study.evidence
    others = list(study.differences)
    if checks.single:
        others.append("the best single column, chosen in each fold")
    if checks.added:
        others.append(f"a model of {', '.join(checks.added.named)} alone")
    if others:
        yield (
            f"The {checks.performance_name} was compared, paired on the same folds, with "
            f"{'; '.join(others)}."
        )
    if checks.permutations:
        moved = f", which moved with their {study.roles.group}" if study.roles.group else ""
        within = f" within each {study.roles.site}" if study.roles.site else ""
        yield (
            f"The whole procedure was repeated on {checks.permutations:,} permutations of the "
            f"labels{within}{moved}."
        )
    if study.held.calibrations:
        yield "Calibration is given in the large, by its slope, and as observed over expected."
    if study.held.decision_curves():
        yield "Net benefit follows Vickers and Elkin (2006)."
    if study.relevances:
        yield "The intervals of the relevances are jackknife estimates from the folds' models."
    if checks.curve:
        yield "A learning curve was taken from fits on random parts of the training rows."
    if study.test:
        yield (
            "The final model was then scored on "
            f"{counted_as(len(study.test.assessment.y), 'further row')}."
        )


def _of_classical(model: object) -> str:
    """How a classical model took its columns, and where it departs from the published method."""
    said = ""
    if tethered_offsets(model) is not None:
        said += (
            ". Unlike in the published method, each prototype was a weighted mean of rows of its "
            "class, and each class had an offset"
        )
    if isinstance(model, GradientLVQ):
        if model.is_in_focus:
            said += ". The likelihood was maximised under a group lasso on the relevances"
        if model.codebook_.space.scaler.gaps:
            said += ". Gaps were filled from the means of similar rows"
    if scaler := log_scaler_of(model):
        names = columns_in(model).expanded_names
        logged = listed([names[j] for j in scaler.logged], _LOGGED)
        said += f". These columns were taken on a log scale: {logged}"
    return said


def _of_model(study: FitStudy) -> str:
    model = study.model.estimator
    name = type(model).__name__
    described = _FORMS[study.form] if study.form else _DESCRIBED.get(name)
    said = f"{name}, {described}" if described else name
    is_additive = isinstance(model, DefaultModel) and study.form == "additive"
    if is_additive and "straight" in model.chosen_.scales:
        said += (
            "; the inner folds preferred straight scales, which make it a penalised linear model"
        )
    return said + _of_classical(model)


def methods(study: FitStudy) -> Section:
    features = counted_as(len(study.data.features), "feature")
    libraries = ", ".join(f"{library} {version(library)}" for library in _LIBRARIES)
    said = [
        f"We predicted {study.roles.target.name} from {features} in "
        f"{counted_as(study.trained_on, 'row')} with {_of_model(study)}.",
        *_design(study),
        *_validation(study),
        *_checks(study),
        f"We used protolearn {VERSION} ({libraries}), with the seed {study.options.seed}.",
    ]
    text = " ".join(said)
    cited = [
        [entry]
        for author, entry in _REFERENCES.items()
        if re.search(rf"\b{author}( and| et|,| \()", text)
    ]
    parts = [table("Cited.", ["references"], cited)] if cited else []
    return Section("Methods, for a paper", text, parts, is_open=True)
