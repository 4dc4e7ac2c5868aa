"""The models whose cross-validated scores compare sets of columns."""
