"""Fill in missing values from the rest of their row, by probabilistic PCA."""

from dataclasses import dataclass

import numpy as np

from fewest.projection.arrays import Array, whitening

_MAX_AXES, _ROWS_PER_AXIS, _CELLS = 32, 4, 100_000


def rows_to_learn_from(n_columns: int) -> int:
    """Enough for all the axes, and more where they cost little."""
    return max(2 * _MAX_AXES * _ROWS_PER_AXIS, _CELLS // n_columns)


@dataclass(frozen=True)
class Imputer:
    """A normal distribution of standardised rows, of precision (I - factors factors') / noise."""

    centre: Array  # The means of the values at hand are a little off it, each in its own way.
    factors: Array
    noise: float

    @classmethod
    def of(cls, rows: Array, missing: Array, weights: Array) -> "Imputer":
        """`rows` has zeros where values are `missing`.

        Many axes at once would take the errors of those zeros for structure, so they come in turn.
        """
        rows, size = rows.astype(np.float64), 1 if missing.any() else _MAX_AXES
        while True:
            variances, axes = whitening(rows.T, weights / weights.sum())
            count = min(size, len(rows) // _ROWS_PER_AXIS, len(variances), rows.shape[1] - 1)
            noise = variances[count:].sum() / (rows.shape[1] - count) + 1e-10
            lengths = np.sqrt((variances[:count] - noise).clip(0))
            imputer = cls(np.average(rows, 0, weights), axes[:, :count] * lengths, noise)
            if size >= _MAX_AXES:
                return imputer
            imputer.fill(rows, missing)
            size += 1 + size // 8

    def fill(self, rows: Array, missing: Array) -> None:
        """In place of the values that are `missing`, their means given the others."""
        some = np.flatnonzero(missing.any(axis=1))
        known = np.where(missing[some], 0, rows[some] - self.centre)
        guesses = self.centre + self._solved(known @ self.factors @ self.factors.T, missing[some])
        rows[missing] = guesses[missing[some]]

    def variances(self, slopes: Array, missing: Array) -> Array:
        """For each row, that of the sum of its values times these slopes, given those it has."""
        variances, some = np.zeros(len(missing)), np.flatnonzero(missing.any(axis=1))
        variances[some] = self.noise * (self._solved(slopes, missing[some]) @ slopes)
        return variances.clip(0)

    def _solved(self, right_sides: Array, missing: Array) -> Array:
        """For each row, solve I - factors factors' on its missing values.

        Spectra make that too ill-conditioned to iterate. Rows that miss as many are solved
        together, and by Woodbury's identity if they miss more than there are axes.
        """
        answers, counts = np.zeros(missing.shape), np.count_nonzero(missing, axis=1)
        right_sides, n_axes = np.broadcast_to(right_sides, missing.shape), self.factors.shape[1]
        for count in np.unique(counts).tolist():
            alike = np.flatnonzero(counts == count)
            for rows in np.array_split(alike, 1 + len(alike) * count * n_axes // _CELLS):
                cells = rows[:, None], missing[rows].nonzero()[1].reshape(len(rows), count)
                own, sides = self.factors[cells[1]], right_sides[cells][..., None]
                if count <= n_axes:
                    answers[cells] = np.linalg.solve(np.eye(count) - own @ own.mT, sides)[..., 0]
                else:
                    inner = np.linalg.solve(np.eye(n_axes) - own.mT @ own, own.mT @ sides)
                    answers[cells] = (sides + own @ inner)[..., 0]
        return answers
