"""Making all the runs of a simulation, on several workers, and storing their results."""

import lazy_loader

# What other packages may import from here is listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
