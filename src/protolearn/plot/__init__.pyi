from .clusters import choice, curves, merits, profiles, sample_shares
from .dendrograms import dendrogram, heat_map
from .effect_curves import answer, effect
from .learning_dynamics import learning_curves, order_parameters, paths
from .maps import component_plane, hits, labelled_map, regions, u_matrix, units
from .models import (
    eigenvalues,
    gram_matrix,
    local_relevances,
    prototypes,
    relevance_matrix,
    relevance_path,
    relevances,
)
from .planes import projection, scatter
from .reliability import calibration, decision_curve, precision_recall, predicted_against_true
from .runs import (
    average_eigenvalues,
    average_prototypes,
    average_relevance_matrix,
    average_roc,
    course,
)
from .series import errors_by_step, situation
from .spectra import curve_prototypes, picture_grid
from .time_to_event import survival_calibration, survival_curves
from .validation import (
    comparison,
    confusion_matrix,
    learning_curve,
    model_sizes,
    rejection_curve,
    roc_curves,
    training_curves,
)

__all__ = [
    "answer",
    "average_eigenvalues",
    "average_prototypes",
    "average_relevance_matrix",
    "average_roc",
    "calibration",
    "choice",
    "comparison",
    "component_plane",
    "confusion_matrix",
    "course",
    "curve_prototypes",
    "curves",
    "decision_curve",
    "dendrogram",
    "effect",
    "eigenvalues",
    "errors_by_step",
    "gram_matrix",
    "heat_map",
    "hits",
    "labelled_map",
    "learning_curve",
    "learning_curves",
    "local_relevances",
    "merits",
    "model_sizes",
    "order_parameters",
    "paths",
    "picture_grid",
    "precision_recall",
    "predicted_against_true",
    "profiles",
    "projection",
    "prototypes",
    "regions",
    "rejection_curve",
    "relevance_matrix",
    "relevance_path",
    "relevances",
    "roc_curves",
    "sample_shares",
    "scatter",
    "situation",
    "survival_calibration",
    "survival_curves",
    "training_curves",
    "u_matrix",
    "units",
]
