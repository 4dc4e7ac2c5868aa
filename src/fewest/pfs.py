"""The import path of the published example: `from fewest.pfs import PCA, PFS`."""

from fewest.projection.pca import PCA
from fewest.projection.pfs import PFS, PFSClassifier, PFSRegressor

__all__ = ["PCA", "PFS", "PFSClassifier", "PFSRegressor"]
