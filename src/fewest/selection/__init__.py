"""Noise-tolerant selection: pool the columns that show signal, then shrink the pool."""
