"""The model: self-refreshing reverberating networks, their rivals, and simulations of them.

Start with `load` or `from_lines`, which make a `Simulation`. `simulate` makes all of its runs, and
`Run` steps through one of them.

Names are loaded on first use, so that reading a simulation does not wait for Numba.
"""

import lazy_loader

# The names are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
