"""Scores, statistics, the model as a participant, figures and reports.

Names are loaded on first use, so that importing the package waits for neither SciPy nor Numba.
"""

import lazy_loader

# The names are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
