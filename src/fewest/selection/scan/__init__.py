"""Tests of columns against the residuals, alone and together, charged for the search."""
