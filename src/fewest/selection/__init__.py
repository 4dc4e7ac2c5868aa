"""Noise-tolerant selection.

`run` reads the table into a `dataset`, whose sample becomes a `problem` of binned `features`.
`search` tests them for signal and interactions with `scan`, and `elimination` ranks them with the
`models`. `scoring` turns held-out predictions into the `path`, which sets the size. `evidence`
then tries the chosen set without each column, and `describe` names it all in a `result`.
"""
