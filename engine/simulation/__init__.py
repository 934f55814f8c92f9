"""A simulation as data: its settings, materials, phases and conditions, and its files."""

import lazy_loader

# What other packages may import from here is listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
