"""Goes once studies/ imports survival.py."""

from .survival import follow_ups_in

__all__ = ["follow_ups_in"]
