"""The rows that a model is fitted to, and the sums that are taken over them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from fewest.projection.arrays import Array, times
from fewest.projection.likelihood.family import Family, Response
from fewest.projection.likelihood.scales import Scale

Sums = TypeVar("Sums", bound=tuple[Any, ...])


@dataclass(frozen=True)
class Block:
    """Some rows, held with one observation per column.

    Attributes
    ----------
    inputs : ndarray of shape (n_inputs, n_rows)
        The coordinates in which directions are written, unless `axes` is given.
    targets : ndarray of shape (n_targets, n_rows)
    weights : ndarray of shape (n_rows,)
    axes : ndarray of shape (n_inputs, n_coordinates) or None
        Turns the inputs into those coordinates. It is applied to the directions, which is far
        cheaper than applying it to rows that are visited once.
    """

    inputs: Array
    targets: Array
    weights: Array
    axes: Array | None = None
    _coded: dict[Scale, Array] = field(default_factory=dict, repr=False)

    @property
    def n_rows(self) -> int:
        return len(self.weights)

    def take(self, rows: Array | slice) -> "Block":
        return Block(self.inputs[:, rows], self.targets[:, rows], self.weights[rows], self.axes)

    def through(self, axes: Array) -> "Block":
        """The same rows, seen in other coordinates."""
        return replace(self, axes=axes)

    def project(self, directions: Array) -> Array:
        loadings = directions if self.axes is None else times(directions.T, self.axes.T).T
        return times(loadings.T, self.inputs).astype(np.float64, copy=False)

    def pull_back(self, by_features: Array) -> Array:
        """From derivatives by the projected features to the derivative by the directions."""
        by_inputs = times(by_features, self.inputs.T).T.astype(np.float64, copy=False)
        return by_inputs if self.axes is None else times(by_inputs.T, self.axes).T.astype(float)

    def response(self, family: Family) -> Response:
        for position, scale in enumerate(family.scales):
            if scale not in self._coded:
                mixed = self.targets if family.mixing is None else family.mixing @ self.targets
                self._coded[scale] = scale.encode(mixed[position])
        return [self._coded[scale] for scale in family.scales]


@dataclass(frozen=True)
class Rows:
    """Training rows in white coordinates: uncorrelated, with unit variance.

    Attributes
    ----------
    sample : Block
        The rows at hand. Here they are all the rows.
    stiffness : ndarray of shape (n_coordinates,)
        The squared length of each coordinate's loadings on the standardised columns.
    """

    sample: Block
    stiffness: Array

    @property
    def n_coordinates(self) -> int:
        return len(self.stiffness)

    def total(self, task: Callable[[Block], Sums]) -> Sums:
        """Add up a picklable task's named tuple over all the rows."""
        return task(self.sample)
