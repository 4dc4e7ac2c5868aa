"""The exact search as a scikit-learn selector."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fewest.core.errors import FewestWarning, InputError
from fewest.data.estimators import ColumnSelector, checked_input, checked_table
from fewest.data.frames import is_in_parts, schema_rows
from fewest.data.table import Table, as_table
from fewest.data.target import matching_targets, rows_without_target
from fewest.exact.job import run_exact, search_in_memory
from fewest.exact.options import ExactOptions, check_options, require_groups
from fewest.exact.result import ExactResult
from fewest.exact.stream import Stream


def _allows_no_errors(selector: "FocusSelector") -> bool:
    if selector.max_errors:
        raise AttributeError("partial_fit allows no errors; set max_errors=0, or use fit.")
    return True


@dataclass(eq=False, repr=False)
class FocusSelector(ExactOptions, ColumnSelector):
    """Select a smallest set of columns that determines the target, with proof.

    For tables without noise; `FewestSelector` is for the others. The fitted selector holds its
    rows in coded form, so that `partial_fit` can go on from them.

    Parameters
    ----------
    keep, exclude, costs, feature_groups, max_errors, max_size, time_limit, n_jobs
        As in `smallest_set`. If no set is within `max_size`, fitting raises `InputError`.
    missing_as, min_separation, missing_target
        As in `smallest_set`. `partial_fit` reads missing as a value, and separates rows once.
    as_is : bool, default False
        Take values as they are. Otherwise `fit` sets identifiers aside and cuts
        measurements where the target changes, since either would determine any target.
    task : {"auto", "classification", "regression"}, default "auto"
        A target of numbers is binned if most of them are distinct. "classification" prevents
        that, and "regression" bins any continuous target.

    Attributes
    ----------
    result_ : ExactResult
        The chosen set and the evidence for it.
    smallest_sets_ : list of tuple
        Every smallest set of the rows so far. After `fit`, found on first use.
    support_ : ndarray of bool of shape (n_features_in_,)

    Examples
    --------
    >>> from fewest import FocusSelector
    >>> X, y = [[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]], [0, 1, 0, 1]
    >>> FocusSelector().fit(X, y).result_.columns
    (1,)
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Search X, a frame, Dask frame, array or sparse matrix, forgetting any earlier rows."""
        given, options = checked_input(self, X, reset=True), ExactOptions(**self.get_params())
        if is_in_parts(given):
            result, coded = run_exact(given, y, options), None
        elif y is None:
            raise InputError(
                "FocusSelector requires y to be passed, but the target y is None; "
                "fewest.smallest_set(X) finds a key."
            )
        else:
            result, coded = search_in_memory(given, y, options)
        if result.columns is None:
            raise InputError(
                f"{result.headline} Raise {'time_limit' if result.stopped_by else 'max_size'}."
            )
        if not (result.proved and result.columns):
            warnings.warn(result.headline, FewestWarning, stacklevel=2)
        self._begin(coded and Stream(*coded, result))
        self._fit_result = result
        return self._select(as_table(schema_rows(given)).positions(result.columns, "columns"))

    @available_if(_allows_no_errors)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any) -> Self:
        """Add one row or more, and drop the sets that they break.

        Values are prepared as an earlier `fit` decided; with none, they are taken as they are.
        If the search that follows the loss of the last set raises TimeoutError, the rows are kept.
        """
        check_options(self)
        require_groups(self, "partial_fit")
        if hasattr(self, "_stream"):
            self._add(checked_table(self, X, reset=False), y)
        elif not self._start_stream(checked_table(self, X, reset=True), y):
            return self
        self.__dict__.pop("support_", None)  # if no set is found, the old must not pass for it
        if (positions := self._rows().first_set()) is None:
            raise InputError(f"{self._rows().result().headline} Raise max_size.")
        return self._select(positions)

    @property
    def result_(self) -> ExactResult:
        check_is_fitted(self, "_stream")
        return self._fit_result if self._stream is None else self._stream.result()

    @property
    def smallest_sets_(self) -> list[tuple[Hashable, ...]]:
        check_is_fitted(self, "_stream")
        return self._rows().smallest_sets()

    def _add(self, table: Table, y: Any) -> None:
        stream = self._rows()
        for name, value in self._fitted_options.items():
            if (now := getattr(self, name)) is not value and repr(now) != repr(value):
                raise InputError(f"{name} has changed since the first rows; call fit, or clone.")
        stream.set_limits(self.time_limit, self.n_jobs)
        stream.add(table, y)

    def _begin(self, stream: Stream | None) -> None:
        self._stream, self._fitted_options = stream, self.get_params()
        del self._fitted_options["time_limit"], self._fitted_options["n_jobs"]

    def _start_stream(self, table: Table, y: Any) -> bool:
        """False, with the rows counted, for as long as no row has had a target."""
        n_skipped = self.__dict__.get("_n_skipped", 0)
        if rows_without_target(matching_targets(table, y)).all() and self.missing_target == "skip":
            self._n_skipped = n_skipped + table.n_rows
            return False
        options = replace(ExactOptions(**self.get_params()), as_is=True)
        self._begin(Stream.starting_with(table, y, options, n_skipped))
        return True

    def _rows(self) -> Stream:
        if self._stream is None:
            raise InputError(
                "fit kept no rows, as they were on Dask or it ended before reading them; fit on "
                "rows in memory, with time enough."
            )
        return self._stream

    def _select(self, positions: list[int]) -> Self:
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[positions] = True
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
