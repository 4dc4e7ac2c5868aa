"""Noise-tolerant selection, whose steps `search` takes in turn.

`sample` bins some rows. `pool` gathers the columns that pass the tests of `scan`. `walk` shrinks
the pool under the `judges`, and leaves the `path` from which a set is chosen. `evidence` then says
what each column did.
"""
