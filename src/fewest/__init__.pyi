from . import datasets as datasets
from . import plots as plots
from .core.errors import FewestWarning as FewestWarning
from .core.errors import InputError as InputError
from .exact.functions import core_columns as core_columns
from .exact.functions import count_minimal_sets as count_minimal_sets
from .exact.functions import count_smallest_sets as count_smallest_sets
from .exact.functions import determines as determines
from .exact.functions import minimal_sets as minimal_sets
from .exact.functions import smallest_set as smallest_set
from .exact.functions import smallest_sets as smallest_sets
from .exact.selector import FocusSelector as FocusSelector
from .io.reader import read_table as read_table
from .learners.focus import FocusClassifier as FocusClassifier
from .learners.formulas import learn_cnf as learn_cnf
from .learners.formulas import learn_dnf as learn_dnf
from .learners.id3 import ID3Classifier as ID3Classifier
from .learners.queries import relevant_inputs as relevant_inputs
from .projection.information import fano_accuracy as fano_accuracy
from .projection.information import gaussian_equivalent_r2 as gaussian_equivalent_r2
from .projection.information import gaussian_equivalent_rmse as gaussian_equivalent_rmse
from .projection.information import mutual_information as mutual_information
from .projection.pca import PCA as PCA
from .projection.pfs import PFS as PFS
from .selection.selector import FewestSelector as FewestSelector

__version__: str
