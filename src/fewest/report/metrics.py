"""Scores as people say them: by a familiar name, and with errors as positive numbers."""

from typing import NamedTuple

from fewest.core.wording import figure

_NAMES = {
    "roc_auc": "AUC",
    "auc": "AUC",
    "r2": "R²",
    "f1": "F1",
    "root_mean_squared_error": "RMSE",
    "rmse": "RMSE",
}
_MEANINGS = {
    "accuracy": "The share of rows classed rightly.",
    "AUC": "How well it ranks the two classes; 0.5 is a guess and 1 is perfect.",
    "C-index": "How well it tells whose event comes sooner; 0.5 is a guess and 1 is perfect.",
    "Brier skill": "How good the probabilities are; 0 is a guess and 1 is perfect.",
    "R²": "The share of the variation explained; 0 is a guess.",
    "mean absolute error": "The average miss, in the target's units.",
    "RMSE": "The error in the target's units, in which large misses count most.",
}


class Metric(NamedTuple):
    """`sign` is -1 for an error, which scikit-learn negates so that higher is better."""

    name: str
    sign: int

    @staticmethod
    def of(scoring: str) -> "Metric":
        name = scoring.removeprefix("neg_")
        return Metric(_NAMES.get(name, name.replace("_", " ")), 1 if name == scoring else -1)

    @property
    def meaning(self) -> str:
        return _MEANINGS.get(self.name, "Lower is better." if self.sign < 0 else "")

    def figure(self, score: float | None, error: float | None = None) -> str:
        return figure(None if score is None else self.sign * score, error)
