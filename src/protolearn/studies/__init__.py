"""The workflows behind the commands: a table in, a validated model and its results out."""

from .clustering import ClusterStudy, cluster_study
from .evaluation import Evaluation, evaluate_study
from .fitting import FitStudy, fit_study
from .mapping import MapStudy, map_study
from .source import Source

__all__ = [
    "ClusterStudy",
    "Evaluation",
    "FitStudy",
    "MapStudy",
    "Source",
    "cluster_study",
    "evaluate_study",
    "fit_study",
    "map_study",
]
