"""Files and frames become typed, coded columns. No other code knows frames."""
