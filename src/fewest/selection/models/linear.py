"""Least squares two ways: ridge regression, and forward stepwise selection.

Classes are fitted as indicators, as in discriminant analysis, so that all share one solution.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fewest.data.splits import Rows, Split
from fewest.selection.binning import Floats, sums_by
from fewest.selection.problem import Problem

# Ratios of noise to signal. Spectra hold theirs in directions of tiny variance.
_PENALTIES = np.array([100, 20, 4, 1, 0.2, 0.04, 5e-3, 5e-4, 3e-5, 1e-6, 1e-8])
_MAX_EXACT = 256  # dimensions; beyond them, ridge is solved in a Krylov space
_KRYLOV_DIMENSIONS, _LEAST_KRYLOV_STEPS = 20, 6
_STEPS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 27)


class Fit(NamedTuple):
    """A model under each of its settings, from the most cautious.

    Attributes
    ----------
    predictions : ndarray of shape (n_settings, n_outputs, n_test_rows)
        As departures from the training mean.
    importances : ndarray of shape (n_settings, n_features), or None
    """

    predictions: Floats
    importances: Floats | None = None


@dataclass(frozen=True)
class LeastSquares:
    """One fold's terms by rows, centred, with the training rows scaled by root weights.

    Attributes
    ----------
    owners : ndarray of shape (n_terms,)
        Each term's feature, numbered from 0 and ascending.
    n_plain : int
        The terms that come before those of interactions.
    is_wide : bool
        Whether the whole table has many terms for its rows, so that some lead by luck.
    """

    train: Floats
    test: Floats
    roots: Floats
    owners: Rows
    n_features: int
    n_plain: int
    is_wide: bool

    @staticmethod
    def of(problem: Problem, features: Rows, split: Split) -> "LeastSquares":
        terms, owners = problem.design
        places = np.full(len(problem.features), -1)
        places[features] = np.arange(len(features))
        is_used = places[owners] >= 0
        terms, owners = (terms, owners) if is_used.all() else (terms[is_used], owners[is_used])
        # Only exact solutions need double precision.
        dtype: Any = np.float64 if min(len(terms), len(split[0])) <= _MAX_EXACT else np.float32
        train, test = (terms.take(rows, axis=1).astype(dtype, copy=False) for rows in split)
        weights = problem.weights[split[0]].astype(dtype)
        means, roots = (train @ weights / weights.sum())[:, None], np.sqrt(weights)
        train -= means
        train *= roots
        test -= means
        n_plain = int(np.count_nonzero(owners < len(problem.features) - problem.n_cells))
        is_wide = 4 * len(is_used) >= len(roots)
        return LeastSquares(train, test, roots, places[owners], len(features), n_plain, is_wide)

    def ridge(self, centred: Floats) -> Fit:
        """A feature's importance is the rise in penalised error if it is dropped."""
        targets = centred * self.roots
        products = self.train @ targets.T
        variances, directions = self._principal_axes(products)
        penalties = _PENALTIES * len(self.train)
        inverses = 1 / (variances + penalties[:, None])
        loadings = directions.T @ products
        shrunk = inverses[:, :, None] * loadings
        predictions = shrunk.transpose(0, 2, 1) @ (directions.T @ self.test)

        coefficients, squares = directions @ shrunk, directions**2
        unspanned = (1 - squares.sum(axis=1)).clip(0) / penalties[:, None]
        rises = (coefficients**2).sum(axis=2) / (inverses @ squares.T + unspanned)
        importances = np.array([sums_by(self.owners, each, self.n_features) for each in rises])
        left = (targets**2).sum() - (shrunk * loadings).sum(axis=(1, 2))
        noise = left / len(self.roots)
        n_terms = np.bincount(self.owners, minlength=self.n_features)
        for feature in np.flatnonzero(n_terms > 2):
            # Dummies cover for one another, so they go together, less what they gain by chance.
            own = slice(*np.searchsorted(self.owners, [feature, feature + 1]))
            axes, theirs = directions[own], coefficients[:, own]
            rest = np.eye(len(axes)) * (1 + 1e-12) - axes @ axes.T
            block = (axes * inverses[:, None]) @ axes.T + rest / penalties[:, None, None]
            rise = (theirs * np.linalg.solve(block, theirs)).sum(axis=(1, 2))
            freedom = len(axes) - penalties * np.trace(block, axis1=1, axis2=2)
            importances[:, feature] = (rise - noise * (freedom - 1).clip(0)).clip(0)
        return Fit(predictions, importances)

    def _principal_axes(self, products: Floats) -> tuple[Floats, Floats]:
        """The sums of squares along orthonormal directions that span every ridge solution."""
        train = self.train
        if len(train) <= min(_MAX_EXACT, train.shape[1]):
            variances, directions = np.linalg.eigh(train @ train.T)
            return variances.clip(0), directions
        if train.shape[1] <= _MAX_EXACT:
            variances, of_rows = np.linalg.eigh(train.T @ train)
            spanned = variances > 1e-12 * variances[-1]
            return variances[spanned], train @ (of_rows[:, spanned] / np.sqrt(variances[spanned]))
        n_steps = max(_LEAST_KRYLOV_STEPS, _KRYLOV_DIMENSIONS // products.shape[1])
        basis, images = np.empty((len(train), 0), train.dtype), []
        for _ in range(max(1, min(n_steps, _MAX_EXACT // products.shape[1]))):
            basis = np.linalg.qr(np.hstack([basis, products]))[0]
            images.append(basis[:, -products.shape[1] :].T @ train)
            products = train @ images[-1].T
        projected = np.vstack(images).astype(np.float64)
        variances, rotation = np.linalg.eigh(projected @ projected.T)
        return variances.clip(0), basis @ rotation.astype(train.dtype)

    def stepwise(self, centred: Floats) -> Fit | None:
        """It finds a few terms among more than the rows can weigh; otherwise ridge does as well."""
        train, n_rows = self.train, len(self.roots)
        if not self.is_wide:
            return None
        products, norms = train @ (centred * self.roots).T, np.einsum("tr,tr->t", train, train)
        least = 1e-7 * norms + 1e-9
        n_steps = max(1, min(_STEPS[-1], len(train), n_rows // 3))
        along = np.zeros((n_steps, len(train)))  # each term along each orthogonalised entrant
        entrants = np.zeros((n_steps, self.test.shape[1]))
        slopes, gains = np.zeros((n_steps, len(centred))), np.zeros((n_steps, self.n_features))
        for step in range(n_steps):
            gain = (products**2).sum(axis=1) / np.where(norms > least, norms, np.inf)
            best = gain.argmax()
            if gain[best] <= 0:
                break
            length, earlier = np.sqrt(norms[best]), along[:step, best]
            along[step] = (train @ train[best] - earlier @ along[:step]) / length
            entrants[step] = (self.test[best] - earlier @ entrants[:step]) / length
            slopes[step], gains[step, self.owners[best]] = products[best] / length, gain[best]
            products = products - along[step, :, None] * slopes[step]
            norms = norms - along[step] ** 2
        is_in = np.arange(n_steps) < np.array(_STEPS)[:, None]
        return Fit((slopes.T * is_in[:, None]) @ entrants, is_in @ gains)
