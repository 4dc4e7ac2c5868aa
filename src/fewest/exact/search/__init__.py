"""The engine: it takes rows as bit planes and whole costs, and knows nothing of names."""
