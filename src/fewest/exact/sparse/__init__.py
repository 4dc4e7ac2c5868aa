"""The search for large sets among small conflicts."""
