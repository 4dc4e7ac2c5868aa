from itertools import product

import numpy as np
import pytest

from fewest import InputError, learn_cnf, learn_dnf


@pytest.mark.parametrize("seed", range(8))
def test_recovers_a_formula_among_many_columns(seed):
    rng = np.random.default_rng(seed)
    X, terms = rng.random((3000, 30)) < 0.5, rng.permutation(30)[:9].reshape(3, 3)
    y = (X[:, terms] == (rng.random((3, 3)) < 0.5)).all(axis=2).any(axis=1)
    for learn, target in ((learn_dnf, y), (learn_cnf, ~y)):
        formula = learn(X[:500], target[:500], 3)
        assert formula.columns == tuple(sorted(terms.ravel()))
        np.testing.assert_array_equal(formula.predict(X), target)


def test_every_function_of_three_bits_is_a_3_dnf_and_a_3_cnf():
    X = np.array(list(product([0, 1], repeat=3)))
    for y in product([False, True], repeat=8):
        assert tuple(learn_dnf(X, y, 3).predict(X)) == tuple(learn_cnf(X, y, 3).predict(X)) == y


def test_formulas_read_by_name(frame_type):
    X = frame_type({"a": [0, 0, 1, 1], "b": [False, True, False, True]})
    assert str(learn_dnf(X, [0, 1, 1, 0], 2)) == "(a and not b) or (not a and b)"
    assert str(learn_cnf(X, [1, 0, 1, 1], 2)) == "(a or not b)"
    assert (str(learn_cnf(X, [1] * 4, 1)), str(learn_dnf(X, [0] * 4, 1))) == ("true", "false")


@pytest.mark.parametrize(
    ("X", "k", "message"),
    [
        ([[0, 0], [0, 1], [1, 0], [1, 1]], 1, "No 1-DNF"),
        ([[0], [1], [2], [0]], 1, "not Boolean"),
        (np.zeros((4, 2000)), 3, "lower k"),
    ],
)
def test_refusals(X, k, message):
    with pytest.raises(InputError, match=message):
        learn_dnf(X, [0, 1, 1, 0], k)
