"""Tables as people save them: reading, understanding the columns, and turning them into arrays."""

from .model import TableModel
from .options import Options
from .reading import read_blocks, read_table
from .schema import Schema
from .table import Table

__all__ = ["Options", "Schema", "Table", "TableModel", "read_blocks", "read_table"]
