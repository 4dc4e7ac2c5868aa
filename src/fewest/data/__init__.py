"""Frames become typed columns, with their roles, targets, splits and samples."""
