"""The rows that a search sees: drawn, binned, and split for trials."""
