"""The search for sets that may make some errors."""
