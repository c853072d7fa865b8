"""To be deleted once its users import from the new files."""

from .arrow_files import parquet_files
from .in_memory import from_memory
from .typed_columns import from_series

__all__ = ["from_memory", "from_series", "parquet_files"]
