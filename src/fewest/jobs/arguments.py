"""Arguments that several jobs read in the same way."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from fewest.core.errors import InputError
from fewest.core.target import Target
from fewest.tables.target import Labelled, target_table


def seed_of(random_state: Any) -> int:
    """Read `random_state` as scikit-learn does."""
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if random_state is None or isinstance(
        random_state, np.random.RandomState | np.random.Generator
    ):
        return int(np.random.default_rng(random_state).integers(2**31))
    raise InputError(f"random_state is {random_state!r}; give a whole number from 0 up, or None.")


def group_ids(groups: Any, given: Labelled) -> NDArray[Any] | None:
    """A number for the group of each row that has a target and a weight."""
    if groups is None:
        return None
    table = target_table(groups)
    if (table.n_rows, table.n_columns) != (given.n_rows_given, 1):
        raise InputError(f"groups must hold one label for each of the {given.n_rows_given:,} rows.")
    return table.codes(0).codes[given.rows]


def check_class_counts(given: Labelled, targets: Sequence[Target], limit: int) -> None:
    for name, target in zip(given.y.labels, targets, strict=True):
        if target.n_classes > limit:
            raise InputError(
                f"The target {name!r} has {target.n_classes:,} classes, and the limit is "
                f"{limit}; merge the rare ones or, for numbers, choose regression."
            )


def one_blas_thread() -> AbstractContextManager[Any]:
    """Small products run slower on several threads, and their rounding varies with the count."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()  # It scans the loaded libraries, which takes milliseconds.
