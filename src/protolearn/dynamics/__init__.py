"""Exact learning curves of online LVQ in high dimension (Biehl, Ghosh and Hammer, 2007)."""

from .analysis import Stationary, best_stop, error_against_prior, optimal_schedule, stationary
from .model import Gaussians, State, TwoGaussians
from .modulations import RULES, Rule, lvq21, rslvq
from .simulation import Runs, simulate
from .theory import Curve, small_rate_limit, solve

__all__ = [
    "RULES",
    "Curve",
    "Gaussians",
    "Rule",
    "Runs",
    "State",
    "Stationary",
    "TwoGaussians",
    "best_stop",
    "error_against_prior",
    "lvq21",
    "optimal_schedule",
    "rslvq",
    "simulate",
    "small_rate_limit",
    "solve",
    "stationary",
]
