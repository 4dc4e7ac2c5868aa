"""One target column, as the engines take it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from numpy.typing import NDArray

Task = Literal["auto", "classification", "regression"]


@dataclass(frozen=True)
class Target:
    """Classes or numbers, with no gaps.

    Attributes
    ----------
    values : ndarray of shape (n_rows,)
        int64 positions in `classes`, or float64 numbers.
    classes : tuple or None
        The labels in order; None for numbers.
    ordered : bool
        Whether the order of the classes may mean something, as that of numbers does.
    """

    values: NDArray[Any]
    classes: tuple[Any, ...] | None = None
    ordered: bool = False

    @property
    def n_classes(self) -> int:
        """Zero for numbers."""
        return len(self.classes or ())

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    def take(self, rows: NDArray[Any]) -> "Target":
        """These rows, coded as before: a class may be left with no row."""
        return replace(self, values=self.values[rows])
