"""Every figure of the reports. Each function takes Matplotlib axes as `ax`, and returns them."""

from .clusters import choice, dendrogram, heat_map, profiles
from .dynamics import learning_curves, order_parameters, paths
from .maps import component_plane, hits, labelled_map, u_matrix, units
from .models import (
    eigenvalues,
    gram_matrix,
    local_relevances,
    projection,
    prototypes,
    relevance_matrix,
    relevance_path,
    relevances,
    scatter,
)
from .validation import (
    comparison,
    confusion_matrix,
    model_sizes,
    rejection_curve,
    roc_curves,
    training_curves,
)

__all__ = [
    "choice",
    "comparison",
    "component_plane",
    "confusion_matrix",
    "dendrogram",
    "eigenvalues",
    "gram_matrix",
    "heat_map",
    "hits",
    "labelled_map",
    "learning_curves",
    "local_relevances",
    "model_sizes",
    "order_parameters",
    "paths",
    "profiles",
    "projection",
    "prototypes",
    "rejection_curve",
    "relevance_matrix",
    "relevance_path",
    "relevances",
    "roc_curves",
    "scatter",
    "training_curves",
    "u_matrix",
    "units",
]
