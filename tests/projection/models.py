"""Small random models under each kind of marginal."""

import numpy as np

from fewest.projection.likelihood.basis import basis_for
from fewest.projection.likelihood.distributions import Categorical, Mixture, Standard
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.model import Block, Model

AS_IS = Standard(0.0, 1.0)
DISTRIBUTIONS = {
    "one mode": Mixture(AS_IS, tail=3.0),
    "three modes": Mixture(AS_IS, 3),
    "two classes": Categorical(np.array([0.3, 0.7])),
    "nine classes": Categorical(np.full(9, 1 / 9)),
    "four classes": Categorical(np.array([0.1, 0.2, 0.3, 0.4])),
}


def random_model(marginal, size, n_rows=40):
    rng = np.random.default_rng(size)
    classes = isinstance(marginal, Categorical)
    y = rng.integers(len(marginal.shares), size=n_rows) if classes else rng.normal(size=n_rows)
    block = Block(rng.normal(size=(4, n_rows)), y[None] * 1.0, rng.uniform(0.5, 2, n_rows))
    directions = np.linalg.qr(rng.normal(size=(4, size)))[0]
    basis = basis_for(block.project(directions), Family((marginal,)))
    coefficients = 0.03 * rng.normal(size=(marginal.n_heads, len(basis.groups)))
    return Model(directions, basis, coefficients, Family((marginal,))), block
