"""The fewest features that keep the signal, with the evidence."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that the command pays only for the job that it runs.
_MODULES = {
    "core.errors": ("FewestWarning", "InputError"),
    "estimators.focus": ("FocusSelector",),
    "estimators.focus_classifier": ("FocusClassifier",),
    "estimators.id3": ("ID3Classifier",),
    "estimators.pca": ("PCA",),
    "estimators.pfs": ("PFS",),
    "estimators.selector": ("FewestSelector",),
    "jobs.exact_functions": (
        "core_columns",
        "count_minimal_sets",
        "count_smallest_sets",
        "determines",
        "minimal_sets",
        "smallest_set",
        "smallest_sets",
    ),
    "jobs.information": (
        "fano_accuracy",
        "gaussian_equivalent_r2",
        "gaussian_equivalent_rmse",
        "mutual_information",
    ),
    "jobs.formulas": ("learn_cnf", "learn_dnf"),
    "learners.queries": ("relevant_inputs",),
    "tables.files": ("read_table",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
_SUBMODULES = {"datasets": "datasets", "plots": "report.plots"}
__all__ = sorted(_HOMES | _SUBMODULES)


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"fewest.{_SUBMODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module 'fewest' has no attribute {name!r}")
    return getattr(import_module(f"fewest.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
