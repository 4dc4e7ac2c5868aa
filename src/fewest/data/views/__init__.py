"""One `Table` for each way in which users hold their data."""
