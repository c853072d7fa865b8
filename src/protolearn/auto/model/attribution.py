"""Goes once studies/ imports explain/shapley.py."""

from ..explain.shapley import orders_between

__all__ = ["orders_between"]
