"""Results as text, plots and pages, rendered from the stored format alone.

Each job has a module that turns its result into an `Outline`; `terminal` and `html` show it.
"""
