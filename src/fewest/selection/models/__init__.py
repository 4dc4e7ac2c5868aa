"""Quick models that score a set of features, and tell which of them they lean on."""
