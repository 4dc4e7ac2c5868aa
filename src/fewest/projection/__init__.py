"""Principal Feature Selection: the few linear combinations that keep what X says about y.

I(y; Fx) = H(y) - H(y | Fx), so the directions F are those under which a flexible model
q(y | Fx) is most likely. `fit.fit_projection` is the way in.
"""
