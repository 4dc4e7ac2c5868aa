"""The result of Principal Feature Selection."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fewest.core.wording import counted, figure, listed
from fewest.projection.report import outline, score_in_words
from fewest.report.outline import Outline
from fewest.report.result import Result


@dataclass(frozen=True)
class TargetScore:
    """How well the projection predicts one target.

    Attributes
    ----------
    metric : {"accuracy", "r2"}
    held_out, baseline : float
        The metric as measured on held-out rows, and when X is ignored.
    held_out_rmse : float or None
        For numbers only.
    fano_accuracy : float or None
        For a single class target: the most accuracy that the information allows.
    gaussian_equivalent_r2, gaussian_equivalent_rmse : float or None
        For a single numeric target: what the information would give were everything Gaussian.
        These are not bounds.
    """

    name: Hashable
    task: str
    classes: tuple[Any, ...] | None
    metric: str
    held_out: float
    baseline: float
    held_out_rmse: float | None = None
    fano_accuracy: float | None = None
    gaussian_equivalent_r2: float | None = None
    gaussian_equivalent_rmse: float | None = None


@dataclass(frozen=True, eq=False)
class ProjectionResult(Result):
    """The principal directions, and the held-out evidence for them. Information is in nats.

    Attributes
    ----------
    components : ndarray of shape (n_components, n_columns)
        Unit rows in the units of X.
    standardised_loadings : ndarray of shape (n_components, n_columns)
        The same directions as unit rows on columns of equal variance, to compare columns by.
    fill_values : ndarray of shape (n_columns,)
        What stands in for a missing value in each column: its mean.
    information, information_errors : ndarray of shape (n_components,)
        What each direction adds to those before it, and the standard errors.
    total_information, total_information_error : float
    information_outside, information_outside_error : float or None
        What further directions, or a linear model of all the columns, would add; None if time
        ran out first.
    conserved : bool or None
        Whether the information outside is negligible.
    targets : tuple of TargetScore
    shrinkage : {"none", "ridge", "screening"}
        Whether the directions are free, regularised, or on a few columns.
    rows_searched, rows_held_out : int
        The rows that chose the number of directions, and those among them that measured it.
    left_out : tuple
        The columns of text that took no part.
    sample_features, sample_targets : ndarray
        Up to 1,000 rows of the first three features and of the targets, for plots. Classes are
        positions in `TargetScore.classes`.
    sample_predictions : ndarray of shape (n, 2)
        The first target and what the directions predict of it, on up to 1,000 held-out rows.
    """

    job: ClassVar[str] = "project"
    rows: int
    columns: tuple[Hashable, ...]
    components: NDArray[np.float64] = field(repr=False)
    standardised_loadings: NDArray[np.float64] = field(repr=False)
    fill_values: NDArray[np.float64] = field(repr=False)
    information: NDArray[np.float64]
    information_errors: NDArray[np.float64]
    total_information: float
    total_information_error: float
    information_outside: float | None
    information_outside_error: float | None
    conserved: bool | None
    targets: tuple[TargetScore, ...]
    shrinkage: str
    timed_out: bool
    rows_searched: int
    rows_held_out: int
    left_out: tuple[Hashable, ...]
    sample_features: NDArray[np.float64] = field(repr=False)
    sample_targets: NDArray[np.float64] = field(repr=False)
    sample_predictions: NDArray[np.float64] = field(repr=False)
    notes: tuple[str, ...]

    @property
    def n_components(self) -> int:
        return len(self.components)

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the projected features."""
        return tuple(f"pfs{position}" for position in range(self.n_components))

    @property
    def loadings(self) -> dict[str, dict[Hashable, float]]:
        """For each feature, its non-zero entries by column, the most influential first."""
        orders = np.argsort(-np.abs(self.standardised_loadings), axis=1, kind="stable")
        return {
            name: {self.columns[j]: float(row[j]) for j in order if row[j]}
            for name, row, order in zip(self.feature_names, self.components, orders, strict=True)
        }

    @property
    def headline(self) -> str:
        if not self.n_components:
            when = "in the time allowed" if self.timed_out else "on held-out rows"
            return f"No weighted sum of the columns showed a link to the target {when}."
        columns = counted(int(self.components.any(axis=0).sum()), "column")
        subject = f"{counted(self.n_components, 'weighted sum')} of {columns}"
        verb = "predicts" if self.n_components == 1 else "predict"
        scores = [score_in_words(vars(target)) for target in self.targets]
        what = f"the target with {scores[0]}"
        if len(scores) > 1:
            pairs = zip(scores, self.targets, strict=True)
            what = listed([f"{target.name!r} with {score}" for score, target in pairs], most=3)
        return f"On held-out rows, {subject} {verb} {what}.{self._verdict}"

    @property
    def _verdict(self) -> str:
        if all(target.held_out < target.baseline + 0.005 for target in self.targets):
            is_linked = self.total_information > 2 * self.total_information_error
            link = ", though there is a link that the score does not show" * is_linked
            return f" That is no better than ignoring the columns{link}."
        endings = {True: " No further sum was found to help.", False: " Some signal is left out."}
        return "" if self.conserved is None else endings[self.conserved]

    def __str__(self) -> str:
        nats = figure(self.total_information, self.total_information_error)
        information = [f"Information kept: {nats} nats."] * bool(self.n_components)
        return "\n".join((self.headline, *information, *self.notes))

    def outline(self) -> Outline:
        return outline(self.to_dict())

    def evidence(self) -> dict[str, Any]:
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        sample = {key: own.pop(f"sample_{key}") for key in ("features", "targets", "predictions")}
        counts = {"n_components": self.n_components, "feature_names": self.feature_names}
        return counts | own | {"sample": sample}
