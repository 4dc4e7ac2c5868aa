"""The import path of the published example: `from fewest.pfs import PCA, PFS`."""

from fewest.estimators.pca import PCA
from fewest.estimators.pfs import PFS

__all__ = ["PCA", "PFS"]
