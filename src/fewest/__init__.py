"""The fewest features that keep the signal, with the evidence."""

import lazy_loader

__version__ = "0.3.0"

# The names in __init__.pyi load on first use, so that the command pays only for its own job.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
