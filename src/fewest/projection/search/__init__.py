"""The search for directions, and for their number, scored on held-out rows.

The `contest` runs one search for the `dimension` in each of the `spaces`. That search goes through
`stages`, in which every fold makes the same `moves` from its own `starts`.
"""
