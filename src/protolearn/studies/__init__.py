"""The workflows behind the commands: a table in, a validated model and its results out."""

from .classification import FitStudy, fit_study
from .clustering import ClusterStudy, cluster_study
from .dataset import Source
from .mapping import MapStudy, map_study

__all__ = [
    "ClusterStudy",
    "FitStudy",
    "MapStudy",
    "Source",
    "cluster_study",
    "fit_study",
    "map_study",
]
