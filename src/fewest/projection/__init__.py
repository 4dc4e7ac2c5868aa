"""Principal Feature Selection: the few linear combinations that keep what X says about y.

I(y; Fx) = H(y) - H(y | Fx), so the directions F are those under which a flexible model
q(y | Fx) is most likely. `run` reads the `inputs` into a `problem`. `fit` standardises the
`columns`, runs the `search` over models from `likelihood`, measures the `evidence`, and calibrates
the `predictor`. `pfs` has the estimators, and `result` and `report` what they say.
"""
