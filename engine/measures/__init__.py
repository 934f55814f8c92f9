"""Measures of recall: how each item is scored, at one moment and over a run."""

import lazy_loader

# What other packages may import from here is listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
