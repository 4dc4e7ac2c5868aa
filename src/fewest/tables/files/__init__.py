"""Files in and out: bytes -> cells -> typed columns, and whole-or-nothing writing."""

from fewest.tables.files.options import ReadOptions
from fewest.tables.files.reader import TableFile, load_table, read_table

__all__ = ["ReadOptions", "TableFile", "load_table", "read_table"]
