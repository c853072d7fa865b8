from .clustering import ClusterStudy as ClusterStudy, cluster_study as cluster_study
from .evaluation import Evaluation as Evaluation, evaluate_study as evaluate_study
from .fitting import FitStudy as FitStudy, fit_study as fit_study
from .mapping import MapStudy as MapStudy, map_study as map_study
from .source import Source as Source
