from . import datasets as datasets
from . import plots as plots
from .core.errors import FewestWarning as FewestWarning
from .core.errors import InputError as InputError
from .estimators.focus import FocusSelector as FocusSelector
from .estimators.focus_classifier import FocusClassifier as FocusClassifier
from .estimators.id3 import ID3Classifier as ID3Classifier
from .estimators.pca import PCA as PCA
from .estimators.pfs import PFS as PFS
from .estimators.selector import FewestSelector as FewestSelector
from .jobs.exact.functions import core_columns as core_columns
from .jobs.exact.functions import count_minimal_sets as count_minimal_sets
from .jobs.exact.functions import count_smallest_sets as count_smallest_sets
from .jobs.exact.functions import determines as determines
from .jobs.exact.functions import minimal_sets as minimal_sets
from .jobs.exact.functions import smallest_set as smallest_set
from .jobs.exact.functions import smallest_sets as smallest_sets
from .jobs.formulas import learn_cnf as learn_cnf
from .jobs.formulas import learn_dnf as learn_dnf
from .jobs.project.information import fano_accuracy as fano_accuracy
from .jobs.project.information import gaussian_equivalent_r2 as gaussian_equivalent_r2
from .jobs.project.information import gaussian_equivalent_rmse as gaussian_equivalent_rmse
from .jobs.project.information import mutual_information as mutual_information
from .learners.queries import relevant_inputs as relevant_inputs
from .tables.files import read_table as read_table

__version__: str
