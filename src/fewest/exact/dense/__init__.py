"""The search for small sets among large conflicts."""
