"""What a fitted model says of a table, in the table's own terms."""

from .effects import Effect, column_effect
from .profiles import Profiles, Trait, prototype_profiles

__all__ = ["Effect", "Profiles", "Trait", "column_effect", "prototype_profiles"]
