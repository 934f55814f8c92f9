"""Training a pair of networks: the trainer, and the runs and twins that drive it."""

import lazy_loader

# What other packages may import from here is listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
