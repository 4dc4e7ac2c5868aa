import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from fewest import InputError
from fewest.data.coder import Coder
from fewest.data.table import as_table
from fewest.data.vocabulary import UNSEEN

FORMS = [
    np.ascontiguousarray,
    np.asfortranarray,
    sparse.csr_array,
    sparse.csc_matrix,
    pd.DataFrame,
    lambda X: pl.DataFrame(X, orient="row"),
    lambda X: X.astype(object),
]


def learnt(X, columns, *, as_is=True):
    coder = Coder([(column,) for column in columns], as_is=as_is)
    return coder, np.hstack(list(coder.learn(as_table(X))))


def decoded(coder, codes):
    pairs = zip(coder.units, codes.T.tolist(), strict=True)
    return np.array([[coder.decode(unit, c) for c in each] for unit, each in pairs], float).T


def random_cells(rng):
    """Some ranges end at the limits of one or two bytes, and only the last row shows it."""
    X = rng.integers(-1, 3, (70, 70))
    X[-1, -2:] = rng.choice([0, 126, 127, -127, -128, 32766, 32767, -32767, -32768], 2)
    if rng.random() < 0.6:
        X = np.where(rng.random(X.shape) < 0.1, np.nan, X)
        X[-1, 0] = rng.choice([1, 1, 0.5])
    return X


@pytest.mark.parametrize("seed", range(42))
@pytest.mark.sweep
def test_codes_stand_for_the_values_when_learnt_and_later(seed, monkeypatch):
    monkeypatch.setattr("fewest.data.narrow._CELLS_IN_CACHE", 500)
    monkeypatch.setattr("fewest.data.coder._CELLS_PER_BLOCK", 1)
    rng, form = np.random.default_rng(seed), FORMS[seed % len(FORMS)]
    X, later = random_cells(rng), random_cells(rng)
    columns = list(range(seed % 3, 70))
    coder, codes = learnt(form(X), columns)
    np.testing.assert_array_equal(decoded(coder, codes), X[:, columns])
    np.testing.assert_array_equal(coder.encode(as_table(form(X)), grow=False), codes)
    for rows in (later[-2:], later[:-1], later):
        codes = coder.encode(as_table(form(rows)), grow=True)
        np.testing.assert_array_equal(decoded(coder, codes), rows[:, columns])


@pytest.mark.parametrize("n_rows", [8, 400])
@pytest.mark.parametrize("as_is", [False, True])
@pytest.mark.parametrize("types", [(np.float64, np.float32), (np.float32, np.float64)])
def test_a_copy_at_another_precision_gets_the_same_codes(n_rows, as_is, types):
    X = np.random.default_rng(0).random((n_rows, 3))
    coder, codes = learnt(X.astype(types[0]), range(3), as_is=as_is)
    assert (coder.encode(as_table(X.astype(types[1])), grow=False) == codes).all()


def test_a_close_value_of_the_same_precision_is_unseen():
    coder, _ = learnt([[0.5], [0.1]], [0])
    assert coder.encode(as_table([[0.5 + 1e-12], [0.1]]), grow=False).tolist() == [[UNSEEN], [0]]


def test_binned_dates_take_other_units_and_gaps_but_not_numbers():
    days = np.roll(np.arange(0, 80, 2), 9).astype("datetime64[D]")[:, None]
    coder, codes = learnt(days, [0], as_is=False)
    assert (coder.encode(as_table(days.astype("datetime64[ns]")), grow=False) == codes).all()
    assert coder.decode((0,), coder.encode(as_table([[None]]), grow=False)[0, 0]) is None
    with pytest.raises(InputError, match="changed type"):
        coder.encode(as_table([[3]]), grow=False)
