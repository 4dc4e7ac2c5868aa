"""Principal Feature Selection: the few linear combinations that keep what X says about y.

I(y; Fx) = H(y) - H(y | Fx), so the directions F are those under which a flexible model
q(y | Fx) is most likely. `fit` takes a `problem` to an `outcome`: it standardises the `columns`,
runs the `search` over models from `likelihood`, and measures the `evidence`. For a table that was
sampled, `finish` then brings in all the rows.
"""
