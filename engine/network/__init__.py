"""One network and its compiled kernels. No other folder knows how its arrays are laid out.

Importing `network.py` loads Numba, which takes half a second. The other modules here do not.
"""
